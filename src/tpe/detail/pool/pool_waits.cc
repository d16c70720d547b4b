// Callers that wait on the pool: for room, for idleness, for termination, and for its threads to be gone.
#include <stdexcept>
#include <utility>

#include "tpe/detail/pool/call.h"
#include "tpe/detail/pool/callout.h"
#include "tpe/detail/pool/pool.h"

namespace tpe::detail {

// Here, waiting for the pool would be waiting for oneself.
bool Pool::is_own_context() const {
  return platform::thread_locals().worker_of == serial_ || Callout::find(*this, Callout::Kind::hook) != nullptr;
}

// ---- Room ----

std::optional<Refusal> Pool::admit_within(Task& task, Duration timeout) {
  const Call call(Operation::await_room);
  std::optional<Refusal> refusal;
  const auto is_decided = [&] {
    refusal = admit(task);
    return !refusal || refusal->reason != RejectReason::saturated;
  };
  Deadline deadline(timeout);
  queue_->room().await(is_decided, deadline, OnInterrupt::throw_interrupted);
  return refusal;
}

// ---- Idleness ----

bool Pool::await_idle(Duration timeout) {
  if (is_own_context()) throw std::logic_error("tpe: await_idle inside the pool's own task or hook would never return");
  release_own_disposals();
  Call call(Operation::await_idle);
  std::optional<std::uint64_t> sightings_at_start;
  // A sighting since we began counts, though new tasks may have come before we woke.
  const auto has_been_idle = [&] {
    const Lock lock(main_lock_);
    if (!sightings_at_start) sightings_at_start = idle_sightings_;
    return idle_sightings_ != sightings_at_start || is_idle();
  };
  return call.returns(await_while_rescuing(has_been_idle, timeout));
}

// Tasks are counted in and out, so one that is between the queue and its worker is not missed. Both counts only rise,
// and the way out is read first: if they are equal, they were equal in between.
bool Pool::is_idle() const {
  const std::uint64_t gone = completed_count() + released_count_;
  return gone == accepted_count();
}

// Called after each task is counted out. If the queue is not empty, a later one will be.
void Pool::announce_if_idle() {
  if (!changed_.has_listeners() || !queue_->empty()) return;
  {
    const Lock lock(main_lock_);
    if (!is_idle()) return;
    ++idle_sightings_;
  }
  changed_.notify_all();
}

// ---- Termination ----

bool Pool::await_termination(Duration timeout) {
  const auto is_terminated = [this] { return ctl_.load().has_reached(RunState::terminated); };
  if (is_own_context()) return is_terminated();
  Call call(Operation::await_termination);
  return call.returns(await_while_rescuing(is_terminated, timeout));
}

// Tries one rescue at the start and one for each announcement of orphans. Its own failures are not announcements, or
// two waiters would keep each other trying for ever.
bool Pool::await_while_rescuing(const std::function<bool()>& goal, Duration timeout) {
  Deadline deadline(timeout);
  for (;;) {
    const std::uint64_t orphanings = orphanings_.load();
    if (has_orphans()) report_orphans(add_helper(Bound::maximum));
    bool reached = false;
    const auto has_news = [&] {
      reached = goal();
      return reached || orphanings_.load() != orphanings;
    };
    changed_.await(has_news, deadline, OnInterrupt::throw_interrupted);
    if (reached || deadline.has_passed()) return reached;
  }
}

// ---- Close ----

void Pool::close() {
  shutdown();
  if (is_own_context()) return;
  const Call call(Operation::close);
  Deadline never(forever);
  for (;;) {
    const Spawn rescue = await_termination_or_failed_rescue(never);
    if (!rescue.failed()) break;
    report_spawn_failure("close is dropping the queued tasks", rescue);
    drop_orphans();
  }
  join_threads();
}

std::vector<Task> Pool::close(Duration grace) {
  shutdown();
  if (is_own_context()) return {};
  Deadline deadline(grace);
  await_termination_or_failed_rescue(deadline);
  std::vector<Task> unrun = shutdown_now();
  close();
  return unrun;
}

// Also returns at the deadline.
Pool::Spawn Pool::await_termination_or_failed_rescue(Deadline& deadline) {
  for (;;) {
    bool is_terminated = false;
    const auto has_news = [&] {
      is_terminated = ctl_.load().has_reached(RunState::terminated);
      return is_terminated || has_orphans();
    };
    if (!changed_.await(has_news, deadline, OnInterrupt::keep_waiting) || is_terminated) return {};
    Spawn rescue = add_helper(Bound::maximum);
    if (rescue.failed() && has_orphans()) return rescue;
  }
}

// At termination, workers have given up their places but may not yet have handed in their threads.
void Pool::join_threads() {
  changed_.await([this] {
    const Lock lock(main_lock_);
    return workers_.empty();
  });
  const Lock joining(join_lock_);
  Thread last = [this] {
    const Lock lock(main_lock_);
    return std::move(last_retired_);
  }();
  if (last.joinable()) last.join();
}

}  // namespace tpe::detail
