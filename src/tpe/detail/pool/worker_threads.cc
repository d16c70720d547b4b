#include "tpe/detail/pool/worker_threads.h"

#include <new>
#include <system_error>
#include <utility>

#include "tpe/detail/pool/pool.h"
#include "tpe/detail/pool/user_code.h"
#include "tpe/detail/queue/seat.h"
#include "tpe/detail/task/finally.h"

namespace TPE_NAMESPACE::detail {
namespace {

// As opposed to a factory that says no for reasons of its own, which the pool does not try to get round.
bool is_lack_of_room(const std::exception_ptr& cause) {
  try {
    if (cause) std::rethrow_exception(cause);
    return false;
  } catch (const std::system_error& error) {
    return error.code() == std::errc::resource_unavailable_try_again || error.code() == std::errc::not_enough_memory;
  } catch (const std::bad_alloc&) {
    return true;
  } catch (...) {
    return false;
  }
}

constexpr const char* desertion = "the factory's thread did not call its body";

}  // namespace

// What the factory's thread is to call. All copies of the function share one, so its destructor knows if none was
// called.
class WorkerThreads::Body {
 public:
  Body(Worker& worker, std::shared_ptr<const LastingHooks> hooks, std::uint64_t serial)
      : worker_(worker.shared_from_this()), gate_(worker.gate), hooks_(std::move(hooks)), serial_(serial) {}
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;

  ~Body() {
    if (!was_called_ && gate_->desert()) worker_->pool->threads().replace_deserter(*worker_);
  }

  void call() {
    was_called_ = true;
    platform::thread_locals().worker_of = serial_;
    if (std::exception_ptr error = hooks_->thread_start()) return (void)gate_->desert(std::move(error));
    const Finally stop([this] { hooks_->thread_stop(); });
    if (gate_->pass()) worker_->pool->threads().serve(*worker_);
  }

