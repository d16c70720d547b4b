#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "tpe/detail/compose/cancel_relay.h"
#include "tpe/detail/compose/helper.h"

namespace TPE_NAMESPACE::detail {

// when_all and when_any apart from their types, and the base of `collect`. Once cancelled, each waits for every input,
// since nobody else can.
class Gathering : public CancelRelay {
 public:
  enum class Wants { all, any };

  // The inputs must stay alive until `keep_result`, or until its own future is done.
  void start() noexcept;
  void accept_help(const Help& help) final TPE_EXCLUDES(mutex_);
  void enter(const std::weak_ptr<ScopeCore>& scope, std::vector<std::shared_ptr<FutureCore>>& beneath) final;

  // For the helper of a when_any.
  [[nodiscard]] bool is_won() const noexcept { return is_won_.load(); }
  [[nodiscard]] Help help() noexcept TPE_EXCLUDES(mutex_);

 protected:
  Gathering(FutureCore& own, Wants wants, std::size_t inputs);

  // Before `start`.
  void add_input(const std::shared_ptr<FutureCore>& input) noexcept;

  // `first` is the input that was done first, if any is wanted.
  virtual void keep_result(std::size_t first) noexcept = 0;

  // For a variant of `all`: as each input is done, and after the last.
  virtual void inspect(FutureCore& /*input*/) noexcept {}
  virtual void conclude() noexcept;

  // Last to first, so that a worker which an interrupt frees does not start an input that is about to be cancelled.
  template <class Cancel>
  void cancel_inputs(Cancel cancel) noexcept {
    for (auto watch = watches_.rbegin(); watch != watches_.rend(); ++watch) {
      if (const std::shared_ptr<FutureCore> input = watch->input.lock()) cancel(*input);
    }
  }

 private:
  struct Watch final : Callback {
    Watch(Gathering& owner, const std::shared_ptr<FutureCore>& future) noexcept : gathering(owner), input(future) {}
    void call() noexcept override { gathering.on_input_done(*this); }

    Gathering& gathering;
    std::weak_ptr<FutureCore> input;
  };

  void on_input_done(Watch& watch) noexcept;
  bool try_finish_early() noexcept;
  void count_down() noexcept;
  void cancel_beneath(bool interrupt_if_running) noexcept final;

  const Wants wants_;
  std::vector<Watch> watches_;
  Atomic<std::size_t> awaited_;  // the inputs that are not done, and `start` itself
  Atomic<Watch*> first_{nullptr};
  Atomic<int> awaited_to_finish_early_{2};  // the first input, and `start`
  Atomic<bool> is_won_{false};
  bool has_decorator_ = false;
  BriefMutex mutex_;
  Help help_ TPE_GUARDED_BY(mutex_);
};

}  // namespace TPE_NAMESPACE::detail
