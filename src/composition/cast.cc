#include "src/composition/cast.h"

#include <array>
#include <functional>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "tpe/check.h"
#include "tpe/detail/task/finally.h"

namespace tpe::composition {
namespace {

struct Failure {
  int origin;
};

// With nothing thrown by a body or the library, it throws on.
Ending ending_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Failure& failure) {
    return {How::failure, failure.origin};
  } catch (const Interrupted&) {
    return {How::interrupted};
  } catch (const Cancelled&) {
    return {How::cancelled};
  } catch (const TimedOut&) {
    return {How::timed_out};
  } catch (const RejectedExecution&) {
    return {How::rejected};
  } catch (const std::system_error&) {  // the scheduler has no thread, or try_submit gave nothing
    return {How::rejected};
  }
}

Options preset_for(const Setup& setup) {
  switch (setup.preset) {
    case Preset::single_thread: return single_thread();
    case Preset::fixed_pool: return fixed_pool(2);
    case Preset::stealing_pool: return work_stealing_pool(2);
    case Preset::cached_pool: return cached_pool();
    case Preset::bounded_pool: return {.core_pool_size = 1, .queue = bounded_queue(1)};
    case Preset::tight_server: return server_pool(setup.server_threads(), 0);
    case Preset::small_server: return server_pool(setup.server_threads(), 1);
    case Preset::large_server: break;
  }
  return server_pool(setup.server_threads(), 100);
}

RejectionPolicy policy_for(const Setup& setup) {
  switch (setup.policy) {
    case Policy::abort: return abort_policy();
    case Policy::caller_runs: return caller_runs_policy();
    case Policy::discard: return discard_policy();
    case Policy::discard_oldest: return discard_oldest_policy();
    case Policy::block: break;
  }
  return block_policy(longest_wait);
}

// The manual's recipe.
Task with_request(Task task) {
  return [id = request, task = std::move(task)]() mutable {
    const detail::Finally restore([before = std::exchange(request, id)] { request = before; });
    task();
  };
}

}  // namespace

thread_local int request = nothing;

void History::add(const Event& event) noexcept { write(event, (std::chrono::steady_clock::now() - start_).count()); }

// Field by field, since a copy of the struct may become a call that the checker does see.
[[gnu::no_sanitize_thread, gnu::noinline]] void History::write(const Event& event, Time::rep time) noexcept {
  if (size_++ >= capacity) return;
  volatile Event& slot = events_[size_ - 1];
  slot.what = event.what;
  slot.work = event.work;
  slot.ending.how = event.ending.how;
  slot.ending.origin = event.ending.origin;
  slot.number = event.number;
  slot.verb = event.verb;
  reinterpret_cast<volatile Time::rep&>(slot.time) = time;
}

std::span<const Event> History::events() const {
  check::expect(size_ <= capacity, "the history has room for every event");
  return {events_, static_cast<std::size_t>(size_)};
}

Capture::~Capture() {
  if (cast_ == nullptr) return;
  if (cast_->program[work_].has_slow_capture) std::this_thread::sleep_for(long_sleep);
  cast_->history.add({Happening::captures_gone, work_});
}

int Capture::perform() const { return cast_->perform(work_); }

Cast::Cast(const Program& played)
    : program(played),
      promises(played.works.size()),
      owned_pool(std::make_unique<ThreadPoolExecutor>(options())),
      pool(*owned_pool),
      owned_scope(std::make_unique<TaskScope>(
          pool, played.setup.scope_limit > 0 ? played.setup.scope_limit : unlimited,
          played.setup.scope_keeps_going ? OnFailure::keep_going : OnFailure::cancel_the_rest)),
      scope(*owned_scope) {}

