// A scope in the order of its life: admitting work, a member's end, waiting, and cancelling.
#include "tpe/detail/compose/scope_core.h"

#include <chrono>
#include <limits>
#include <optional>
#include <stdexcept>
#include <vector>

#include "tpe/detail/compose/cancel_relay.h"
#include "tpe/detail/compose/helper.h"
#include "tpe/detail/pool/entry.h"
#include "tpe/detail/pool/pool.h"
#include "tpe/detail/task/errors.h"
#include "tpe/detail/task/finally.h"
#include "tpe/errors.h"
#include "tpe/this_task.h"

namespace TPE_NAMESPACE::detail {
namespace {

constexpr int most_pieces_on_a_stack = 32;
constexpr std::size_t most_members_to_offer_at_once = 64;
constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

}  // namespace

// A future that is done once the scope has room, or is empty. A helper of it is offered the members.
class ScopeCore::Wait final : public FutureState<void>, public CancelRelay {
 public:
  Wait(std::shared_ptr<ScopeCore> scope, Purpose wanted)
      : CancelRelay(static_cast<FutureCore&>(*this)), purpose(wanted), scope_(std::move(scope)) {}

  void accept_help(const Help& offered) override {
    {
      const Lock lock(scope_->mutex_);
      help = offered;
    }
    scope_->offer_members();
  }

  const Purpose purpose;

  // Under the scope's lock.
  std::shared_ptr<Wait> listed;
  Wait* newer = nullptr;
  Wait* older = nullptr;
  Help help;
  std::uint64_t adoptions_before = 0;

 private:
  void cancel_beneath(bool /*interrupt_if_running*/) noexcept override { scope_->cancel(); }

