#include "src/check/shadow.h"

namespace tpe::checking {

// Blocks begin and end on words, and all the words of one share an entry.
void Shadow::record_free(Address address, std::size_t size, Access access, const VectorClock& clock) {
  const std::uint32_t freed = add({access, 0, 0xff});
  for (Address word = address / word_size; word * word_size < address + size; ++word) replace_list(word, freed, clock);
}

// A mapping may be vast, so it goes through the pages that the run has touched.
template <class Visit>
void Shadow::visit_words(Address address, std::size_t size, Visit visit) {
  for (const NumberedPage& page : std::span(pages_).first(page_numbers_.size())) {
    const Address first = page.number * words_in_page;
    if ((first * word_size) - address >= size) continue;
    for (Address word = first; word < first + words_in_page; ++word) visit(word);
  }
}

std::span<const Conflict> Shadow::forget(Address address, std::size_t size, const VectorClock& clock) {
  conflicts_.clear();
  visit_words(address, size, [&](Address word) { replace_list(word, 0, clock); });
  return conflicts_;
}

std::span<const Conflict> Shadow::check(Address address, std::size_t size, Touch touch, const VectorClock& clock) {
  conflicts_.clear();
  visit_words(address, size, [&](Address word) {
    for (std::uint32_t i = list_of(word); i != 0; i = entries_[i].next) {
      const Access& earlier = entries_[i].access;
      if (conflict(earlier.touch, touch) && !happens_before(earlier, clock)) note_conflict(entries_[i], word, 0xff);
    }
  });
  return conflicts_;
}

std::span<const Conflict> Shadow::forget_words(Address from, Address to, const VectorClock& clock) {
  conflicts_.clear();
  for (Address word = from / word_size; word < to / word_size; ++word) replace_list(word, 0, clock);
  return conflicts_;
}

void Shadow::replace_list(Address word, std::uint32_t list, const VectorClock& clock) {
  std::uint32_t& first = list_of(word);
  for (std::uint32_t i = first; i != 0; i = entries_[i].next) {
    const Access& earlier = entries_[i].access;
    if (earlier.touch == Touch::free || !happens_before(earlier, clock)) note_conflict(entries_[i], word, 0xff);
  }
  if (first != list) set(first, list);
}

void Shadow::note_conflict(const Entry& entry, Address word, std::uint8_t bytes) {
  conflicts_.push_back({entry.access, word * word_size, static_cast<std::uint8_t>(entry.bytes & bytes)});
}

Shadow::Page& Shadow::find_page(Address page) {
  const auto [index, is_new] = page_numbers_.find_or_add(page);
  if (index == pages_.size()) pages_.push_back({.page = &storage_.emplace_back()});
  if (is_new) {
    pages_[index].number = page;
    pages_[index].page->fill(0);
  }
  return *pages_[index].page;
}

void Shadow::clear() {
  recent_pages_.fill({});
  page_numbers_.clear();
  entry_count_ = 1;
  spare_entries_ = 0;
  change_count_ = 0;
  journal_state_ = JournalState::not_begun;
}

// The journal points into the entries.
void Shadow::grow_entries() {
  entries_.resize(2 * entries_.size());
  if (can_return()) journal_state_ = JournalState::given_up;
}

void Shadow::grow_journal() {
  constexpr std::size_t most_changes = std::size_t{1} << 20;
  if (journal_.size() < most_changes) return journal_.resize(2 * journal_.size());
  journal_state_ = JournalState::given_up;
}

Shadow::Mark Shadow::mark() {
  if (journal_state_ == JournalState::not_begun) {
    journal_state_ = JournalState::kept;
    spare_entries_ = 0;
  }
  return {change_count_, entry_count_};
}

void Shadow::return_to(Mark mark) {
  for (; change_count_ > mark.changes; --change_count_)
    *journal_[change_count_ - 1].place = journal_[change_count_ - 1].before;
  entry_count_ = mark.entries;
}

}  // namespace tpe::checking
