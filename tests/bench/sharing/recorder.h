// Stands in for ThreadSanitizer's runtime, so the compiler tells it of every access, atomic or plain. It sees a mutex
// being locked too, but not the inside of the C library, such as the allocator's.
#pragma once

#include <cstdint>

namespace tpe::bench {

// For the calling thread, whose number is 0 or 1.
void start_recording(int thread);
void stop_recording();

// How many writes went to a pair of cache lines that both threads used. It forgets what was recorded.
std::uint64_t take_shared_writes();

}  // namespace tpe::bench
