// Remembers, for every byte, the accesses that a later one could still race with, and whether it has been freed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "src/check/runtime/call_tree.h"
#include "src/check/runtime/vector_clock.h"

namespace tpe::checking {

enum class Touch : std::uint8_t { read, write, atomic_read, atomic_write, destroy, free };

struct Access {
  Site site;
  VectorClock::Moment moment = 0;
  std::uint16_t thread = 0;
  Touch touch = Touch::read;
};

class Shadow {
 public:
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;

  // Returns an earlier access that conflicts with this one and does not happen before it, or that freed the memory.
  // What it points to lasts until the next call.
  const Access* record(Address address, std::size_t size, const Access& access, const VectorClock& clock);

  [[nodiscard]] bool is_full() const { return (entries_.size() * sizeof(Entry)) + (page_numbers_.size() * sizeof(Page)) > most_bytes; }

  void clear();

 private:
  static constexpr std::size_t word_size = 8;
  static constexpr std::size_t words_in_page = 128;

  // Each word has a list of these. Entry 0 ends a list.
  struct Entry {
    Access access;
    std::uint32_t next = 0;
    std::uint8_t bytes = 0;  // one bit for each byte of the word
  };
  using Page = std::array<std::uint32_t, words_in_page>;

  std::uint32_t& list_of(Address word);
  void record_in_word(std::uint32_t& list, std::uint8_t bytes, const Access& access, const VectorClock& clock);
  void record_free(Address address, std::size_t size, const Access& access, const VectorClock& clock);
  std::uint32_t add(const Entry& entry);

  IndexMap page_numbers_;
  std::deque<Page> storage_;
  std::vector<Page*> pages_;
  std::vector<Entry> entries_{1};
  std::uint32_t spare_entries_ = 0;
  std::optional<Access> conflict_;
};

}  // namespace tpe::checking