 private:
  const std::shared_ptr<Worker> worker_;
  const std::shared_ptr<Gate> gate_;
  const std::shared_ptr<const LastingHooks> hooks_;
  const std::uint64_t serial_;
  bool was_called_ = false;
};

WorkerThreads::WorkerThreads(Pool& pool, ThreadFactory factory) : pool_(pool) { set_factory(std::move(factory)); }

// The old factory is user code, so it is destroyed after the lock is released.
void WorkerThreads::set_factory(ThreadFactory factory) {
  auto replacement = std::make_shared<Factory>();
  replacement->start = required(std::move(factory), "thread_factory");
  const Lock lock(mutex_);
  factory_.swap(replacement);
}

std::shared_ptr<WorkerThreads::Factory> WorkerThreads::factory() {
  const Lock lock(mutex_);
  return factory_;
}

bool WorkerThreads::is_inside_pool() const {
  return is_own_thread() || UserCode::find(pool_, UserCode::Kind::hook) != nullptr;
}

bool WorkerThreads::is_own_thread() const { return platform::thread_locals().worker_of == serial_; }

// ---- Starting ----

WorkerThreads::NewWorker WorkerThreads::start(WorkerId id) {
  std::exception_ptr cause;
  try {
    auto worker = std::make_shared<Worker>(id);
    if (give_thread_to(*worker, cause)) return {std::move(worker), nullptr};
  } catch (const std::bad_alloc&) {
    cause = std::current_exception();
  }
  // A leaver that has no room to start its replacement is itself using the room, so it becomes the replacement.
  Worker* const leaver = worker_leaving_this_thread();
  if (leaver == nullptr || !is_lack_of_room(cause)) return {nullptr, cause};
  pool_.recovery().report_once("a worker that was leaving stays on", cause);
  leaver->id = id;
  leaver->lock.reset();
  Seat::own().task_ended_at.reset();
  return {leaver->shared_from_this(), nullptr};
}

// The pool's own threads never wait for room, or two that were leaving could wait for each other.
bool WorkerThreads::give_thread_to(Worker& worker, std::exception_ptr& cause) {
  Deadline patience(platform::patience_with_exits);
  for (;;) {
    const std::uint64_t joined = leaving_.join_those_that_ended();
    try {
      cause = nullptr;
      return call_factory(worker, cause);
    } catch (...) {
      cause = std::current_exception();
    }
    if (!is_lack_of_room(cause) || is_inside_pool() || patience.has_passed()) return false;
    if (!leaving_.await_free_stack(joined, [this] { return pool_.ctl().count(); }, patience)) return false;
  }
}

// Throws what the factory throws. The other ways to fail are no reason to try again.
bool WorkerThreads::call_factory(Worker& worker, std::exception_ptr& cause) {
  const UserCode inside(pool_, UserCode::Kind::hook);
  const platform::ThreadAttributes::Scope attributes(creators_attributes_);
  const std::shared_ptr<Factory> factory = this->factory();
  LeavingThreads::Handles handle(1);
  worker.gate = std::make_shared<Gate>();
  const Finally unless_it_worked([&] {
    if (worker.thread.empty())
      worker.gate->turn_away();  // a factory that failed may have started a thread all the same
  });

  handle.front().thread =
      factory->start([body = std::make_shared<Body>(worker, pool_.hooks().lasting(), serial_)] { body->call(); })
          .thread_;
  if (!handle.front().thread.joinable()) return false;

  // Waiting for every thread would slow each start, so we wait only if there is a reason to doubt it.
  if (pool_.hooks().lasting()->has_thread_start() || factory->has_had_a_deserter.load()) worker.gate->await_thread();
  if (worker.gate->is_deserted()) {
    leaving_.expect();
    leaving_.hand_in(handle);
    cause = worker.gate->take_cause();
    if (!cause) cause = Hooks::make_error([] { return desertion; });
    return false;
  }
  worker.thread = std::move(handle);
  return true;
}

Worker* WorkerThreads::worker_leaving_this_thread() const {
  const ThreadLocals& locals = platform::thread_locals();
  const bool is_leaving = is_own_thread() && locals.worker != nullptr && !locals.worker->is_registered();
  return is_leaving && UserCode::find(pool_, UserCode::Kind::hook) == nullptr ? locals.worker : nullptr;
}

void WorkerThreads::let_in(Worker& worker) {
  if (&worker == platform::thread_locals().worker) return leaving_.note_staying();
  pool_.recovery().note_thread_started();
  worker.pool = pool_.shared_from_this();
  worker.run.count_in(pool_.counts().by_futures);
  leaving_.expect();
  const std::shared_ptr<Gate> gate = std::move(worker.gate);
  if (!gate->open()) replace_deserter(worker);
}

void WorkerThreads::turn_away(Worker& worker) {
  if (&worker == platform::thread_locals().worker) return;
  worker.gate->turn_away();
  worker.thread.front().thread.join();
}

// ---- On the worker's thread ----

void WorkerThreads::serve(Worker& worker) {
  const std::shared_ptr<Pool> keep_alive = std::move(worker.pool);
  const Seat seat(pool_.queue(), worker.running_task_of);
  platform::thread_locals().worker = &worker;
  const Finally leave([&] {
    platform::thread_locals().worker = nullptr;
    if (worker.is_registered()) pool_.exit_worker(worker, Pool::Exit::abrupt);  // by pthread_exit or pthread_cancel
    leaving_.hand_in(worker.thread);
  });
  while (worker.is_registered()) pool_.run_worker(worker);  // again if it stays on
}

// The worker is registered, and its first task accepted, so it gets one more try.
void WorkerThreads::replace_deserter(Worker& worker) noexcept {
  const std::shared_ptr<Pool> keep_alive = std::move(worker.pool);
  const UserCode inside(pool_, UserCode::Kind::hook);
  factory()->has_had_a_deserter.store(true);
  leaving_.hand_in(worker.thread);
  std::exception_ptr cause = Hooks::make_error([] { return desertion; });
  pool_.recovery().report_once("a worker needs another thread", cause);
  if (give_thread_to(worker, cause)) return let_in(worker);
  pool_.recovery().retire_threadless(worker, cause);
  leaving_.join_those_that_ended();  // as any leaver does. Our thread was handed in before its worker left.
}

}  // namespace TPE_NAMESPACE::detail
