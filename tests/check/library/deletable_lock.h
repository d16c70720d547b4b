// Included ahead of every source of the library, this lets any one of its locks be deleted without compiling again.
#pragma once

#include <source_location>

#include "tpe/detail/platform/platform.h"

namespace tpe::testing {

bool is_deleted(const std::source_location& where) noexcept;

template <class Mutex>
class DeletableLock {
 public:
  explicit DeletableLock(Mutex& mutex, const std::source_location& where = std::source_location::current())
      : mutex_(is_deleted(where) ? nullptr : &mutex) {
    if (mutex_ != nullptr) mutex_->lock();
  }
  ~DeletableLock() {
    if (mutex_ != nullptr) mutex_->unlock();
  }
  DeletableLock(const DeletableLock&) = delete;
  DeletableLock& operator=(const DeletableLock&) = delete;

 private:
  Mutex* const mutex_;
};

}  // namespace tpe::testing

#define Lock ::tpe::testing::DeletableLock
