#include "src/check/thread.h"

#include <cstring>

#include "src/check/heap.h"

namespace tpe::checking {

[[gnu::tls_model("initial-exec")]] constinit thread_local Thread* current = nullptr;
[[gnu::tls_model("initial-exec")]] constinit thread_local Thread* served = nullptr;

// These keep the capacity of their vectors from run to run.

void Object::reset(Address new_address) {
  address = new_address;
  own_version = {};
  version = &own_version;
  clear_state();
}

void Object::clear_state() {
  for (VectorClock* each : {&released, &released_by_readers, &written}) each->clear();
  holders.clear();
  waiters.clear();
  is_available = is_shareable = admits_readers = true;
  health = Health::sound;
  has_permit = is_used_weakly = is_written = false;
  count = quorum = 0;
  taken_in = freed_in = std::nullopt;
}

void Thread::reset(std::uint16_t new_index) {
  static_cast<ThreadState&>(*this) = {};
  index = new_index;
  for (VectorClock* each : {&clock, &at_release_fence, &for_acquire_fence, &seen_writes}) each->clear();
  thread_local_destructors.clear();
  cleanup_jumps.clear();
  robust_mutexes.clear();
  awaited_descriptors.clear();
  calls.clear();
}

void Thread::wipe_locals() const {
  const std::span<std::byte> stack = AddressSpace::stack(index);
  const std::size_t unused = lowest_local - address_of(stack.data());
  if (unused < stack.size()) std::memset(&stack[unused], Heap::unwritten, stack.size() - unused);
}

}  // namespace tpe::checking
