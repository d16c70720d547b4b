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
      branch = branches_.oldest();
      if (branch == nullptr) return;
      future = take_off_list(*branch);
    }
    settle(*branch, *future);
  }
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
  std::shared_ptr<FutureCore> future;
  {
    const Lock lock(sharing->mutex_);
    future = sharing->take_off_list(*this);
  }
  if (future) future->finish_as_cancelled();
}

void Sharing::Branch::accept_help(const Help& help) {
  if (const std::shared_ptr<Sharing> sharing = sharing_.lock()) help.offer(sharing->source);
}

}  // namespace TPE_NAMESPACE::detail
