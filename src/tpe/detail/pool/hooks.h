#pragma once

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>

#include "tpe/detail/future/future_core.h"
#include "tpe/options.h"

namespace TPE_NAMESPACE::detail {

// The default on_error: one line on standard error.
void print_error(TaskId id, const std::exception_ptr& error);

// The hooks that may be called after the pool is gone: by a future, or by a thread that the factory started in vain.
class LastingHooks final : public ErrorSink {
 public:
  LastingHooks(const Pool& pool, Options& options);

  TPE_OUT_OF_LINE void report_error(TaskId id, const std::exception_ptr& error) const noexcept override;

  [[nodiscard]] bool has_thread_start() const { return static_cast<bool>(on_thread_start_); }
  [[nodiscard]] std::exception_ptr thread_start() const noexcept;
  void thread_stop() const noexcept;

 private:
  const Pool* const pool_;  // only to tell pools apart
  const decltype(Options::on_error) on_error_;
  const decltype(Options::on_thread_start) on_thread_start_;
  const decltype(Options::on_thread_stop) on_thread_stop_;
};

// The user's hooks, and where their exceptions go. They are fixed at construction, so there is no lock.
class Hooks {
 public:
  // Moves the hooks out of the options.
  Hooks(const Pool& pool, Options& options);

  // Runs the task between before_execute and after_execute, and destroys it. Returns false if any of the three threw.
  bool run(Task& task) const;

  void terminated() const noexcept;
  void report_error(TaskId id, const std::exception_ptr& error) const noexcept { lasting_->report_error(id, error); }
  [[nodiscard]] const std::shared_ptr<const LastingHooks>& lasting() const { return lasting_; }

  // `message` returns the text of a std::runtime_error.
  template <class Message>
  static std::exception_ptr make_error(Message message) noexcept {
    try {
      return std::make_exception_ptr(std::runtime_error(message()));
    } catch (...) {  // no memory for the text
      return std::current_exception();
    }
  }

 private:
  TPE_OUT_OF_LINE bool begin_run(Task& task) const;
  TPE_OUT_OF_LINE bool end_run(Task& task, bool has_started, const std::exception_ptr& failure) const;

  const Pool& pool_;
  const decltype(Options::before_execute) before_execute_;
  const decltype(Options::after_execute) after_execute_;
  const bool surrounds_tasks_ = before_execute_ || after_execute_;
  const decltype(Options::terminated) terminated_;
  const std::shared_ptr<const LastingHooks> lasting_;
};

}  // namespace TPE_NAMESPACE::detail
