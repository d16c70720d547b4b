#include "tpe/detail/compose/timer_heap.h"

#include <algorithm>
#include <new>
#include <utility>

namespace TPE_NAMESPACE::detail {
namespace {

// Each move of an entry touches its timer, which is a cache miss. A wide heap makes fewer.
constexpr std::size_t heap_width = 8;
constexpr std::size_t entries_always_kept = 1024;

std::size_t parent_of(std::size_t place) { return (place - 1) / heap_width; }

}  // namespace

void TimerHeap::push(std::shared_ptr<Alarm> timer, TimePoint due) {
  entries_.emplace_back();
  fill(entries_.size() - 1, {due, ++latest_turn_, std::move(timer)});
}

void TimerHeap::set_due(Alarm& timer, TimePoint due) noexcept {
  fill(timer.place_in_heap, {due, ++latest_turn_, std::move(entries_[timer.place_in_heap].timer)});
}

void TimerHeap::remove(Alarm& timer) noexcept {
  const std::size_t hole = std::exchange(timer.place_in_heap, Alarm::nowhere);
  Entry last = std::move(entries_.back());
  entries_.pop_back();
  if (hole < entries_.size()) fill(hole, std::move(last));
  if (entries_.capacity() > entries_always_kept && entries_.size() < entries_.capacity() / 8) give_memory_back();
}

void TimerHeap::give_memory_back() noexcept {
  try {
    entries_.shrink_to_fit();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a later removal will try again
  }
}

void TimerHeap::fill(std::size_t hole, Entry entry) noexcept {
  const std::size_t raised = raise_hole(hole, entry);
  put(raised == hole ? lower_hole(hole, entry) : raised, entry);
}

std::size_t TimerHeap::raise_hole(std::size_t hole, const Entry& entry) noexcept {
  for (; hole > 0 && entry.is_before(entries_[parent_of(hole)]); hole = parent_of(hole)) {
    put(hole, entries_[parent_of(hole)]);
  }
  return hole;
}

std::size_t TimerHeap::lower_hole(std::size_t hole, const Entry& entry) noexcept {
  for (;;) {
    std::size_t earliest = (hole * heap_width) + 1;
    const std::size_t end = std::min(earliest + heap_width, entries_.size());
    for (std::size_t child = earliest + 1; child < end; ++child) {
      if (entries_[child].is_before(entries_[earliest])) earliest = child;
    }
    if (earliest >= end || !entries_[earliest].is_before(entry)) return hole;
    put(hole, entries_[earliest]);
    hole = earliest;
  }
}

void TimerHeap::put(std::size_t place, Entry& entry) noexcept {
  entry.timer->place_in_heap = place;
  entries_[place] = std::move(entry);
}

}  // namespace TPE_NAMESPACE::detail
