#include "src/scenario/thread_watch.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace tpe::audit {
namespace {

using enum model::Property;

sim::Simulation& simulation() { return sim::Simulation::get(); }

}  // namespace

ThreadWatch::ThreadWatch(const Scenario& scenario, Checker& checker)
    : scenario_(scenario), checker_(checker), free_stacks_(scenario.stacks), deserters_left_(scenario.deserters) {
  checker.add(*this);
}

ThreadFactory ThreadWatch::factory() {
  return [this, start = checker_.thread_factory()](std::function<void()> body) {
    require_ended_threads_joined();
    if (scenario_.stacks > 0) take_stack();
    const bool deserts = scenario_.deserters > 0 && deserters_left_.fetch_sub(1) > 0;
    try {
      return start([this, deserts, body = std::move(body)]() mutable {
        if (deserts) {
          checker_.note("(ends without calling its body)");
        } else {
          body();
        }
        body = nullptr;
        run_exit_code();
      });
    } catch (...) {
      if (scenario_.stacks > 0) free_stacks_.fetch_add(1);
      throw;
    }
  };
}

void ThreadWatch::take_stack() {
  for (int free = free_stacks_.load(); free > 0;) {
    if (free_stacks_.compare_exchange_strong(free, free - 1)) return;
  }
  checker_.note("(no room for a stack)");
  throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
}

void ThreadWatch::on_join(sim::ThreadIndex thread) {
  joined_.insert(thread);
  if (scenario_.stacks > 0) free_stacks_.fetch_add(1);
}

void ThreadWatch::linger_for(TaskRecord& record) { exits_wait_for_.emplace(simulation().current_thread(), &record); }

void ThreadWatch::run_exit_code() {
  require_ended_threads_joined();
  ++lingering_;
  const sim::ThreadIndex self = simulation().current_thread();
  while (const auto entry = exits_wait_for_.extract(self)) {
    checker_.note("(its exit waits for " + entry.mapped()->spec.name + ")");
    entry.mapped()->await_release(detail::OnInterrupt::keep_waiting);
  }
  --lingering_;
}

void ThreadWatch::on_event(const model::Event& event) {
  if (event.kind != model::Kind::reserve && event.kind != model::Kind::deregister) return;
  if (event.kind == model::Kind::deregister && checker_.is_worker_thread(event.thread)) leavers_.insert(event.thread);
  for (const sim::ThreadIndex thread : leavers_) {
    if (simulation().has_ended(thread) && !joined_.contains(thread)) due_to_join_[event.thread].push_back(thread);
  }
}

// A start that lacks room, and close, may each have claimed a thread and not yet joined it.
void ThreadWatch::require_ended_threads_joined() {
  const auto due = due_to_join_.extract(simulation().current_thread());
  if (!due || scenario_.stacks > 0 || checker_.state().run_state == model::RunState::terminated) return;
  checker_.require(std::ranges::all_of(due.mapped(), [this](sim::ThreadIndex t) { return joined_.contains(t); }),
                   threads_are_bounded,
                   "whoever starts a worker, or leaves, joins the workers' threads that had ended by then");
}

void ThreadWatch::on_rest() {
  const bool is_exact = checker_.live_worker_threads() == checker_.state().count() + lingering_;
  checker_.require_if(!leavers_.empty(), is_exact, threads_are_bounded,
                      "at rest, every live thread has a worker or is in its own exit code");
  checker_.uphold(is_exact, count_matches_workers, "at rest, the live worker threads are those that are counted");
}

}  // namespace tpe::audit
