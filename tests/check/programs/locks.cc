// Mutexes, condition variables and the pthread calls beneath them.
#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "tests/check/programs/twins.h"

namespace {

using namespace std::chrono_literals;
using tpe::check::expect;

TWINS(counter_without_a_lock, data_race, 0, {}) {
  std::mutex mutex;
  int count = 0;
  const auto add = [&] {
    std::unique_lock lock(mutex, std::defer_lock);
    if (is_mended) lock.lock();
    ++count;
  };
  std::jthread other(add);
  add();
  other.join();
  expect(count == 2);
}

TWINS(check_and_act_under_two_holds, expectation, 1, {}) {
  std::mutex mutex;
  int balance = 10;
  const auto withdraw = [&] {
    std::unique_lock lock(mutex);
    if (balance < 10) return;
    if (!is_mended) {
      lock.unlock();
      lock.lock();
    }
    balance -= 10;
  };
  std::jthread other(withdraw);
  withdraw();
  other.join();
  expect(balance == 0);
}

TWINS(locks_in_opposite_orders, deadlock, 1, {}) {
  std::mutex a;
  std::mutex b;
  const auto transfer = [&](std::mutex& from, std::mutex& to) {
    if (is_mended) {
      const std::scoped_lock both(from, to);
    } else {
      const std::lock_guard first(from);
      const std::lock_guard second(to);
    }
  };
  const std::jthread other([&] { transfer(a, b); });
  transfer(b, a);
}

TWINS(lock_taken_twice, deadlock, 0, {}) {
  const auto twice = [](auto&& mutex) {
    const auto enter = [&] {
      const std::lock_guard outer(mutex);
      const std::lock_guard inner(mutex);
    };
    const std::jthread other(enter);
    enter();
  };
  is_mended ? twice(std::recursive_mutex()) : twice(std::mutex());
}

TWINS(try_lock_taken_for_granted, expectation, 1, {}) {
  std::mutex mutex;
  const std::jthread other([&] {
    const std::unique_lock lock = is_mended ? std::unique_lock(mutex) : std::unique_lock(mutex, std::try_to_lock);
    expect(lock.owns_lock());
  });
  const std::lock_guard lock(mutex);
}

TWINS(timed_lock_that_gives_up_too_soon, expectation, 0, {}) {
  std::timed_mutex mutex;
  const std::jthread holder([&] {
    const std::lock_guard lock(mutex);
    std::this_thread::sleep_for(1min);
  });
  std::this_thread::sleep_for(1s);
  expect(std::unique_lock(mutex, is_mended ? 61s : 58s).owns_lock());
}

TWINS(write_under_a_shared_lock, data_race, 0, {}) {
  std::shared_mutex mutex;
  int value = 0;
  const std::jthread reader([&] {
    const std::shared_lock lock(mutex);
    expect(value <= 1);
  });
  if (is_mended) {
    const std::unique_lock lock(mutex);
    value = 1;
  } else {
    const std::shared_lock lock(mutex);
    value = 1;
  }
}

TWINS(upgrade_of_a_shared_lock, deadlock, 0, {}) {
  std::shared_timed_mutex mutex;
  const std::jthread other([&] { expect(std::shared_lock(mutex, 1h).owns_lock() || !is_mended); });
  std::shared_lock reading(mutex);
  if (is_mended) reading.unlock();
  const std::unique_lock writing(mutex);
}

TWINS(unlock_by_another_thread, expectation, 0, {}) {
  std::mutex mutex;
  mutex.lock();
  if (is_mended) return mutex.unlock();
  const std::jthread other([&] { mutex.unlock(); });
}

TWINS(wait_without_a_predicate, deadlock, 1, {}) {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_ready = false;
  const std::jthread setter([&] {
    const std::lock_guard lock(mutex);
    is_ready = true;
    changed.notify_one();
  });
  std::unique_lock lock(mutex);
  is_mended ? changed.wait(lock, [&] { return is_ready; }) : changed.wait(lock);
}

TWINS(flag_set_outside_the_lock, deadlock, 1, {}) {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> is_ready = false;
  const std::jthread setter([&] {
    is_ready = true;
    if (is_mended) const std::lock_guard lock(mutex);
    changed.notify_one();
  });
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return is_ready.load(); });
}

TWINS(if_in_place_of_while, expectation, 0, {.spurious_wakes = 1}) {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_ready = false;
  const std::jthread setter([&] {
    const std::lock_guard lock(mutex);
    is_ready = true;
    changed.notify_one();
  });
  std::unique_lock lock(mutex);
  if (!is_ready) changed.wait(lock);
  while (is_mended && !is_ready) changed.wait(lock);
  expect(is_ready);
}

// It shows only if notify_one may pass over the thread that has waited longest.
TWINS(notify_one_wakes_the_wrong_waiter, deadlock, 0, {}) {
  std::mutex mutex;
  std::condition_variable changed;
  int turn = 0;
  const auto take_turn = [&](int mine) {
    std::this_thread::sleep_for(mine * 1s);
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return turn == mine; });
    ++turn;
    changed.notify_all();
  };
  const std::jthread first(take_turn, 1);
  const std::jthread second(take_turn, 2);
  std::this_thread::sleep_for(3s);
  const std::lock_guard lock(mutex);
  turn = 1;
  is_mended ? changed.notify_all() : changed.notify_one();
}

