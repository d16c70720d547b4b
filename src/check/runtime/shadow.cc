#include "src/check/runtime/shadow.h"

#include <algorithm>

namespace tpe::checking {
namespace {

bool writes(Touch touch) { return touch != Touch::read && touch != Touch::atomic_read; }
bool is_atomic(Touch touch) { return touch == Touch::atomic_read || touch == Touch::atomic_write; }
bool conflict(Touch a, Touch b) { return (writes(a) || writes(b)) && !(is_atomic(a) && is_atomic(b)); }

// Whether all that conflicts with `earlier` conflicts with `later` too.
bool covers(Touch later, Touch earlier) {
  return (writes(later) || !writes(earlier)) && (!is_atomic(later) || is_atomic(earlier));
}

bool happens_before(const Access& earlier, const VectorClock& clock) { return earlier.moment <= clock[earlier.thread]; }

}  // namespace

const Access* Shadow::record(Address address, std::size_t size, const Access& access, const VectorClock& clock) {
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
void Shadow::record_in_word(std::uint32_t& list, std::uint8_t bytes, const Access& access, const VectorClock& clock) {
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

// Blocks begin and end on words, and all the words of one share an entry.
void Shadow::record_free(Address address, std::size_t size, const Access& access, const VectorClock& clock) {
  const std::uint32_t freed = add({access, 0, 0xff});
  for (Address word = address / word_size; word * word_size < address + size; ++word) {
    for (std::uint32_t i = std::exchange(list_of(word), freed); i != 0; i = entries_[i].next) {
      const Access& earlier = entries_[i].access;
      if (earlier.touch == Touch::free || !happens_before(earlier, clock)) conflict_ = earlier;
    }
  }
}

std::uint32_t& Shadow::list_of(Address word) {
  const auto [number, is_new] = page_numbers_.find_or_add(word / words_in_page);
  if (is_new) {
    if (number == pages_.size()) pages_.push_back(&storage_.emplace_back());
    pages_[number]->fill(0);
  }
  return (*pages_[number])[word % words_in_page];
}

std::uint32_t Shadow::add(const Entry& entry) {
  if (spare_entries_ == 0) {
    entries_.push_back(entry);
    return static_cast<std::uint32_t>(entries_.size() - 1);
  }
  const std::uint32_t index = std::exchange(spare_entries_, entries_[spare_entries_].next);
  entries_[index] = entry;
  return index;
}

void Shadow::clear() {
  page_numbers_.clear();
  entries_.resize(1);
  spare_entries_ = 0;
}

}  // namespace tpe::checking
