// The memory that a run allocates. Nothing is reused within a run, so a use after free is always seen, and the next run
// gets the same addresses again.
//
// A block may outlive its run, in a static or in something that the body captured. Later runs then start above it, and
// what is allocated at the same site is from then on left to the C library, so that the heap does not creep upwards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/check/address_space.h"
#include "src/check/call_tree.h"

namespace tpe::checking {

class Heap {
 public:
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;
  static constexpr int unwritten = 0xa5;  // so that not even a read of it depends on the run before

  // Null if there is no memory.
  void* allocate(std::size_t thread, std::size_t size, std::size_t alignment, Site site);

  // Any block, whoever allocated it. It stays mapped until the run ends.
  void release(void* block);

  static bool is_ours(const void* block) {
    return AddressSpace::part_at(address_of(block)) == AddressSpace::Part::heap;
  }
  static std::size_t size_of(void* block);

  [[nodiscard]] bool was_allocated_in_this_run(Address address) const;
  [[nodiscard]] bool is_full() const { return bytes_held_ > most_bytes; }

  enum class Left { nothing, blocks };
  Left end_run();

  // In its place, for a whole program: no block outlives the run.
  void end_process();

 private:
  struct Header {
    std::size_t size;
    std::size_t is_live;
  };
  struct Block {
    void* start;
    std::size_t size;
    Site site;
  };

  static Header& header_of(void* block) { return static_cast<Header*>(block)[-1]; }
  void forget_blocks();
  void* carve(std::size_t thread, std::size_t size, std::size_t alignment);

  std::vector<std::size_t> used_;  // by thread, above what has outlived earlier runs
  std::vector<Block> blocks_;
  std::vector<void*> to_free_;
  IndexMap lasting_sites_;
  std::size_t bytes_held_ = 0;
};

}  // namespace tpe::checking