  const std::shared_ptr<ScopeCore> scope_;
};

ScopeCore::ScopeCore(PoolRef pool, std::size_t limit, bool isolates_failures)
    : heritage(pool.heritage()),
      pool_(std::move(pool)),
      errors_(pool_.errors()),
      limit_(limit),
      isolates_failures_(isolates_failures) {}

// ---- Admitting ----

// At the limit, every other member may be waiting for the caller, if that is one of them. So it neither waits nor runs
// them, but runs its new piece itself. Only when its stack is deep does that go to the pool after all.
void ScopeCore::submit(ScopeMember& member, const std::shared_ptr<FutureCore>& future, Task task) {
  Admission admission = admit(member, future, Caller::outsider, limit_);
  while (admission == Admission::full || admission == Admission::closed) {
    if (Acting::is_within(*this)) admission = admit(member, future, Caller::own_task, any_number);
    if (admission == Admission::closed) {
      throw RejectedExecution(RejectReason::shut_down, "tpe: task rejected, the scope is closed");
    }
    if (admission != Admission::full) break;
    make_room();
    admission = admit(member, future, Caller::outsider, limit_);
  }
  if (admission == Admission::cancelled) return future->call_off(errors_);
  if (admission == Admission::admitted || Acting::depth() >= most_pieces_on_a_stack) {
    return hand_to_pool(member, future, task);
  }
  const OwnInterrupt own_interrupt;
  task();
}

bool ScopeCore::try_submit(ScopeMember& member, const std::shared_ptr<FutureCore>& future, Task task) {
  const std::shared_ptr<Pool> pool = pool_.lock();
  if (!pool) return false;
  const Admission admission = admit(member, future, caller(), limit_);
  if (admission == Admission::cancelled) future->call_off(errors_);
  if (admission != Admission::admitted) return admission == Admission::cancelled;
  const std::shared_ptr<FutureCore> start = *FutureCore::of(task);
  try {
    return try_to_execute(*pool, task) || !withdraw(member, *start);
  } catch (...) {
    if (withdraw(member, *start)) throw;
    return true;
  }
}

// A chain may have any length, so this keeps a list and does not recurse.
void ScopeCore::enter(const std::shared_ptr<FutureCore>& work) {
  const std::weak_ptr<ScopeCore> self = weak_from_this();
  for (std::vector<std::shared_ptr<FutureCore>> beneath{work}; !beneath.empty();) {
    const std::shared_ptr<FutureCore> next = std::move(beneath.back());
    beneath.pop_back();
    if (next->driver() != nullptr && !next->is_done()) next->driver()->enter(self, beneath);
  }
}

// The work is under way already, so the limit does not hold it back. It may be waiting for room as an outsider, and
// must look again.
void ScopeCore::adopt(ScopeMember& member, const std::shared_ptr<FutureCore>& future, TaskId id) noexcept {
  future->set_id(id);
  future->inherit(heritage);
  const Admission admission = admit(member, future, caller(), any_number);
  if (admission == Admission::closed) (void)admit(member, future, Caller::never_refused, any_number);
  if (admission == Admission::closed || admission == Admission::cancelled) future->call_off(errors_);
  {
    const Lock lock(mutex_);
    ++adoptions_;
  }
  finish_waits(Purpose::room);
}

ScopeCore::Caller ScopeCore::caller() const noexcept {
  return Acting::is_within(*this) ? Caller::own_task : Caller::outsider;
}

ScopeCore::Admission ScopeCore::admit(ScopeMember& member, const std::shared_ptr<FutureCore>& future, Caller caller,
                                      std::size_t limit) {
  std::shared_ptr<FutureCore> listed = future;
  const Lock lock(mutex_);
  if (is_closed_ && caller == Caller::outsider) return Admission::closed;
  if (is_closed_ && caller == Caller::own_task && members_.size() == 0)
    return Admission::closed;  // `close` has returned
  if (members_.size() >= limit && !is_cancelled_) return Admission::full;
  member.scope = this;
  members_.add(member, std::move(listed));
  for (const Wait* wait = waits_.oldest(); wait != nullptr; wait = wait->newer) wait->help.offer(future);
  if (is_cancelled_) return Admission::cancelled;
  return members_.size() > limit_ ? Admission::over_limit : Admission::admitted;
}

// If the pool is gone, the caller drops the task.
void ScopeCore::hand_to_pool(ScopeMember& member, const std::shared_ptr<FutureCore>& future, Task& task) {
  FutureCore& start = **FutureCore::of(task);
  try {
    const std::shared_ptr<Pool> pool = pool_.lock();
    if (!pool) return;
    std::optional<Refusal> refusal = pool->accept_or_refuse(task);
    if (refusal && purge_spent_tasks(*pool)) refusal = pool->accept_or_refuse(task);
    if (refusal) call_policy(member, future, *pool, task, *std::move(refusal));
  } catch (...) {
    if (!task || withdraw(member, start)) throw;
  }
}

// A policy that throws has destroyed the task first. The caller hears of that, so it is no failure of the scope.
void ScopeCore::call_policy(ScopeMember& member, const std::shared_ptr<FutureCore>& future, Pool& pool, Task& task,
                            Refusal refusal) {
  const std::shared_ptr<FutureCore> start = *FutureCore::of(task);
  {
    const Lock lock(mutex_);
    member.is_with_policy = true;
  }
  try {
    pool.rejector().reject(pool, task, std::move(refusal));
  } catch (...) {
    if (withdraw(member, *start)) throw;
  }
  {
    const Lock lock(mutex_);
    member.is_with_policy = false;
    if (!member.was_dropped_by_policy) return;
  }
  if (note_failure(member, *future)) cancel_members();
}

// Returns false if it is too late, because a joiner or the policy has started it.
bool ScopeCore::withdraw(ScopeMember& member, FutureCore& start) noexcept {
  {
    const Lock lock(mutex_);
    member.is_with_policy = true;
  }
  start.cancel_if_unstarted();
  return start.is_cancelled();
}

// ---- A member's end ----

void ScopeCore::on_member_ended(ScopeMember& member, FutureCore& future) noexcept {
  const bool is_first_failure = (future.failure() || future.was_dropped()) && note_failure(member, future);
  const bool has_outcome_to_drop = future.failure() || member.has_result_to_drop;
  if (has_outcome_to_drop && member.is_let_go.exchange(true)) {
    const Acting acting(this);
    future.drop_outcome();  // it may refer to what the scope's owner is about to destroy
  }
  std::shared_ptr<FutureCore> listed;
  std::shared_ptr<DoneListener> listener;
  std::shared_ptr<ScopeCore> self;  // from the unlock on, nothing else keeps the scope for us
  bool is_empty = false;
  bool is_with_policy = false;
  {
    const Lock lock(mutex_);
    listener = future.become_done();
    listed = members_.remove(member);
    is_empty = members_.size() == 0;
    is_with_policy = member.is_with_policy;
    if (is_first_failure) listener.swap(first_failures_listener_);
    if (is_closed_ || is_cancelled_ || is_with_policy || waits_.oldest() != nullptr) self = shared_from_this();
  }
  if (!self) return FutureCore::tell(std::move(listener));
  if (is_with_policy) pool_.wake_blocked_callers();
  if (is_empty) emptied_.notify_all();
  if (is_empty) finish_waits(Purpose::join);
  finish_waits(Purpose::room);
  if (is_first_failure) spread_failure();
  FutureCore::tell(std::move(listener));
  if (is_empty) finish_waits(Purpose::join_async);
}

// Returns whether it is the first, and so must cancel the rest.
bool ScopeCore::note_failure(ScopeMember& member, FutureCore& future) noexcept {
  const bool was_dropped = future.is_cancelled();
  if (isolates_failures_) {
    if (!was_dropped) future.inherit({.error_sink = errors_.lock()});
    return false;
  }
  if (!was_dropped) future.excuse_failure();
  {
    const Lock lock(mutex_);
    if (was_dropped && member.is_with_policy) {
      member.was_dropped_by_policy = true;
      return false;
    }
    if (was_dropped ? !is_cancelled_ : !first_failure_.exists) {
      first_failure_ = {.exists = true};
      if (!was_dropped) first_failure_ = {.exists = true, .error = future.failure(), .future = member.future};
      mark_cancelled();
      return true;
    }
  }
  if (!was_dropped) report_or_print(errors_.lock(), future.id(), future.failure());
  return false;
}

// The cancels come first, since the listener may take any time. But they too may set off code that waits for the scope,
// and so for what that listener would have ended. So whoever waits tells it first.
void ScopeCore::spread_failure() noexcept {
  cancel_members();
  tell_of_first_failure();
}

void ScopeCore::tell_of_first_failure() noexcept {
  std::shared_ptr<DoneListener> listener;
  {
    const Lock lock(mutex_);
    listener = std::move(first_failures_listener_);
  }
  FutureCore::tell(std::move(listener));
}

// ---- Waiting ----

// If it is interrupted, or has no memory, the members are still stopped before it throws.
void ScopeCore::join() {
  refuse_to_wait_for_itself("tpe: a task of a scope cannot join it");
  try {
    while (run_next()) {
    }
    spread_failure();
    if (unfinished() > 0) help_until_done(add_wait(Purpose::join));
  } catch (...) {
    cancel();
    await_empty(forever);
    throw;
  }
  if (const std::exception_ptr failure = failure_to_rethrow()) std::rethrow_exception(failure);
}

Future<void> ScopeCore::join_async() { return Future<void>(add_wait(Purpose::join_async)); }

void ScopeCore::make_room() {
  if (!run_next()) await_room();
  const std::shared_ptr<Pool> pool = pool_.lock();
  if (pool && 2 * (tasks_left_behind_.fetch_add(1) + 1) >= pool->queue().size()) purge_spent_tasks(*pool);
}

// Helping costs time for each member, so among many we first give the workers a time that is in proportion.
void ScopeCore::await_room() {
  const std::shared_ptr<Wait> wait = add_wait(Purpose::room);
  if (Acting::is_within(*this)) return;  // it has just been adopted
  if (const std::size_t members = unfinished(); members > most_members_to_offer_at_once) {
    Deadline patience{std::chrono::microseconds(members)};
    if (wait->await(patience, OnInterrupt::throw_interrupted)) return;
  }
  help_until_done(wait);
}

// The quick way to help, which needs no memory and reaches only plain pieces. Returns false once it has been to them
// all.
bool ScopeCore::run_next() {
  std::shared_ptr<FutureCore> next;
  const bool is_interrupted = this_task::is_interrupted();
  {
    const Lock lock(mutex_);
    if (!is_cancelled_ && !is_interrupted) next = members_.next_to_run();
  }
  if (next) next->run_if_unstarted();
  return next != nullptr;
}

// What a waiter runs leaves its task in the queue. With no free worker, those would pile up in spite of the limit, or
// fill a bounded queue. Returns false if there can be none of ours.
bool ScopeCore::purge_spent_tasks(Pool& pool) {
  if (tasks_left_behind_.exchange(0) == 0) return false;
  pool.purge(FutureCore::has_nothing_to_run);
  return true;
}

// The failure that join_async takes has no other way out, so it is reported if it goes unread.
std::shared_ptr<ScopeCore::Wait> ScopeCore::add_wait(Purpose purpose) {
  auto wait = std::make_shared<Wait>(shared_from_this(), purpose);
  if (purpose == Purpose::join_async) wait->inherit({.error_sink = errors_.lock(), .decorator = heritage.decorator});
  {
    const Lock lock(mutex_);
    wait->listed = wait;
    wait->adoptions_before = adoptions_;
    waits_.add(*wait);
  }
  finish_waits(purpose);
  return wait;
}

bool ScopeCore::is_over(const Wait& wait) const {
  if (wait.purpose != Purpose::room) return members_.size() == 0;
  return members_.size() < limit_ || is_closed_ || is_cancelled_ || adoptions_ != wait.adoptions_before;
}

void ScopeCore::finish_waits(Purpose purpose) noexcept {
  for (;;) {
    std::shared_ptr<Wait> over;
    {
      const Lock lock(mutex_);
      Wait* wait = waits_.oldest();
      while (wait != nullptr && (wait->purpose != purpose || !is_over(*wait))) wait = wait->newer;
      if (wait == nullptr) return;
      waits_.remove(*wait);
      over = std::move(wait->listed);
    }
    over->finish(purpose == Purpose::join_async && over->refuse_cancels() ? failure_to_rethrow() : nullptr);
  }
}

// A helper takes the newest offer first, so it begins with the oldest member.
void ScopeCore::offer_members() noexcept {
  const Lock lock(mutex_);
  for (const Wait* wait = waits_.oldest(); wait != nullptr; wait = wait->newer) {
    if (wait->help.helper.expired()) continue;
    for (const ScopeMember* member = members_.newest(); member != nullptr; member = member->older) {
      wait->help.offer(member->future);
    }
  }
}

// Once it is closed or cancelled. It needs no memory, and is deaf to interrupts.
bool ScopeCore::await_empty(Duration timeout) noexcept {
  const auto is_empty = [this] { return unfinished() == 0; };
  Deadline deadline(timeout);
  spread_failure();
  Callback::call_deferred_until(is_empty, emptied_, deadline, OnInterrupt::keep_waiting);
  return emptied_.await(is_empty, deadline, OnInterrupt::keep_waiting);
}

void ScopeCore::refuse_to_wait_for_itself(const char* message) const {
  if (Acting::is_piece_of(*this)) throw std::logic_error(message);
}

std::size_t ScopeCore::unfinished() const {
  const Lock lock(mutex_);
  return members_.size();
}

std::exception_ptr ScopeCore::failure_to_rethrow() noexcept {
  std::shared_ptr<FutureCore> future;  // it may be the last reference, so it outlives the lock
  {
    const Lock lock(mutex_);
    if (!first_failure_.exists) return nullptr;
    future = std::move(first_failure_.future);
    if (first_failure_.error) return first_failure_.error;
  }
  return make_error<Cancelled>();
}

// ---- Cancelling ----

void ScopeCore::cancel() noexcept {
  const std::shared_ptr<ScopeCore> self = shared_from_this();  // a waiter that we wake may destroy the handle
  {
    const Lock lock(mutex_);
    mark_cancelled();
  }
  finish_waits(Purpose::room);
  cancel_members();
}

// Whoever admits a member after this cancels it.
void ScopeCore::mark_cancelled() {
  if (!std::exchange(is_cancelled_, true)) members_.begin_to_cancel();
}

void ScopeCore::cancel_members() noexcept {
  for (;;) {
    std::shared_ptr<FutureCore> next;
    {
      const Lock lock(mutex_);
      next = members_.next_to_cancel();
    }
    if (!next) return;
    const Busy busy;  // stop callbacks are user code
    next->call_off(errors_);
  }
}

bool ScopeCore::close(Duration grace) {
  refuse_to_wait_for_itself("tpe: a task of a scope cannot close it");
  {
    const Lock lock(mutex_);
    is_closed_ = true;
  }
  finish_waits(Purpose::room);
  if (await_empty(grace)) return true;
  cancel();
  await_empty(forever);
  return false;
}

// A failure that no join has thrown, and that nobody has read from its future, has one way left.
void ScopeCore::end() noexcept {
  cancel();
  await_empty(forever);
  finish_waits(Purpose::join_async);
  Failure failure;
  {
    const Lock lock(mutex_);
    failure = first_failure_;
    first_failure_.future = nullptr;
  }
  if (failure.future && !failure.future->is_consumed())
    report_or_print(errors_.lock(), failure.future->id(), failure.error);
}

}  // namespace TPE_NAMESPACE::detail
