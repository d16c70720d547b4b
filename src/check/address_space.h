// Each thread of a run has its stack, its thread-locals and its heap at addresses that depend on its number alone. So a
// program that sorts or hashes pointers, or thread ids, does the same whenever it is given the same schedule.
#pragma once

#include <cstddef>
#include <span>

#include "src/check/index_map.h"

namespace tpe::checking {

inline constexpr std::size_t page_size = 4096;

inline constexpr std::size_t most_threads = 256;

// A thread's slot holds, from the lowest address up: a guard, its stack, its thread-locals, and its heap.
class AddressSpace {
 public:
  enum class Part { none, stack, thread_locals, heap };

  // Only reserves addresses, once for the process. Throws std::system_error if the system refuses.
  static void reserve();

  static void make_usable(std::size_t thread);

  static std::span<std::byte> stack(std::size_t thread) { return part(thread, guard_end, stack_end); }
  static std::span<std::byte> thread_locals(std::size_t thread) { return part(thread, stack_end, locals_end); }
  static std::span<std::byte> heap(std::size_t thread) { return part(thread, locals_end, slot_size); }

  static Part part_at(Address address) {
    const Address offset = address - address_of(base_);
    if (base_ == nullptr || offset >= most_threads * slot_size) return Part::none;
    if (offset % slot_size < stack_end) return Part::stack;
    return offset % slot_size < locals_end ? Part::thread_locals : Part::heap;
  }

  static bool is_variable(Address address) {
    const Address offset = address - address_of(base_);
    return offset < most_threads * slot_size && offset % slot_size < locals_end;
  }

  static std::size_t thread_at(Address address) { return (address - address_of(base_)) / slot_size; }

 private:
  static constexpr std::size_t megabyte = std::size_t{1} << 20;
  static constexpr std::size_t guard_end = 8 * megabyte;
  static constexpr std::size_t stack_end = 16 * megabyte;
  static constexpr std::size_t locals_end = 32 * megabyte;
  static constexpr std::size_t slot_size = 128 * megabyte;

  static std::span<std::byte> part(std::size_t thread, std::size_t from, std::size_t to) {
    return {base_ + (thread * slot_size) + from, to - from};
  }

  static inline std::byte* base_ = nullptr;
};

}  // namespace tpe::checking
