// Each struct is taken apart with a structured binding, so that a new member is a compile error here.
#include <ranges>
#include <type_traits>

#include "src/judge/judge.h"

namespace tpe::audit {
namespace {

struct Hasher {
  engine::Fingerprint hash;

  template <class... Values>
  void add_all(const Values&... values) {
    (add(values), ...);
  }

  template <class T>
    requires std::is_scalar_v<T>
  void add(T value) {
    hash.add(static_cast<std::uint64_t>(value));
  }

  template <class A, class B>
  void add(const std::pair<A, B>& pair) {
    add_all(pair.first, pair.second);
  }

  template <std::ranges::range Container>
  void add(const Container& container) {
    add(container.size());
    for (const auto& element : container) add(element);
  }

  template <class... Flags>
  static std::uint64_t packed(Flags... flags) {
    std::uint64_t bits = 0;
    ((bits = (bits * 2) + (flags ? 1 : 0)), ...);
    return bits;
  }

  void add(const model::Range& range) {
    const auto& [least, most] = range;
    add((static_cast<std::uint64_t>(least) << 32) + static_cast<std::uint64_t>(most));
  }

  void add(const model::Seen& seen) {
    const auto& [count, core, maximum, kept, running, full, queued, empty, empty_as_last, idle, capacity, unfinished,
                 demand] = seen;
    add_all(count, core, maximum, kept, packed(running, full, queued, empty, empty_as_last, idle));
    if (capacity.least <= capacity.most) add_all(capacity, unfinished, demand);
  }

  void add(const model::Worker& worker) {
    const auto& [phase, task, interrupted, timed_out, seen, thread] = worker;
    add_all(phase, task, packed(interrupted, timed_out), seen);
    if (thread != 0) add(thread);
  }

  // Which thread called first does not matter, and a thread's own calls are ordered by its history.
  void add(const std::vector<model::Call>& calls) {
    engine::Fingerprint sum;
    for (const auto& [thread, operation, task, priority, custody, late, spawn_failed, given_back, own,
                      only_for_the_tally, seen, follows_from_history, other_workers] : calls) {
      Hasher one;
      one.add_all(thread, operation, task, priority, custody, packed(late, spawn_failed, given_back, own), seen);
      if (spawn_failed) one.add(other_workers);
      sum = {sum.low + one.hash.low, sum.high + one.hash.high};
    }
    hash.add(sum);
  }

  void add(const model::State& state) {
    const auto& [config, run_state, workers, calls, queue, inverse_of_queue, enqueued, emptied, stop_returned,
                 out_of_threads, draining, unfinished, retained, overtakes] = state;
    const auto& [core, maximum, core_times_out] = config.sizes;
    add_all(core, maximum, run_state, workers, calls, queue, enqueued,
            packed(core_times_out, emptied, stop_returned, out_of_threads, draining), config.capacity, unfinished,
            retained);
    if (!overtakes.empty()) add(overtakes);
  }
};

}  // namespace

engine::Fingerprint fingerprint_of(const model::State& state) {
  Hasher hasher;
  hasher.add(state);
  return hasher.hash;
}

}  // namespace tpe::audit
