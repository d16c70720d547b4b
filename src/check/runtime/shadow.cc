#include "src/check/runtime/shadow.h"

namespace tpe::checking {

// Blocks begin and end on words, and all the words of one share an entry.
void Shadow::record_free(Address address, std::size_t size, Access access, const VectorClock& clock) {
  const std::uint32_t freed = add({access, 0, 0xff});
  for (Address word = address / word_size; word * word_size < address + size; ++word) {
    for (std::uint32_t i = std::exchange(list_of(word), freed); i != 0; i = entries_[i].next) {
      const Access& earlier = entries_[i].access;
      if (earlier.touch == Touch::free || !happens_before(earlier, clock)) conflict_ = earlier;
    }
  }
}

Shadow::Page& Shadow::find_page(Address page) {
  const auto [number, is_new] = page_numbers_.find_or_add(page);
  if (number == pages_.size()) pages_.push_back(&storage_.emplace_back());
  if (is_new) pages_[number]->fill(0);
  return *pages_[number];
}

void Shadow::clear() {
  recent_pages_.fill({});
  page_numbers_.clear();
  entries_.resize(1);
  spare_entries_ = 0;
}

}  // namespace tpe::checking
