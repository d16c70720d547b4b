#include "src/engine/finished_states.h"

#include <algorithm>
#include <atomic>

namespace tpe::engine {

// The slot is written last, so the reader never meets half a record.
void FinishedStates::add(const Fingerprint& state, const Finished& finished) {
  if (record_count_ == records_.size() || window_count_ + finished.windows.size() > windows_.size()) return;
  const auto count = static_cast<std::uint32_t>(finished.windows.size());
  std::ranges::copy(finished.windows, windows_.begin() + window_count_);
  records_[record_count_++] = {state, finished.preemptions, window_count_, count};
  window_count_ += count;
  std::size_t slot = state.low % slots_.size();
  while (slots_[slot] != 0) slot = (slot + 1) % slots_.size();
  std::atomic_ref(slots_[slot]).store(record_count_);
}

std::optional<FinishedStates::Finished> FinishedStates::find(const Fingerprint& state, int most_preemptions) {
  for (std::size_t slot = state.low % slots_.size();; slot = (slot + 1) % slots_.size()) {
    const std::uint32_t place = std::atomic_ref(slots_[slot]).load();
    if (place == 0) return std::nullopt;
    const Record& record = records_[place - 1];
    if (record.state == state && record.preemptions <= most_preemptions)
      return Finished{record.preemptions, std::span(windows_).subspan(record.first_window, record.window_count)};
  }
}

}  // namespace tpe::engine
