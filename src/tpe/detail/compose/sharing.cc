#include "tpe/detail/compose/sharing.h"

#include <exception>

#include "tpe/detail/compose/helper.h"
#include "tpe/detail/task/sequel.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {

Sharing::~Sharing() {
  if (was_failure_read_.load()) source->excuse_failure();
  source->discard_outcome();
}

// The source is done before `call` takes the lock, so a branch is either seen there or settled here.
void Sharing::add(Branch& branch, const std::shared_ptr<FutureCore>& future) noexcept {
  branch.sharing_ = weak_from_this();
  future->set_id(source->id());
  future->inherit(source->heritage());
  {
    const Lock lock(mutex_);
    if (!source->is_done()) {
      branch.listed_ = future;
      return branches_.add(branch);
    }
  }
  settle(branch, *future);
}

void Sharing::call() noexcept {
  for (;;) {
    Branch* branch = nullptr;
    std::shared_ptr<FutureCore> future;
    {
      const Lock lock(mutex_);
      branch = next_to_settle();
      if (branch == nullptr) return;
      future = take_off_list(*branch);
    }
    settle(*branch, *future);
  }
}

// Those with a listener come last, since that is user code, which may wait for another branch.
Sharing::Branch* Sharing::next_to_settle() {
  for (;;) {
    Branch* const branch = branches_.oldest();
    if (branch == nullptr || std::exchange(branch->has_let_others_pass_, true)) return branch;
    if (!branch->listed_->is_listened_to()) return branch;
    branches_.remove(*branch);
    branches_.add(*branch);
  }
}

std::shared_ptr<FutureCore> Sharing::take_if_listed(Branch& branch) {
  const Lock lock(mutex_);
  return take_off_list(branch);
}

// Whoever takes a branch off the list finishes it.
std::shared_ptr<FutureCore> Sharing::take_off_list(Branch& branch) {
  if (branch.listed_) branches_.remove(branch);
  return std::move(branch.listed_);
}

void Sharing::settle(Branch& branch, FutureCore& future) noexcept {
  if (source->is_cancelled() || !future.refuse_cancels()) return future.finish_as_cancelled();
  std::exception_ptr failure = source->failure();
  if (failure) {
    was_failure_read_.store(true);
    source->share_sinks_with(future);
    return future.finish(std::move(failure));
  }
  try {
    const Busy busy;
    branch.copy_result_of(*source);
  } catch (...) {
    failure = std::current_exception();
  }
  future.finish(std::move(failure));
}

void Sharing::throw_unless_result() {
  if (source->is_cancelled()) throw Cancelled();
  if (!source->failure()) return;
  was_failure_read_.store(true);
  std::rethrow_exception(source->failure());
}

void Sharing::Branch::on_cancel(bool /*interrupt_if_running*/) noexcept {
  const std::shared_ptr<Sharing> sharing = sharing_.lock();
  if (!sharing) return;
  if (const std::shared_ptr<FutureCore> future = sharing->take_if_listed(*this)) future->finish_as_cancelled();
}

// Once the source is done, the helper may be what another branch's listener is running, and this one's turn come after.
void Sharing::Branch::accept_help(const Help& help) {
  const std::shared_ptr<Sharing> sharing = sharing_.lock();
  if (!sharing) return;
  if (sharing->source->is_done()) {
    if (const std::shared_ptr<FutureCore> future = sharing->take_if_listed(*this)) sharing->settle(*this, *future);
    return;
  }
  Help for_source = help;
  for_source.is_shared = true;
  for_source.offer(sharing->source);
}

}  // namespace TPE_NAMESPACE::detail
