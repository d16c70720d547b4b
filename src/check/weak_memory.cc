#include "src/check/weak_memory.h"

#include <algorithm>
#include <utility>

namespace tpe::checking {
namespace {

bool is_in(const auto& event, const VectorClock& clock) { return event.moment <= clock[event.thread]; }

std::size_t rank_of_reading(std::size_t store) { return (2 * store) + 1; }

VectorClock clock_after(const Thread& thread, const WeakMemory::Store& met, const WeakMemory::Deed& deed) {
  VectorClock clock = thread.clock;
  if (deed.reads && acquires(deed.order)) clock.join(met.released);
  return clock;
}

// The highest rank of an operation that happens before that point.
std::size_t rank_seen(const WeakMemory::History& history, const VectorClock& clock) {
  std::size_t rank = 0;
  for (const WeakMemory::Operation& operation : history.operations) {
    if (is_in(operation, clock)) rank = std::max(rank, operation.rank);
  }
  return rank;
}

}  // namespace

bool WeakMemory::has_seen_latest(const Object& atomic, const Thread& thread) const {
  const auto found = histories_.find(atomic.address);
  return found == histories_.end() || rank_seen(found->second, thread.clock) / 2 + 1 == found->second.stores.size();
}

WeakMemory::History& WeakMemory::history_of(const Object& atomic, std::size_t size, Wide value) {
  History& history = histories_[atomic.address];
  if (history.size != size || history.stores.back().value != value) history = {size, {{value, atomic.released}}, {}};
  return history;
}

std::vector<std::size_t> WeakMemory::older_stores(const History& history, const Thread& thread,
                                                  const std::function<Deed(Wide)>& deed_on) {
  std::vector<std::size_t> open;
  const std::size_t oldest = rank_seen(history, thread.clock) / 2;
  for (std::size_t met = history.stores.size() - 1; met-- > oldest;) {
    const Deed deed = deed_on(history.stores[met].value);
    if (deed.writes && history.stores[met + 1].is_update) continue;
    if (has_any_after(history, met, nodes_before(history, thread, met, deed))) continue;
    const auto is_the_same_read = [&](const Operation& earlier) {
      return earlier.is_stale && earlier.thread == thread.index && earlier.rank == rank_of_reading(met);
    };
    const bool is_spinning =
        !deed.writes && std::ranges::count_if(history.operations, is_the_same_read) >= most_reads_of_one_stale_store;
    has_ended_a_spin_ |= is_spinning;
    if (!is_spinning) open.push_back(met);
  }
  return open;
}

void WeakMemory::record(History& history, const Thread& thread, std::size_t met, const Deed& deed, Store made) {
  Operation operation{thread.index,
                      thread.moment(),
                      clock_after(thread, history.stores[met], deed),
                      rank_of_reading(met) + (deed.writes ? 1 : 0),
                      std::nullopt,
                      met + 1 < history.stores.size()};
  VectorClock earlier = nodes_before(history, thread, met, deed);
  if (is_seq_cst(deed.order)) earlier.set(thread.index, thread.moment());
  for (Node& node : nodes_) {
    if (operation.is_stale && has_any_after(history, met, node.earlier)) node.earlier.join(earlier);
  }
  if (is_seq_cst(deed.order)) {
    operation.node = nodes_.size();
    nodes_.push_back({thread.index, thread.moment(), false, operation.clock, std::move(earlier)});
  }
  if (deed.writes) {
    for (Operation& other : history.operations) other.rank += other.rank >= operation.rank ? 2 : 0;
    history.stores.insert(history.stores.begin() + static_cast<std::ptrdiff_t>(met) + 1, std::move(made));
  }
  history.operations.push_back(std::move(operation));
  ++operations_;
}

void WeakMemory::record_fence(const Thread& thread) {
  VectorClock earlier;
  for (const Node& node : nodes_) {
    if (is_in(node, thread.clock)) earlier.join(node.earlier);
  }
  for (const auto& [address, history] : histories_)
    add_coherence_before(history, rank_seen(history, thread.clock), earlier);
  earlier.set(thread.index, thread.moment());
  nodes_.push_back({thread.index, thread.moment(), true, thread.clock, std::move(earlier)});
  ++operations_;
}

// The nodes that must precede whatever follows this operation in coherence order.
VectorClock WeakMemory::nodes_before(const History& history, const Thread& thread, std::size_t met,
                                     const Deed& deed) const {
  VectorClock nodes;
  add_fences_before(clock_after(thread, history.stores[met], deed), nodes);
  if (!is_seq_cst(deed.order)) return nodes;
  // Those that strongly happen before it: something after them happens before something ahead of it.
  for (const Node& node : nodes_) {
    if (node.moment < thread.clock[node.thread]) nodes.join(node.earlier);
  }
  add_coherence_before(history, rank_of_reading(met) + (deed.writes ? 1 : 0), nodes);
  return nodes;
}

void WeakMemory::add_fences_before(const VectorClock& clock, VectorClock& nodes) const {
  for (const Node& node : nodes_) {
    if (node.is_fence && is_in(node, clock)) nodes.join(node.earlier);
  }
}

// Each operation below that rank counts with its own node, and with the fences that happen before it.
void WeakMemory::add_coherence_before(const History& history, std::size_t rank, VectorClock& nodes) const {
  VectorClock clock;
  for (const Operation& operation : history.operations) {
    if (operation.rank >= rank) continue;
    if (operation.node) nodes.join(nodes_[*operation.node].earlier);
    clock.join(operation.clock);
  }
  add_fences_before(clock, nodes);
}

// Whether one of `nodes` is, or is a fence that happens after, an operation on a later store than `met`.
bool WeakMemory::has_any_after(const History& history, std::size_t met, const VectorClock& nodes) const {
  return std::ranges::any_of(history.operations, [&](const Operation& later) {
    const auto is_fence_after = [&](const Node& node) {
      return node.is_fence && is_in(node, nodes) && is_in(later, node.clock);
    };
    return later.rank > rank_of_reading(met) &&
           ((later.node && is_in(later, nodes)) || std::ranges::any_of(nodes_, is_fence_after));
  });
}

bool WeakMemory::make_room(engine::Time now) {
  if (std::exchange(time_, now) != now) forget();
  if (operations_ < most_operations) return false;
  forget();
  return true;
}

// Nothing can then come before what has been, so none of that can be part of a cycle.
void WeakMemory::forget() {
  histories_.clear();
  nodes_.clear();
  operations_ = 0;
}

}  // namespace tpe::checking
