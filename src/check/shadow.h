// Remembers, for every byte, the accesses that a later one could still race with, and whether it has been freed.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "src/check/call_tree.h"
#include "src/check/vector_clock.h"

namespace tpe::checking {

// The kernel's `watch` of a futex needs only that the memory is alive.
enum class Touch : std::uint8_t { read, write, atomic_read, atomic_write, watch, destroy, end_life, free };

// Why a race with an access would be no failure: see Excuses.
using Excuse = std::uint8_t;
inline constexpr Excuse no_excuse = 0;

struct Access {
  [[no_unique_address]] Site site;  // so that the next member fills its padding
  std::uint32_t steps_before = 0;   // in the trace
  VectorClock::Moment moment = 0;
  std::uint16_t thread = 0;
  Touch touch = Touch::read;
  Excuse excuse = no_excuse;
};

// An earlier access, and the bytes of one word in which it meets a later one.
struct Conflict {
  [[nodiscard]] Address address() const { return word + static_cast<Address>(std::countr_zero(bytes)); }

  Access earlier;
  Address word = 0;
  std::uint8_t bytes = 0;
};

inline bool writes(Touch touch) { return touch != Touch::read && touch != Touch::atomic_read; }
inline bool is_atomic(Touch touch) { return touch == Touch::atomic_read || touch == Touch::atomic_write; }
inline bool conflict(Touch a, Touch b) {
  return a != Touch::watch && b != Touch::watch && (writes(a) || writes(b)) && !(is_atomic(a) && is_atomic(b));
}

// Whether all that conflicts with `earlier` conflicts with `later` too.
inline bool covers(const Access& later, const Access& earlier) {
  if (later.touch == Touch::watch) return earlier.touch == Touch::watch;
  return (writes(later.touch) || !writes(earlier.touch)) && (!is_atomic(later.touch) || is_atomic(earlier.touch)) &&
         (later.excuse == no_excuse || earlier.excuse != no_excuse);
}

inline bool happens_before(const Access& earlier, const VectorClock& clock) {
  return earlier.moment <= clock[earlier.thread];
}

class Shadow {
 public:
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;

  // Returns the earlier accesses that conflict with this one and do not happen before it, or that freed the memory.
  // They last until the next call.
  std::span<const Conflict> record(Address address, std::size_t size, const Access& access, const VectorClock& clock);

  // For whole pages that the system has taken back, and may give out again. Returns as `record` does for a free.
  std::span<const Conflict> forget(Address address, std::size_t size, const VectorClock& clock);

  // Returns as `record` does for whole pages, and records nothing.
  std::span<const Conflict> check(Address address, std::size_t size, Touch touch, const VectorClock& clock);

  // As `forget`, for a few words, such as a function's locals.
  std::span<const Conflict> forget_words(Address from, Address to, const VectorClock& clock);

  // Whether this thread's latest access to the word, in the same moment, already stands for this one.
  bool is_covered(Address address, std::size_t size, std::uint16_t thread, VectorClock::Moment moment, Touch touch) {
    if ((address % word_size) + size > word_size) return false;
    const Entry& latest = entries_[list_of(address / word_size)];
    const unsigned bytes = ((1U << size) - 1) << (address % word_size);
    return latest.access.moment == moment && latest.access.thread == thread && (bytes & ~latest.bytes) == 0 &&
           latest.access.touch <= Touch::write && touch <= latest.access.touch && latest.access.excuse == no_excuse;
  }

  bool is_untouched(Address address) { return list_of(address / word_size) == 0; }

  [[nodiscard]] bool is_full() const {
    return (entry_count_ * sizeof(Entry)) + (page_numbers_.size() * sizeof(Page)) > most_bytes;
  }

  void clear();

  // From the first mark on, changes are written in a journal, so that they can be undone. A long run gives that up.
  struct Mark {
    std::size_t changes = 0;
    std::uint32_t entries = 0;
  };
  Mark mark();
  [[nodiscard]] bool can_return() const { return journal_state_ == JournalState::kept; }
  void return_to(Mark mark);

 private:
  static constexpr std::size_t word_size = 8;
  static constexpr std::size_t words_in_page = 128;

  // Each word has a list of these. Entry 0 ends a list.
  struct Entry {
    Access access;
    std::uint32_t next = 0;
    std::uint32_t bytes = 0;  // one bit for each byte of the word
  };
  using Page = std::array<std::uint32_t, words_in_page>;

