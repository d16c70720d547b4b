#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/acting.h"
#include "tpe/detail/compose/pool_ref.h"
#include "tpe/detail/compose/scope_members.h"

namespace TPE_NAMESPACE::detail {

// A TaskScope, apart from its types.
//
// A member's future becomes done, and the member leaves, in one step under the lock. So whoever sees a future done
// finds its room free, and whoever sees the scope empty finds every future done. Whatever may run user code on behalf
// of other members comes after that step, since that code may destroy the scope, and so wait for this member.
class ScopeCore : public std::enable_shared_from_this<ScopeCore> {
 public:
  ScopeCore(PoolRef pool, std::size_t limit, bool isolates_failures);

  // `task` starts the member's future. If these throw or return false, it has not run.
  void submit(ScopeMember& member, const std::shared_ptr<FutureCore>& future, Task task) TPE_EXCLUDES(mutex_);
  bool try_submit(ScopeMember& member, const std::shared_ptr<FutureCore>& future, Task task) TPE_EXCLUDES(mutex_);

  // The first makes all that `work` waits for into tasks of the scope. Then `future` is going to follow that work.
  void enter(const std::shared_ptr<FutureCore>& work);
  void adopt(ScopeMember& member, const std::shared_ptr<FutureCore>& future, TaskId id) noexcept TPE_EXCLUDES(mutex_);

  void join() TPE_EXCLUDES(mutex_);
  Future<void> join_async() TPE_EXCLUDES(mutex_);
  bool close(Duration grace) TPE_EXCLUDES(mutex_);
  void cancel() noexcept TPE_EXCLUDES(mutex_);
  void end() noexcept TPE_EXCLUDES(mutex_);  // the handle's destructor
  [[nodiscard]] std::size_t unfinished() const TPE_EXCLUDES(mutex_);

  // In the place of its future's mark_done.
  void on_member_ended(ScopeMember& member, FutureCore& future) noexcept TPE_EXCLUDES(mutex_);

  const Heritage heritage;
  const std::weak_ptr<ScopeCore> outer = Acting::scope_here();

 private:
  class Wait;
  enum class Admission : std::uint8_t { admitted, over_limit, cancelled, full, closed };
  enum class Caller : std::uint8_t { outsider, own_task, never_refused };
  enum class Purpose : std::uint8_t { room, join, join_async };

  // The first failure. One with no `error` is a member that was dropped.
  struct Failure {
    bool exists = false;
    std::exception_ptr error{};
    std::shared_ptr<FutureCore> future{};  // until a join has thrown it
  };

  Admission admit(ScopeMember& member, const std::shared_ptr<FutureCore>& future, Caller caller, std::size_t limit)
      TPE_EXCLUDES(mutex_);
  [[nodiscard]] Caller caller() const noexcept;
  void hand_to_pool(ScopeMember& member, const std::shared_ptr<FutureCore>& future, Task& task) TPE_EXCLUDES(mutex_);
  void call_policy(ScopeMember& member, const std::shared_ptr<FutureCore>& future, Pool& pool, Task& task,
                   Refusal refusal) TPE_EXCLUDES(mutex_);
  bool withdraw(ScopeMember& member, FutureCore& start) noexcept TPE_EXCLUDES(mutex_);

  void make_room() TPE_EXCLUDES(mutex_);
  void await_room() TPE_EXCLUDES(mutex_);
  bool run_next() TPE_EXCLUDES(mutex_);
  bool purge_spent_tasks(Pool& pool);
  std::shared_ptr<Wait> add_wait(Purpose purpose) TPE_EXCLUDES(mutex_);
  [[nodiscard]] bool is_over(const Wait& wait) const TPE_REQUIRES(mutex_);
  void finish_waits(Purpose purpose) noexcept TPE_EXCLUDES(mutex_);
  void offer_members() noexcept TPE_EXCLUDES(mutex_);
  bool await_empty(Duration timeout) noexcept TPE_EXCLUDES(mutex_);
  void refuse_to_wait_for_itself(const char* message) const;

  bool note_failure(ScopeMember& member, FutureCore& future) noexcept TPE_EXCLUDES(mutex_);
  void spread_failure() noexcept TPE_EXCLUDES(mutex_);
  void tell_of_first_failure() noexcept TPE_EXCLUDES(mutex_);
  void mark_cancelled() TPE_REQUIRES(mutex_);
  void cancel_members() noexcept TPE_EXCLUDES(mutex_);
  std::exception_ptr failure_to_rethrow() noexcept TPE_EXCLUDES(mutex_);

  const PoolRef pool_;
  const std::weak_ptr<const ErrorSink> errors_;
  const std::size_t limit_;
  const bool isolates_failures_;
  Atomic<std::size_t> tasks_left_behind_{0};  // at most, by those that made room since the last purge
  LazySignal emptied_;

  mutable BriefMutex mutex_;
  ScopeMembers members_ TPE_GUARDED_BY(mutex_);
  WaiterList<Wait> waits_ TPE_GUARDED_BY(mutex_);
  std::uint64_t adoptions_ TPE_GUARDED_BY(mutex_) = 0;
  bool is_closed_ TPE_GUARDED_BY(mutex_) = false;
  bool is_cancelled_ TPE_GUARDED_BY(mutex_) = false;
  Failure first_failure_ TPE_GUARDED_BY(mutex_);
  std::shared_ptr<DoneListener> first_failures_listener_ TPE_GUARDED_BY(mutex_);  // until it has been told
};

// Makes a kind of future, whose result is a T, into a member.
template <class T, class Kind>
class InScope final : public Kind {
 public:
  template <class... Arguments>
  explicit InScope(Arguments&&... arguments) : Kind(std::forward<Arguments>(arguments)...) {
    member.has_result_to_drop = std::is_object_v<T> && !std::is_trivially_destructible_v<T>;
  }

  ScopeMember member;

 private:
  void call_and_keep_result() override {
    const Acting acting(member.scope);
    Kind::call_and_keep_result();
  }

  void destroy_callable() noexcept override {
    const Acting acting(member.scope);
    Kind::destroy_callable();
  }

  void mark_done() noexcept override {
    if (member.scope == nullptr) return Kind::mark_done();
    member.scope->on_member_ended(member, *this);
  }

  void on_dropped_early() noexcept override {
    if (member.is_let_go.exchange(true)) this->drop_outcome();
  }
};

}  // namespace TPE_NAMESPACE::detail
