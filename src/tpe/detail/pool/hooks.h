#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "tpe/options.h"

namespace TPE_NAMESPACE::detail {

// The user's hooks, and where their exceptions go. They are fixed at construction, so there is no lock.
class Hooks {
 public:
  // Moves the hooks out of the options.
  Hooks(const Pool& pool, Options& options);

  // Runs the task between before_execute and after_execute, and destroys it. Returns false if any of the three threw.
  bool run(Task& task) const;

  void terminated() const noexcept;
  void report_error(TaskId id, const std::exception_ptr& error) const noexcept;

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
  bool end_run(Task& task, bool has_started, const std::exception_ptr& failure) const;

  const Pool& pool_;
  const decltype(Options::before_execute) before_execute_;
  const decltype(Options::after_execute) after_execute_;
  const decltype(Options::terminated) terminated_;
  const decltype(Options::on_error) on_error_;
};

}  // namespace TPE_NAMESPACE::detail
