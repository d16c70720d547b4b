// The one seam. Every atomic, lock, wait, thread, thread-local and clock that the library uses is named in
// tpe::detail::platform. The checks compile these same sources against a simulator by naming another header.
#pragma once

#ifdef TPE_PLATFORM_HEADER
#include TPE_PLATFORM_HEADER
#else
#include "tpe/detail/platform/native_platform.h"
#endif

#include "tpe/detail/platform/annotations.h"

namespace TPE_NAMESPACE::detail {

using platform::Atomic;
using platform::BriefMutex;
using platform::Deadline;
using platform::GuardedCounter;
using platform::Mutex;
using platform::Parker;
using platform::report;

template <class AnyMutex>
class TPE_SCOPED_CAPABILITY Lock {
 public:
  explicit Lock(AnyMutex& mutex) TPE_ACQUIRE(mutex) : mutex_(mutex) { mutex_.lock(); }
  ~Lock() TPE_RELEASE() { mutex_.unlock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  AnyMutex& mutex_;
};

}  // namespace TPE_NAMESPACE::detail