  struct NumberedPage {
    Address number = ~Address{0};
    Page* page = nullptr;
  };

  struct Change {
    std::uint32_t* place;
    std::uint32_t before;
  };
  enum class JournalState { not_begun, kept, given_up };

  void set(std::uint32_t& place, std::uint32_t value) {
    if (can_return()) {
      journal_[change_count_++] = {&place, place};
      if (change_count_ == journal_.size()) grow_journal();
    }
    place = value;
  }

  std::uint32_t& list_of(Address word) {
    const Address number = word / words_in_page;
    NumberedPage& recent = recent_pages_[(number ^ (number >> 14)) % recent_pages_.size()];
    if (recent.number != number) recent = {number, &find_page(number)};
    return (*recent.page)[word % words_in_page];
  }

  template <class Visit>
  void visit_words(Address address, std::size_t size, Visit visit);
  Page& find_page(Address page);
  void record_in_word(Address word, std::uint8_t bytes, const Access& access, const VectorClock& clock);
  void replace_list(Address word, std::uint32_t list, const VectorClock& clock);
  [[gnu::cold]] void note_conflict(const Entry& entry, Address word, std::uint8_t bytes);
  void record_free(Address address, std::size_t size, Access access, const VectorClock& clock);
  std::uint32_t add(const Entry& entry);
  [[gnu::cold]] void grow_entries();
  [[gnu::cold]] void grow_journal();

  std::array<NumberedPage, 128> recent_pages_{};
  IndexMap page_numbers_;
  std::deque<Page> storage_;
  std::vector<NumberedPage> pages_;
  std::vector<Entry> entries_{256};
  std::uint32_t entry_count_ = 1;
  std::uint32_t spare_entries_ = 0;  // not used while there is a journal
  std::vector<Change> journal_{256};
  std::size_t change_count_ = 0;
  JournalState journal_state_ = JournalState::not_begun;
  std::vector<Conflict> conflicts_;
};

// Inline, because much of a search's time is spent here.

[[gnu::always_inline]] inline std::span<const Conflict> Shadow::record(Address address, std::size_t size,
                                                                       const Access& access, const VectorClock& clock) {
  conflicts_.clear();
  if (access.touch == Touch::free) {
    record_free(address, size, access, clock);
  } else {
    for (const Address end = address + size; address < end;) {
      const std::size_t offset = address % word_size;
      const std::size_t length = std::min(word_size - offset, end - address);
      const auto bytes = static_cast<std::uint8_t>(((1U << length) - 1) << offset);
      record_in_word(address / word_size, bytes, access, clock);
      address += length;
    }
  }
  return conflicts_;
}

// An entry that this access covers, and that happens before it, can tell nothing more, so lists stay short.
[[gnu::always_inline]] inline void Shadow::record_in_word(Address word, std::uint8_t bytes, const Access& access,
                                                          const VectorClock& clock) {
  std::uint32_t& list = list_of(word);
  for (std::uint32_t* link = &list; *link != 0;) {
    Entry& entry = entries_[*link];
    if (entry.access.touch == Touch::free) return note_conflict(entry, word, bytes);
    std::uint32_t bytes_left = entry.bytes;
    if ((entry.bytes & bytes) != 0) {
      if (!happens_before(entry.access, clock)) {
        if (conflict(entry.access.touch, access.touch)) note_conflict(entry, word, bytes);
      } else if (covers(access, entry.access)) {
        bytes_left &= ~std::uint32_t{bytes};
      }
    }
    if (bytes_left != 0) {
      if (bytes_left != entry.bytes) set(entry.bytes, bytes_left);
      link = &entry.next;
    } else {
      const std::uint32_t spare = *link;
      set(*link, entry.next);
      if (!can_return()) entry.next = std::exchange(spare_entries_, spare);
    }
  }
  set(list, add({access, list, bytes}));
}

[[gnu::always_inline]] inline std::uint32_t Shadow::add(const Entry& entry) {
  const std::uint32_t index =
      spare_entries_ == 0 ? entry_count_++ : std::exchange(spare_entries_, entries_[spare_entries_].next);
  entries_[index] = entry;
  if (entry_count_ == entries_.size()) grow_entries();
  return index;
}

}  // namespace tpe::checking
