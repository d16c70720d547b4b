#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "tpe/detail/compose/alarm.h"

namespace TPE_NAMESPACE::detail {

// Timers by deadline, and among equals in the order they were armed. Each knows its place, so any of them leaves in
// logarithmic time. Only `push` needs memory. The owner supplies the lock.
class TimerHeap {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
  [[nodiscard]] TimePoint next_due() const noexcept { return entries_.empty() ? TimePoint::max() : entries_[0].due; }

  // These two require a timer. The last is the cheapest to remove.
  [[nodiscard]] const std::shared_ptr<Alarm>& first() const noexcept { return entries_.front().timer; }
  [[nodiscard]] const std::shared_ptr<Alarm>& last() const noexcept { return entries_.back().timer; }

  void push(std::shared_ptr<Alarm> timer, TimePoint due);
  void set_due(Alarm& timer, TimePoint due) noexcept;

  // The caller holds a reference, so this destroys no timer.
  void remove(Alarm& timer) noexcept;

 private:
  struct Entry {
    TimePoint due;
    std::uint64_t turn;
    std::shared_ptr<Alarm> timer;

    [[nodiscard]] bool is_before(const Entry& other) const noexcept {
      return due != other.due ? due < other.due : turn < other.turn;
    }
  };

  void give_memory_back() noexcept;
  void fill(std::size_t hole, Entry entry) noexcept;
  std::size_t raise_hole(std::size_t hole, const Entry& entry) noexcept;
  std::size_t lower_hole(std::size_t hole, const Entry& entry) noexcept;
  void put(std::size_t place, Entry& entry) noexcept;

  std::vector<Entry> entries_;
  std::uint64_t latest_turn_ = 0;
};

}  // namespace TPE_NAMESPACE::detail