TWINS(notify_after_the_waiter_has_left, use_after_free, 0, {}) {
  struct Event {
    std::mutex mutex;
    std::condition_variable changed;
    bool is_set = false;
  };
  auto event = std::make_unique<Event>();
  const std::jthread setter([&is_mended, &event = *event] {
    std::unique_lock lock(event.mutex);
    event.is_set = true;
    if (!is_mended) lock.unlock();
    event.changed.notify_one();
  });
  std::unique_lock lock(event->mutex);
  event->changed.wait(lock, [&] { return event->is_set; });
  lock.unlock();
  event.reset();
}

TWINS(stop_that_does_not_wake, deadlock, 1, {}) {
  std::mutex mutex;
  std::condition_variable_any changed;
  const std::jthread worker([&](const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    if (is_mended) {
      changed.wait(lock, stop, [] { return false; });
    } else {
      changed.wait(lock, [&] { return stop.stop_requested(); });
    }
  });
}

TWINS(queue_closed_with_items_left, expectation, 0, {}) {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<int> items;
  bool is_closed = false;
  int sum = 0;
  std::jthread consumer([&] {
    for (std::unique_lock lock(mutex);; items.pop_front()) {
      changed.wait(lock, [&] { return is_closed || !items.empty(); });
      if (is_mended ? items.empty() : is_closed) return;
      sum += items.front();
    }
  });
  for (int item = 1; item <= 4; ++item) {
    const std::lock_guard lock(mutex);
    item == 4 ? void(is_closed = true) : items.push_back(item);
    changed.notify_one();
  }
  consumer.join();
  expect(sum == 6);
}

// Every round of a loop that writes under a lock can be preempted.
TWINS(reader_between_two_late_rounds, expectation, 1, {}) {
  std::mutex mutex;
  const auto value = std::make_unique<int>();
  const std::jthread reader([&] {
    const std::lock_guard lock(mutex);
    expect(*value != 17);
  });
  for (int i = 0; i < 20; ++i) {
    const std::lock_guard lock(mutex);
    *value = is_mended ? 2 * i : i;
  }
}

TWINS(posix_semaphore_posted_too_early, data_race, 0, {}) {
  struct Shared {
    sem_t is_ready;
    int value;
    bool is_mended;
  } shared{{}, 0, is_mended};
  sem_init(&shared.is_ready, 0, 0);
  const auto produce = [](void* argument) -> void* {
    Shared& mine = *static_cast<Shared*>(argument);
    if (!mine.is_mended) sem_post(&mine.is_ready);
    mine.value = 1;
    if (mine.is_mended) sem_post(&mine.is_ready);
    pthread_exit(argument);
  };
  pthread_t producer{};
  pthread_create(&producer, nullptr, produce, &shared);
  sem_wait(&shared.is_ready);
  expect(shared.value == 1);
  void* result = nullptr;
  pthread_join(producer, &result);
  expect(result == &shared);
  sem_destroy(&shared.is_ready);
}

TWINS(timed_wait_without_a_predicate, expectation, 0, {.spurious_wakes = 1}) {
  std::mutex mutex;
  std::condition_variable changed;
  std::unique_lock lock(mutex);
  expect(is_mended ? !changed.wait_for(lock, 1s, [] { return false; })
                   : changed.wait_for(lock, 1s) == std::cv_status::timeout);
}

TWINS(lock_that_is_got_after_its_deadline, expectation, 0, {.early_timeouts = 1}) {
  std::timed_mutex mutex;
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  const std::unique_lock lock(mutex, deadline);
  expect(is_mended || std::chrono::steady_clock::now() < deadline);
}

TWINS(result_written_between_the_unlock_and_the_notify, data_race, 0, {}) {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_done = false;
  int result = 0;
  std::unique_lock lock(mutex);
  const std::jthread worker([&] {
    if (is_mended) result = 1;
    std::lock_guard{mutex}, is_done = true;
    if (!is_mended) result = 1;
    changed.notify_one();
  });
  changed.wait(lock, [&] { return is_done; });
  expect(result == 1);
}

TWINS(woken_waiter_that_gets_the_mutex_first, expectation, 1, {}) {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<int> unrelated = 0;
  bool is_set = false;
  const std::jthread waiter([&] {
    std::unique_lock lock(mutex);
    changed.wait(lock);
    expect(is_set || is_mended);
  });
  std::this_thread::sleep_for(1ms);
  std::jthread notifier([&] { changed.notify_one(); });
  const std::lock_guard lock(mutex);
  ++unrelated;
  notifier.join();
  is_set = true;
}

TWINS(posix_barrier_for_too_many, deadlock, 0, {}) {
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, is_mended ? 2 : 3);
  int value = 0;
  const std::jthread other([&] {
    value = 1;
    pthread_barrier_wait(&barrier);
  });
  pthread_barrier_wait(&barrier);
  expect(value == 1);
}

}  // namespace