Options Cast::options() {
  const Setup& setup = program.setup;
  Options options = preset_for(setup);
  options.rejection_policy = policy_for(setup);
  options.on_error = [this](TaskId /*id*/, const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const Failure& failure) {
      history.add({.what = Happening::reported, .ending = {How::failure, failure.origin}});
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a refusal, or a failed start
    }
  };
  if (setup.decorates) options.decorate = with_request;
  if (setup.expires) options.max_queue_time = longest_in_queue;
  if (setup.has_slow_hook) {
    options.after_execute = [](const Task&, const std::exception_ptr&) { std::this_thread::sleep_for(3 * moment); };
  }
  if (setup.has_server_flags) {
    options.keep_worker_on_error = options.remove_on_cancel = options.report_uncollected_errors = true;
    options.drain_on_destruction = options.record_timings = true;
  }
  return options;
}

int Cast::perform(int work) {
  history.add({.what = Happening::began, .work = work, .number = request});
  try {
    const detail::Finally in_any_case([&] { look_for_interrupt(work); });
    act(work);
  } catch (...) {
    history.add({Happening::ended, work, ending_of(std::current_exception())});
    throw;
  }
  history.add({Happening::ended, work, {How::value, work}});
  return work;
}

void Cast::look_for_interrupt(int work) {
  if (this_task::is_interrupted()) history.add({Happening::saw_interrupt, work});
}

void Cast::act(int work) {
  const Work& played = program[work];
  switch (played.body) {
    case Body::returns: return;
    case Body::throws: throw Failure{work};
    case Body::sleeps: return this_task::sleep_for(long_sleep);
    case Body::sleeps_and_settles: {
      const detail::Finally however_it_wakes([&] {
        if (played.promise != nothing) settle(played.promise, How::value);
      });
      return this_task::sleep_for(long_sleep);
    }
    case Body::runs_parallel_for: {
      std::array<int, 3> visits{};
      parallel_for(pool, std::size_t{0}, visits.size(), [&](std::size_t index) { ++visits.at(index); });
      return check::expect(visits == std::array{1, 1, 1}, "loop_runs_each_index_once: each index is visited once");
    }
    case Body::submits_to_scope: return submit_to_scope(work);
    default: return wait_for_subtask(played.body);
  }
}

// Whether the pool takes the subtask is not this body's concern.
void Cast::wait_for_subtask(Body body) try {
  const std::function<int()> subtask = [] { return 1; };
  if (body == Body::invokes_any) return check::expect(invoke_any(pool, {subtask, subtask}, longest_wait) == 1);
  Future<int> future = pool.submit(subtask);
  if (body == Body::runs_subtask) return check::expect(future.get_or_run() == 1);
  if (!future.wait_for(longest_wait)) future.cancel(false);
} catch (const Interrupted&) {
  if (this_task::is_interrupted()) throw;  // or else it was the subtask that was
} catch (const std::runtime_error&) {      // NOLINT(bugprone-empty-catch)
}

// After a pause, by which time the scope may be closing. A refusal of the pool's is not this body's concern.
void Cast::submit_to_scope(int work) try {
  this_task::sleep_for(timer_delay);
  scope.submit([] {});
} catch (const RejectedExecution& rejected) {
  if (rejected.reason() == RejectReason::shut_down && !pool.is_shutdown()) history.add({Happening::shut_out, work});
}

// It may have been set already.
void Cast::settle(int promise, How how) try {
  history.add({Happening::offered, promise, {how, promise}});
  Promise<int>& target = promises.at(static_cast<std::size_t>(promise));
  how == How::value ? target.set_value(promise) : target.set_exception(std::make_exception_ptr(Failure{promise}));
} catch (const std::logic_error&) {  // NOLINT(bugprone-empty-catch)
}

Ending Cast::ending_of_call(const std::function<int()>& call) {
  try {
    return {How::value, call()};
  } catch (...) {
    return ending_of(std::current_exception());
  }
}

void Cast::observe(int work, Future<int>& future) {
  history.add({Happening::observed, work, ending_of_call([&] { return future.get(); })});
}

}  // namespace tpe::composition
