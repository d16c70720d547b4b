#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

namespace tpe::engine {

// A stack of its own that runs only when resumed. Destroying one in mid-run abandons it without unwinding, so whatever
// it owned is leaked: after a violation, nothing on that stack can be trusted to finish.
class Fiber {
 public:
  // Where a fiber lives. By default it gets a small stack from a pool, and shares the host's thread-local storage.
  struct Home {
    std::span<std::byte> stack;
    void* thread_pointer;
  };

  explicit Fiber(std::function<void()> body, Home home = {});
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // From the host. Returns when the fiber suspends or ends.
  void resume();

  // From the fiber.
  void suspend();

  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  struct Context;
  std::unique_ptr<Context> context_;
  bool has_ended_ = false;
};

}  // namespace tpe::engine
