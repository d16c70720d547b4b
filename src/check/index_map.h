#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace tpe::checking {

using Address = std::uintptr_t;

inline Address address_of(const volatile void* pointer) { return reinterpret_cast<Address>(pointer); }

// Numbers its keys 0, 1, 2... in the order in which they are first seen. It is asked at nearly every access and
// emptied after every run, so it allocates nothing once it has grown, and is emptied in constant time.
class IndexMap {
 public:
  struct Found {
    std::uint32_t index;
    bool is_new;
  };

  Found find_or_add(Address address, std::uint32_t qualifier = 0) {
    Slot& slot = slot_for(address, qualifier);
    if (slot.generation == generation_) return {slot.index, false};
    slot = {address, generation_, qualifier, size_++};
    if (size_ > slots_.size() / 2) grow();
    return {size_ - 1, true};
  }

  [[nodiscard]] bool contains(Address address, std::uint32_t qualifier = 0) {
    return slot_for(address, qualifier).generation == generation_;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  void clear() {
    ++generation_;
    size_ = 0;
  }

 private:
  struct Slot {
    Address address = 0;
    std::uint64_t generation = 0;
    std::uint32_t qualifier = 0;
    std::uint32_t index = 0;
  };

  Slot& slot_for(Address address, std::uint32_t qualifier) {
    for (std::size_t i = ((address + (Address{qualifier} << 20)) * 0x9e3779b97f4a7c15) >> 36;; ++i) {
      Slot& slot = slots_[i & (slots_.size() - 1)];
      if (slot.generation != generation_ || (slot.address == address && slot.qualifier == qualifier)) return slot;
    }
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.generation == generation_) slot_for(slot.address, slot.qualifier) = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  std::uint64_t generation_ = 1;
  std::uint32_t size_ = 0;
};

}  // namespace tpe::checking
