// Which copy of this library, in which process, made a thing. A program and a plugin that each link it statically have
// a copy each, with thread-locals and task ids of its own; and the child of a fork has none of its parent's threads.
#pragma once

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE::detail {

struct Library {
  unsigned forks = 0;  // written only in a new child, which has one thread
};

extern constinit Library this_library;

// Throws std::logic_error.
[[noreturn]] void refuse_other_library(const char* thing);

// For a child that has returned from the task that forked it, and would go on to run its parent's tasks.
[[noreturn]] void end_forked_worker() noexcept;

class Origin {
 public:
  [[nodiscard]] bool is_this_library() const noexcept { return library_ == &this_library; }
  [[nodiscard]] bool is_this_process() const noexcept { return forks_ == library_->forks; }

 private:
  const Library* library_ = &this_library;
  unsigned forks_ = this_library.forks;
};

}  // namespace TPE_NAMESPACE::detail
