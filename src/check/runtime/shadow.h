// Remembers, for every byte, the accesses that a later one could still race with, and whether it has been freed.
#pragma once

#include <algorithm>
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

inline bool writes(Touch touch) { return touch != Touch::read && touch != Touch::atomic_read; }
inline bool is_atomic(Touch touch) { return touch == Touch::atomic_read || touch == Touch::atomic_write; }
inline bool conflict(Touch a, Touch b) { return (writes(a) || writes(b)) && !(is_atomic(a) && is_atomic(b)); }

// Whether all that conflicts with `earlier` conflicts with `later` too.
inline bool covers(Touch later, Touch earlier) {
  return (writes(later) || !writes(earlier)) && (!is_atomic(later) || is_atomic(earlier));
}

inline bool happens_before(const Access& earlier, const VectorClock& clock) {
  return earlier.moment <= clock[earlier.thread];
}

class Shadow {
 public:
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;

  // Returns an earlier access that conflicts with this one and does not happen before it, or that freed the memory.
  // What it points to lasts until the next call.
  const Access* record(Address address, std::size_t size, const Access& access, const VectorClock& clock);

  // Whether this thread's latest access to the word, in the same moment, already stands for this one.
  bool is_covered(Address address, std::size_t size, const Access& access) {
    if ((address % word_size) + size > word_size) return false;
    const Entry& latest = entries_[list_of(address / word_size)];
    const unsigned bytes = ((1U << size) - 1) << (address % word_size);
    return latest.access.moment == access.moment && latest.access.thread == access.thread &&
           (bytes & ~latest.bytes) == 0 && latest.access.touch <= Touch::write && access.touch <= latest.access.touch;
  }

  [[nodiscard]] bool is_full() const {
    return (entries_.size() * sizeof(Entry)) + (page_numbers_.size() * sizeof(Page)) > most_bytes;
  }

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

  struct RecentPage {
    Address number = ~Address{0};
    Page* page = nullptr;
  };

  std::uint32_t& list_of(Address word) {
    const Address number = word / words_in_page;
    RecentPage& recent = recent_pages_[(number ^ (number >> 14)) % recent_pages_.size()];
    if (recent.number != number) recent = {number, &find_page(number)};
    return (*recent.page)[word % words_in_page];
  }

  Page& find_page(Address page);
  void record_in_word(std::uint32_t& list, std::uint8_t bytes, const Access& access, const VectorClock& clock);
  void record_free(Address address, std::size_t size, Access access, const VectorClock& clock);
  std::uint32_t add(const Entry& entry);

  std::array<RecentPage, 128> recent_pages_{};
  IndexMap page_numbers_;
  std::deque<Page> storage_;
  std::vector<Page*> pages_;
  std::vector<Entry> entries_{1};
  std::uint32_t spare_entries_ = 0;
  std::optional<Access> conflict_;
};

// Inline, because half of a search's time is spent here.

[[gnu::always_inline]] inline const Access* Shadow::record(Address address, std::size_t size, const Access& access,
                                                           const VectorClock& clock) {
  conflict_.reset();
  if (access.touch == Touch::free) {
    record_free(address, size, access, clock);
  } else {
    for (const Address end = address + size; address < end;) {
      const std::size_t offset = address % word_size;
      const std::size_t length = std::min(word_size - offset, end - address);
      const auto bytes = static_cast<std::uint8_t>(((1U << length) - 1) << offset);
      record_in_word(list_of(address / word_size), bytes, access, clock);
      address += length;
    }
  }
  return conflict_ ? &*conflict_ : nullptr;
}

// An entry that this access covers, and that happens before it, can tell nothing more, so lists stay short.
[[gnu::always_inline]] inline void Shadow::record_in_word(std::uint32_t& list, std::uint8_t bytes, const Access& access,
                                                          const VectorClock& clock) {
  for (std::uint32_t* link = &list; *link != 0;) {
    Entry& entry = entries_[*link];
    if (entry.access.touch == Touch::free) {
      conflict_ = entry.access;
      return;
    }
    if ((entry.bytes & bytes) != 0) {
      if (!happens_before(entry.access, clock)) {
        if (conflict(entry.access.touch, access.touch)) conflict_ = entry.access;
      } else if (covers(access.touch, entry.access.touch)) {
        entry.bytes &= static_cast<std::uint8_t>(~bytes);
      }
    }
    if (entry.bytes != 0) {
      link = &entry.next;
    } else {
      const std::uint32_t spare = std::exchange(*link, entry.next);
      entry.next = std::exchange(spare_entries_, spare);
    }
  }
  list = add({access, list, bytes});
}

[[gnu::always_inline]] inline std::uint32_t Shadow::add(const Entry& entry) {
  if (spare_entries_ == 0) {
    entries_.push_back(entry);
    return static_cast<std::uint32_t>(entries_.size() - 1);
  }
  const std::uint32_t index = std::exchange(spare_entries_, entries_[spare_entries_].next);
  entries_[index] = entry;
  return index;
}

}  // namespace tpe::checking
