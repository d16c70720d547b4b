#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "tpe/detail/future/callback.h"
#include "tpe/detail/future/future_state.h"
#include "tpe/detail/sync/waiter_list.h"

namespace TPE_NAMESPACE::detail {

// What the copies of a SharedFuture share. The outcome stays in the source, and each branch gets a copy of it.
class Sharing final : public Callback, public std::enable_shared_from_this<Sharing> {
 public:
  // Drives the future that `SharedFuture::future` gives. A cancel only takes it off the list.
  class Branch : public Driver {
   public:
    Branch* newer = nullptr;
    Branch* older = nullptr;

   protected:
    explicit Branch(FutureCore& own) noexcept { own.set_driver(*this); }
    virtual void copy_result_of(FutureCore& source) = 0;

   private:
    friend class Sharing;
    void on_cancel(bool interrupt_if_running) noexcept final;
    void accept_help(const Help& help) final;

    std::weak_ptr<Sharing> sharing_;
    std::shared_ptr<FutureCore> listed_;  // its own future, while it is on the list; under the sharing's lock
    bool has_let_others_pass_ = false;    // likewise
  };

  explicit Sharing(std::shared_ptr<FutureCore> shared) noexcept : source(std::move(shared)) {}
  ~Sharing() override;

  void add(Branch& branch, const std::shared_ptr<FutureCore>& future) noexcept TPE_EXCLUDES(mutex_);

  // Once the source is done.
  void throw_unless_result();

  const std::shared_ptr<FutureCore> source;

 private:
  void call() noexcept override TPE_EXCLUDES(mutex_);
  void settle(Branch& branch, FutureCore& future) noexcept;
  Branch* next_to_settle() TPE_REQUIRES(mutex_);
  std::shared_ptr<FutureCore> take_if_listed(Branch& branch) TPE_EXCLUDES(mutex_);
  std::shared_ptr<FutureCore> take_off_list(Branch& branch) TPE_REQUIRES(mutex_);

  Atomic<bool> was_failure_read_{false};
  BriefMutex mutex_;
  WaiterList<Branch> branches_ TPE_GUARDED_BY(mutex_);
};

template <class T>
class BranchState final : public FutureState<T>, public Sharing::Branch {
 public:
  BranchState() noexcept : Branch(static_cast<FutureCore&>(*this)) {}

 private:
  void copy_result_of(FutureCore& source) override {
    this->keep_result_of([&]() -> decltype(auto) { return static_cast<FutureState<T>&>(source).peek(); });
  }
};

}  // namespace TPE_NAMESPACE::detail
