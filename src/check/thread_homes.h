// A run's threads are fibers, which makes a switch cheap. Each borrows the identity of a real thread that sleeps for
// the whole search: its pthread_t, its errno, its exception state and its thread-locals, which are reset for every run.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "src/engine/fiber.h"

namespace tpe::checking {

class ThreadHomes {
 public:
  ThreadHomes();
  ~ThreadHomes();
  ThreadHomes(const ThreadHomes&) = delete;
  ThreadHomes& operator=(const ThreadHomes&) = delete;

  // Threads are asked for in order. Throws std::system_error if no real thread can be started.
  engine::Fiber::Home fresh_home(std::size_t thread);

  // Calls the function with that thread's identity.
  void visit(std::size_t thread, const std::function<void()>& function) const;

  [[nodiscard]] pthread_t handle_of(std::size_t thread) const;
  [[nodiscard]] pid_t kernel_id_of(std::size_t thread) const;
  [[nodiscard]] std::size_t size() const { return lenders_.size(); }

 private:
  class Lender;
  std::vector<std::unique_ptr<Lender>> lenders_;
};

}  // namespace tpe::checking
