#include "src/check/runtime/thread.h"

namespace tpe::checking {

[[gnu::tls_model("initial-exec")]] constinit thread_local Thread* current = nullptr;

// These two keep the capacity of their vectors from run to run.

void Object::reset(Address new_address) {
  address = new_address;
  own_version = {};
  version = &own_version;
  for (VectorClock* each : {&released, &released_by_readers, &written}) each->clear();
  holders.clear();
  waiters.clear();
  is_available = is_shareable = true;
  has_permit = false;
  count = quorum = 0;
}

void Thread::reset(std::uint16_t new_index) {
  static_cast<ThreadState&>(*this) = {};
  index = new_index;
  for (VectorClock* each : {&clock, &at_release_fence, &for_acquire_fence, &seen_writes}) each->clear();
  thread_local_destructors.clear();
  calls.clear();
}

}  // namespace tpe::checking
