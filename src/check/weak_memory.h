// Which older stores an atomic operation may still meet: RC11 with C++20's release sequences, and no load buffering.
//
// Each atomic has its stores in modification order, and the operations that have met them. An operation may read, or
// land just after, any store that coherence leaves open, unless the seq_cst operations and fences could then be put in
// no single order. The latest store is always open, and is what memory holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "src/check/thread.h"

namespace tpe::checking {

__extension__ using Wide = unsigned __int128;

// The higher bits are hints to the processor.
inline int plain_order(int order) { return order & 7; }
inline bool acquires(int order) {
  return plain_order(order) != __ATOMIC_RELAXED && plain_order(order) != __ATOMIC_RELEASE;
}
inline bool releases(int order) { return plain_order(order) >= __ATOMIC_RELEASE; }
inline bool is_seq_cst(int order) { return plain_order(order) == __ATOMIC_SEQ_CST; }

class WeakMemory {
 public:
  // It forgets everything at this many operations, which makes every store so far visible.
  static constexpr std::size_t most_operations = 256;

  // So that a spin ends.
  static constexpr int most_reads_of_one_stale_store = 3;

  struct Store {
    Wide value = 0;
    VectorClock released;
    Site site{};  // none for the value that the atomic had at first
    int order = 0;
    bool is_update = false;  // nothing can land between it and the store that it read
  };

  // What an operation does to the store that it meets.
  struct Deed {
    int order = 0;
    bool reads = false;
    bool writes = false;
  };

  struct Operation {
    std::uint16_t thread = 0;
    VectorClock::Moment moment = 0;
    VectorClock clock;
    std::size_t rank =
        0;  // in coherence order: twice the index of the store that it made, or 1 more for one that it read
    std::optional<std::size_t> node;
    bool is_stale = false;
  };

  struct History {
    std::size_t size = 0;
    std::vector<Store> stores;
    std::vector<Operation> operations;
  };

  [[nodiscard]] bool follows(const Object& atomic) const { return histories_.contains(atomic.address); }
  [[nodiscard]] bool has_seen_latest(const Object& atomic, const Thread& thread) const;

  // It starts afresh if something else has changed the memory.
  History& history_of(const Object& atomic, std::size_t size, Wide value);

  // The indices of the stores, other than the latest, that this thread's operation may meet, newest first.
  std::vector<std::size_t> older_stores(const History& history, const Thread& thread,
                                        const std::function<Deed(Wide)>& deed_on);

  // Before the thread's clock takes the operation in. `made` is the new store, if there is one.
  void record(History& history, const Thread& thread, std::size_t met, const Deed& deed, Store made);

  // After a seq_cst fence has acquired, and before it releases.
  void record_fence(const Thread& thread);

  // Before an operation. It forgets if time has moved, since a store becomes visible in the end, or else if it is full.
  // Returns whether it was the latter.
  bool make_room(engine::Time now);
  void forget();

  // After a race that is excused. C++ gives it no meaning, and its authors count on the order in which it happened.
  void forget_soon() { time_.reset(); }

  [[nodiscard]] bool has_ended_a_spin() const { return has_ended_a_spin_; }

 private:
  // A seq_cst operation or fence.
  struct Node {
    std::uint16_t thread = 0;
    VectorClock::Moment moment = 0;
    bool is_fence = false;
    VectorClock clock;
    VectorClock earlier;  // the nodes that must precede it in the single order, and itself
  };

  [[nodiscard]] VectorClock nodes_before(const History& history, const Thread& thread, std::size_t met,
                                         const Deed& deed) const;
  void add_fences_before(const VectorClock& clock, VectorClock& nodes) const;
  void add_coherence_before(const History& history, std::size_t rank, VectorClock& nodes) const;
  [[nodiscard]] bool has_any_after(const History& history, std::size_t met, const VectorClock& nodes) const;

  std::map<Address, History> histories_;
  std::vector<Node> nodes_;
  std::size_t operations_ = 0;
  std::optional<engine::Time> time_;
  bool has_ended_a_spin_ = false;
};

}  // namespace tpe::checking
