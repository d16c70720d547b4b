// Atomics, memory orders, spin loops, and what the standard library builds of them.
#include <array>
#include <atomic>
#include <barrier>
#include <cassert>
#include <chrono>
#include <latch>
#include <mutex>
#include <semaphore>
#include <thread>

#include "tests/check/programs/twins.h"

namespace {

using namespace std::chrono_literals;
using tpe::check::expect;
constexpr auto relaxed = std::memory_order_relaxed;

TWINS(lost_update, expectation, 1, {}) {
  std::atomic<int> count = 0;
  const auto add = [&] { is_mended ? void(++count) : count.store(count.load() + 1); };
  std::jthread other(add);
  add();
  other.join();
  expect(count == 2);
}

TWINS(fault_that_needs_two_preemptions, expectation, 2, {}) {
  std::atomic<int> value = 0;
  const std::jthread other([&] {
    value = 1;
    value = 2;
  });
  const int first = value;
  const int second = value;
  expect(is_mended ? first <= second : !(first == 0 && second == 1));
}

TWINS(relaxed_publication, data_race, 0, {}) {
  int data = 0;
  std::atomic<bool> is_ready = false;
  const std::jthread reader([&] {
    if (is_ready.load(std::memory_order_acquire)) expect(data == 1);
  });
  data = 1;
  is_mended ? is_ready.store(true, std::memory_order_release) : is_ready.store(true, relaxed);
}

TWINS(fence_on_one_side_only, data_race, 0, {}) {
  int data = 0;
  std::atomic<bool> is_ready = false;
  const std::jthread reader([&] {
    if (!is_ready.load(relaxed)) return;
    if (is_mended) std::atomic_thread_fence(std::memory_order_acquire);
    expect(data == 1);
  });
  data = 1;
  std::atomic_thread_fence(std::memory_order_release);
  is_ready.store(true, relaxed);
}

TWINS(release_sequence_broken_by_a_store, data_race, 0, {}) {
  int data = 0;
  std::atomic<int> stage = 0;
  const std::jthread relay([&] {
    if (stage.load(relaxed) == 1) is_mended ? void(stage.fetch_add(1, relaxed)) : stage.store(2, relaxed);
  });
  const std::jthread reader([&] {
    if (stage.load(std::memory_order_acquire) == 2) expect(data == 1);
  });
  data = 1;
  stage.store(1, std::memory_order_release);
}

TWINS(relaxed_reference_count, data_race, 0, {}) {
  struct Shared {
    std::atomic<int> references = 2;
    int value = 1;
  };
  const auto use = [is_mended, shared = new Shared] {
    expect(shared->value == 1);
    if (shared->references.fetch_sub(1, is_mended ? std::memory_order_acq_rel : relaxed) == 1) delete shared;
  };
  const std::jthread other(use);
  use();
}

TWINS(neighbouring_bytes, data_race, 0, {}) {
  std::array<char, 2> bytes{};
  const std::jthread other([&] { bytes[is_mended ? 1 : 0] = 1; });
  bytes[0] = 2;
}

TWINS(spin_lock_that_tests_and_then_sets, data_race, 1, {}) {
  std::atomic<bool> is_locked = false;
  int count = 0;
  const auto add = [&] {
    while (is_mended ? is_locked.exchange(true) : is_locked.load()) {
    }
    if (!is_mended) is_locked = true;
    ++count;
    is_locked = false;
  };
  const std::jthread other(add);
  add();
}

TWINS(peterson_with_the_turn_kept, data_race, 1, {}) {
  std::array<std::atomic<bool>, 2> wants{};
  std::atomic<std::size_t> turn = 0;
  int count = 0;
  const auto add = [&](std::size_t me) {
    wants[me] = true;
    turn = is_mended ? 1 - me : me;
    while (wants[1 - me] && turn == 1 - me) std::this_thread::yield();
    ++count;
    wants[me] = false;
  };
  const std::jthread other(add, 1);
  add(0);
}

TWINS(spin_on_a_flag_that_nobody_sets, livelock, 0, {}) {
  std::atomic<bool> is_ready = false;
  const std::jthread setter([&] {
    std::this_thread::sleep_for(1h);
    is_ready = is_mended;
  });
  while (!is_ready) {
  }
}

TWINS(lost_update_in_a_thread_that_begins_by_choosing, expectation, 1, {}) {
  std::atomic<int> count = 0;
  const auto add = [&] { is_mended ? void(++count) : count.store(count.load() + 1); };
  const std::jthread other([&] { tpe::check::choose(2), add(); });
  add();
  std::this_thread::sleep_for(1ms);
  expect(count == 2);
}

void count_twice_after(void (*work)(), bool is_mended) {
  std::atomic<int> count = 0;
  const auto add = [&] { is_mended ? void(++count) : count.store(count.load() + 1); };
  std::jthread other([&] { work(), add(); });
  add();
  other.join();
  expect(count == 2);
}

TWINS(lost_update_after_long_work, expectation, 1, {}) {
  const auto work = [] {
    [[maybe_unused]] static int sum = 0;
    for (int i = 0; i < 200'000; ++i) sum ^= i;
  };
  count_twice_after(work, is_mended);
}

TWINS(lost_update_after_giving_way, expectation, 2, {}) {
  const auto work = [] {
    for (std::atomic<int> rounds = 0; rounds < 15; ++rounds) std::this_thread::yield();
  };
  count_twice_after(work, is_mended);
}

TWINS(lost_update_beside_a_busy_thread, expectation, 1, {.preemptions = 1}) {
  std::atomic<bool> must_stop = false;
  std::atomic<int> count = 0;
  int rounds = 0;
  std::jthread busy([&] {
    for (; !must_stop; ++rounds) ++count;
  });
  std::this_thread::sleep_for(1ms);
  is_mended ? void(++count) : count.store(count.load() + 1);
  must_stop = true;
  busy.join();
  expect(count == rounds + 1);
}

TWINS(spin_on_a_plain_flag, data_race, 0, {}) {
  volatile bool plain = false;
  std::atomic<bool> atomic = false;
  const std::jthread setter([&] {
    atomic = true;
    if (!is_mended) plain = true;
  });
  while (is_mended ? !atomic : !plain) {
  }
}

TWINS(poll_under_a_lock, livelock, 0, {.step_limit = 50'000}) {
  std::mutex mutex;
  bool is_done = false;
  const std::jthread worker([&] {
    const std::lock_guard lock(mutex);
    is_done = is_mended;
  });
  for (;;) {
    const std::lock_guard lock(mutex);
    if (is_done) return;
  }
}

TWINS(busy_worker_that_is_never_stopped, livelock, 0, {.preemptions = 1, .step_limit = 50'000}) {
  std::atomic<bool> must_stop = false;
  std::atomic<int> rounds = 0;
  const std::jthread worker([&] {
    while (!must_stop) {
      ++rounds;
      std::this_thread::yield();
    }
  });
  std::this_thread::sleep_for(10ms);
  must_stop = is_mended;
}

// The fault lies beyond a long spin, which must therefore be run to its end.
TWINS(spin_and_then_sleep_unannounced, deadlock, 0, {}) {
  std::atomic<int> flag = 0;
  const std::jthread setter([&] {
    flag = 1;
    if (is_mended) flag.notify_one();
  });
  for (int i = 0; i < 1000; ++i) {
    if (flag == 1) return;
  }
  flag.wait(0);
}

TWINS(wait_on_a_bool_with_one_woken, deadlock, 0, {}) {
  std::atomic<bool> is_open = false;
  const std::jthread first([&] { is_open.wait(false); });
  std::this_thread::sleep_for(1s);
  if (!is_mended) is_open.notify_all();
  std::this_thread::sleep_for(1s);
  is_open = true;
  if (is_mended) is_open.notify_all();
}

TWINS(stack_with_aba, expectation, 1, {}) {
  // The low byte is the top node, or 0. The mended twin counts changes above it.
  std::atomic<unsigned> top = 1;
  std::array<std::atomic<unsigned>, 3> next{0, 2, 0};
  const auto with = [&](unsigned seen, unsigned node) { return (is_mended ? (seen & ~255U) + 256 : 0) + node; };
  const auto pop = [&] {
    unsigned seen = top;
    while (!top.compare_exchange_weak(seen, with(seen, next[seen & 255]))) {
    }
    return seen & 255;
  };
  unsigned kept = 0;
  std::jthread other([&] {
    const unsigned first = pop();
    kept = pop();
    if (first == 0) return;
    unsigned seen = top;
    do {
      next[first] = seen & 255;
    } while (!top.compare_exchange_weak(seen, with(seen, first)));
  });
  pop();
  other.join();
  assert(kept == 0 || (top & 255) != kept);
}

TWINS(latch_counted_down_too_early, data_race, 0, {}) {
  std::latch is_done(1);
  int result = 0;
  const std::jthread worker([&] {
    if (!is_mended) is_done.count_down();
    result = 1;
    if (is_mended) is_done.count_down();
  });
  is_done.wait();
  expect(result == 1);
}

TWINS(barrier_left_without_dropping, deadlock, 0, {}) {
  int phases = 0;
  std::barrier barrier(2, [&]() noexcept { ++phases; });
  const std::jthread other([&] { is_mended ? barrier.arrive_and_drop() : barrier.arrive_and_wait(); });
  barrier.arrive_and_wait();
  barrier.arrive_and_wait();
  expect(phases == 2);
}

TWINS(semaphore_with_a_permit_too_many, data_race, 1, {}) {
  std::counting_semaphore<2> permits(is_mended ? 1 : 2);
  int count = 0;
  const auto add = [&] {
    permits.acquire();
    ++count;
    permits.release();
  };
  const std::jthread second(add);
  const std::jthread third(add);
  add();
}

TWINS(semaphore_that_is_waited_for_too_briefly, expectation, 0, {}) {
  std::binary_semaphore is_ready(0);
  const std::jthread worker([&] {
    std::this_thread::sleep_for(2s);
    is_ready.release();
  });
  expect(is_ready.try_acquire_for(is_mended ? 3s : 1s));
}

}  // namespace
