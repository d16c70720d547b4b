#include "src/check/heap.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "src/check/outside_heap.h"

namespace tpe::checking {
namespace {

constexpr std::size_t largest_carved = std::size_t{4} << 20;

// For the life of the process: how much of each thread's heap holds blocks that have outlived their runs.
std::array<std::size_t, most_threads> kept_bytes;

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace

void* Heap::allocate(std::size_t thread, std::size_t size, std::size_t alignment, Site site) {
  const bool fits = size <= largest_carved && alignment <= page_size;
  void* block = fits && !lasting_sites_.contains(site.pc, site.callers) ? carve(thread, size, alignment) : nullptr;
  if (block == nullptr) block = outside_heap.memalign(alignment, size);
  if (block == nullptr) return nullptr;
  blocks_.push_back({block, size, site});
  return std::memset(block, unwritten, std::min(size_of(block), largest_carved));
}

void* Heap::carve(std::size_t thread, std::size_t size, std::size_t alignment) {
  if (used_.size() <= thread) used_.resize(thread + 1);
  const std::span<std::byte> room = AddressSpace::heap(thread).subspan(kept_bytes[thread]);
  const std::size_t start = round_up(used_[thread] + sizeof(Header), std::max(alignment, sizeof(Header)));
  size = round_up(std::max<std::size_t>(size, 1), sizeof(Header));
  if (start + size > room.size()) return nullptr;
  used_[thread] = start + size;
  void* const block = &room[start];
  header_of(block) = {size, 1};
  return block;
}

void Heap::release(void* block) {
  bytes_held_ += size_of(block);
  std::memset(block, unwritten,
              std::min(size_of(block), largest_carved));  // so that a use which is not seen goes wrong
  if (is_ours(block)) {
    header_of(block).is_live = 0;
  } else {
    to_free_.push_back(block);
  }
}

std::size_t Heap::size_of(void* block) {
  return is_ours(block) ? header_of(block).size : TPE_REAL(malloc_usable_size)(block);
}

bool Heap::was_allocated_in_this_run(Address address) const {
  if (AddressSpace::part_at(address) == AddressSpace::Part::heap) {
    const std::size_t thread = AddressSpace::thread_at(address);
    return address >= address_of(AddressSpace::heap(thread).data()) + kept_bytes[thread];
  }
  return std::ranges::any_of(blocks_,
                             [&](const Block& block) { return address - address_of(block.start) < block.size; });
}

Heap::Left Heap::end_run() {
  Left left = Left::nothing;
  for (const Block& block : blocks_) {
    if (!is_ours(block.start) || header_of(block.start).is_live != 0) left = Left::blocks;
    if (!is_ours(block.start) || header_of(block.start).is_live == 0) continue;
    lasting_sites_.find_or_add(block.site.pc, block.site.callers);
    const std::size_t thread = AddressSpace::thread_at(address_of(block.start));
    const std::size_t end =
        address_of(block.start) + size_of(block.start) - address_of(AddressSpace::heap(thread).data());
    kept_bytes[thread] = std::max(kept_bytes[thread], round_up(end, page_size));
  }
  for (void* const block : to_free_) outside_heap.release(block);
  forget_blocks();
  return left;
}

void Heap::end_process() {
  for (const Block& block : blocks_) {
    if (!is_ours(block.start)) outside_heap.release(block.start);
  }
  forget_blocks();
}

void Heap::forget_blocks() {
  used_.clear();
  blocks_.clear();
  to_free_.clear();
  bytes_held_ = 0;
}

}  // namespace tpe::checking
