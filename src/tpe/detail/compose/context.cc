#include "tpe/detail/compose/context.h"

#include <exception>
#include <optional>
#include <utility>

#include "tpe/detail/pool/server/decorate.h"
#include "tpe/detail/task/errors.h"
#include "tpe/detail/task/finally.h"
#include "tpe/detail/task/sequel.h"

namespace TPE_NAMESPACE::detail {

// What the wrapper's task calls. The work is on the stack of `run_in_wrapper`, and the wrapper may pass its task to
// another thread, so whoever takes the work first decides whether it runs.
class Context::Slot {
 public:
  void fill(const std::function<void()>& work) noexcept {
    thread_ = &platform::thread_locals();
    run_ = Run::current();
    work_.store(&work);
  }

  void call() {
    const std::function<void()>* const work = work_.exchange(nullptr);
    if (work == nullptr) return;
    Run* const wrappers_run = Run::current();
    const Finally in_any_case([&] {
      platform::thread_locals().run = wrappers_run;
      has_returned_.store(true);
      returned_.notify();
    });
    if (thread_ == &platform::thread_locals()) thread_->run = run_;  // the work's own, which it may clear
    try {
      (*work)();
    } catch (...) {
      failure = current_error();
    }
  }

  // Returns whether the work has run.
  bool close() noexcept {
    if (work_.exchange(nullptr) != nullptr) return false;
    returned_.await([this] { return has_returned_.load(); });
    return true;
  }

  std::exception_ptr failure;

 private:
  ThreadLocals* thread_ = nullptr;
  Run* run_ = nullptr;
  Atomic<const std::function<void()>*> work_{nullptr};
  Atomic<bool> has_returned_{false};
  Signal returned_;
};

struct Context::Captured {
  ~Captured() { destroy_as_sequel(wrapper); }

  std::weak_ptr<const Decorator> decorator;
  TaskId id;
  std::shared_ptr<Slot> slot;
  std::optional<Task> wrapper;
};

Context::Context() noexcept = default;
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

Context::Context(const std::weak_ptr<const Decorator>& decorator, TaskId id, Priority priority) {
  const std::shared_ptr<const Decorator> alive = decorator.lock();
  if (!alive) return;
  try {
    auto slot = std::make_shared<Slot>();
    Task stand_in([slot] { slot->call(); }, priority);
    if (id != TaskId()) TaskAccess::set_id(stand_in, id);
    captured_.reset(new Captured{decorator, id, std::move(slot), wrapper_for(std::move(stand_in), *alive)});
  } catch (...) {
    alive->errors->report_error(id, current_error());
  }
}

bool Context::run_in_wrapper(const std::function<void()>& work) {
  const std::unique_ptr<Captured> captured = std::move(captured_);
  std::shared_ptr<const ErrorSink> errors;
  if (const std::shared_ptr<const Decorator> alive = captured->decorator.lock()) errors = alive->errors;
  if (!errors) {
    work();
    return true;
  }
  Slot& slot = *captured->slot;
  slot.fill(work);
  try {
    (*captured->wrapper)();
  } catch (...) {
    errors->report_error(captured->id, current_error());
  }
  if (!slot.close()) return false;
  if (slot.failure) std::rethrow_exception(std::exchange(slot.failure, nullptr));
  return true;
}

}  // namespace TPE_NAMESPACE::detail
