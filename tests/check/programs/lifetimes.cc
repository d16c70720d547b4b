// Memory, threads, futures, exceptions, statics, thread-locals and time.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <unordered_set>
#include <vector>

#include "tests/check/programs/twins.h"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using tpe::check::expect;

TWINS(object_freed_before_the_join, use_after_free, 0, {}) {
  auto text = std::make_unique<std::string>(100, 'x');
  std::jthread reader([raw = text.get()] { expect(raw->size() == 100); });
  if (is_mended) reader.join();
  text.reset();
}

TWINS(aligned_object_freed_before_the_join, use_after_free, 0, {}) {
  struct alignas(256) Wide {
    int value = 1;
  };
  auto wide = std::make_unique<Wide>();
  expect(reinterpret_cast<std::uintptr_t>(wide.get()) % alignof(Wide) == 0);
  std::jthread reader([raw = wide.get()] { expect(raw->value == 1); });
  if (is_mended) reader.join();
  wide.reset();
}

TWINS(detached_thread_outlives_a_local, use_after_free, 0, {}) {
  const auto shared = std::make_shared<int>(0);
  int local = 0;
  std::thread([shared, target = is_mended ? shared.get() : &local] { *target = 1; }).detach();
}

TWINS(raw_pointer_from_a_weak_one, use_after_free, 1, {}) {
  auto owner = std::make_shared<std::vector<int>>(1, 7);
  const std::jthread user([is_mended, weak = std::weak_ptr(owner)] {
    std::shared_ptr<std::vector<int>> held = weak.lock();
    if (held == nullptr) return;
    const int* const element = held->data();
    if (!is_mended) held.reset();
    expect(*element == 7);
  });
  owner.reset();
}

TWINS(one_shared_ptr_in_two_threads, data_race, 0, {}) {
  const auto swap_while_read = [](auto&& current) {
    const std::jthread reader([&] { expect(*std::shared_ptr<int>(current) > 0); });
    current = std::make_shared<int>(2);
  };
  is_mended ? swap_while_read(std::atomic(std::make_shared<int>(1))) : swap_while_read(std::make_shared<int>(1));
}

TWINS(map_filled_by_two_threads, data_race, 0, {}) {
  std::mutex mutex;
  std::mutex another;
  std::map<std::string, std::vector<int>> lists;
  const auto add = [&](std::mutex& guard) {
    const std::lock_guard lock(guard);
    lists["a key that is too long to be kept inline"].push_back(1);
  };
  const std::jthread other([&] { add(is_mended ? mutex : another); });
  add(mutex);
}

TWINS(buffer_copied_while_it_is_filled, data_race, 0, {}) {
  const auto size = static_cast<std::size_t>(tpe::check::choose(1)) + 100;
  std::vector<char> buffer(size);
  std::vector<char> copy(size);
  std::jthread filler([&] { std::memset(buffer.data(), 1, size); });
  if (is_mended) filler.join();
  std::memcpy(copy.data(), buffer.data(), size);
}

TWINS(view_compared_after_its_string_is_gone, use_after_free, 0, {}) {
  const std::string copy(100, 'x');
  auto text = std::make_unique<std::string>(copy);
  const std::string_view view = *text;
  if (!is_mended) text.reset();
  expect(view == copy);
}

TWINS(list_spliced_by_two_threads, data_race, 0, {}) {
  std::list<int> recent{1, 2, 3};
  const auto use = [&](std::list<int>::iterator entry) { recent.splice(recent.end(), recent, entry); };
  const auto first = recent.begin();
  const auto second = std::next(first);
  std::jthread other(use, first);
  if (is_mended) other.join();
  use(second);
}

TWINS(null_pointer_after_a_reset, crash, 1, {}) {
  int value = 1;
  std::atomic<int*> pointer = &value;
  const std::jthread other([&] { pointer = nullptr; });
  if (const int* const seen = pointer) expect(*(is_mended ? seen : pointer.load()) == 1);
}

TWINS(thread_that_is_never_joined, exception, 0, {}) {
  std::thread worker([] {});
  if (is_mended) worker.join();
}

TWINS(exception_that_leaves_a_thread, exception, 0, {}) {
  const auto fail = [] { throw std::runtime_error("no disk"); };
  if (!is_mended) return std::jthread(fail).join();
  try {
    std::async(std::launch::async, fail).get();
    expect(false);
  } catch (const std::runtime_error& error) {
    expect(std::string(error.what()) == "no disk");
  }
}

TWINS(promise_set_by_two_threads, exception, 1, {}) {
  std::promise<int> promise;
  std::future<int> future = promise.get_future();
  std::atomic<bool> is_set = false;
  const auto set = [&] {
    if (is_mended ? is_set.exchange(true) : is_set.load()) return;
    is_set = true;
    promise.set_value(1);
  };
  const std::jthread other(set);
  set();
  expect(future.get() == 1);
}

TWINS(promise_that_is_kept_but_never_set, deadlock, 0, {}) {
  struct Refusal {
    std::string reason = std::string(100, 'x');
  };
  std::promise<void> promise;
  std::future<void> future = promise.get_future();
  const std::jthread worker([&] {
    if (is_mended) std::promise(std::move(promise)).set_exception(std::make_exception_ptr(Refusal()));
  });
  try {
    future.get();
  } catch (const Refusal& refusal) {
    expect(refusal.reason.size() == 100);
  }
}

TWINS(thread_that_cannot_be_started, exception, 0, {.spawn_failures = 1}) {
  int runs = 0;
  try {
    std::jthread([&] { ++runs; }).join();
  } catch (const std::system_error&) {
    if (!is_mended) throw;
    ++runs;
  }
  expect(runs == 1);
}

TWINS(lazy_initialisation_by_hand, data_race, 0, {}) {
  std::once_flag once;
  std::unique_ptr<int> value;
  const auto get = [&] {
    const auto create = [&] { value = std::make_unique<int>(1); };
    if (is_mended) std::call_once(once, create);
    if (value == nullptr) create();
    expect(*value == 1);
  };
  const std::jthread other(get);
  get();
}

TWINS(once_that_throws_is_tried_again, expectation, 0, {}) {
  std::once_flag once;
  int attempts = 0;
  const auto attempt = [&] {
    try {
      std::call_once(once, [&] {
        if (++attempts == 1) throw std::runtime_error("not yet");
      });
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    }
  };
  std::jthread other(attempt);
  attempt();
  other.join();
  expect(attempts == (is_mended ? 2 : 1));
}

struct Registry {
  Registry() {
    const std::lock_guard lock(mutex);
    names.emplace_back(100, 'x');
  }
  std::mutex mutex;
  std::vector<std::string> names;
};

TWINS(static_that_lasts_from_run_to_run, data_race, 0, {}) {
  const auto rename = [&] {
    static Registry registry;
    std::unique_lock lock(registry.mutex, std::defer_lock);
    if (is_mended) lock.lock();
    registry.names.front().front() = 'y';
  };
  const std::jthread other(rename);
  rename();
}

struct Tally {
  ~Tally() { *total += count; }
  int count = 0;
  int* total = nullptr;
};

TWINS(thread_local_destructor_without_a_lock, data_race, 0, {}) {
  int total = 0;
  const auto work = [&] {
    thread_local Tally tally;
    tally.total = &total;
    expect(++tally.count == 1, "it is fresh in each thread of each run");
  };
  std::jthread first(work);
  if (is_mended) first.join();
  std::jthread(work).join();
  expect(total == 2);
}

TWINS(pointer_to_a_thread_local, use_after_free, 0, {}) {
  thread_local int mine = 1;
  int* theirs = nullptr;
  std::jthread([&] { theirs = &mine; }).join();
  expect(theirs != &mine);
  expect(*(is_mended ? &mine : theirs) == 1);
}

TWINS(sleep_in_place_of_a_join, expectation, 0, {.early_timeouts = 1}) {
  std::atomic<bool> is_done = false;
  std::jthread worker([&] { is_done = true; });
  is_mended ? worker.join() : std::this_thread::sleep_for(1h);
  expect(is_done);
}

TWINS(time_out_that_restarts_at_each_wake, expectation, 0, {}) {
  std::mutex mutex;
  std::condition_variable changed;
  const std::jthread noise([&] {
    std::this_thread::sleep_for(6s);
    changed.notify_all();
  });
  const Clock::time_point start = Clock::now();
  std::unique_lock lock(mutex);
  while (changed.wait_until(lock, (is_mended ? start : Clock::now()) + 10s) == std::cv_status::no_timeout) {
  }
  expect(Clock::now() - start == 10s);
}

TWINS(clock_polled_for_too_short_a_time, expectation, 0, {}) {
  std::atomic<bool> is_done = false;
  const std::jthread worker([&] {
    std::this_thread::sleep_for(50ms);
    is_done = true;
  });
  const Clock::time_point end = Clock::now() + (is_mended ? 60ms : 40ms);
  while (!is_done && Clock::now() < end) {
  }
  expect(is_done);
}

TWINS(one_choice_in_three_is_wrong, expectation, 0, {}) {
  const int choice = tpe::check::choose(3);
  expect(choice >= 0 && choice < (is_mended ? 3 : 2));
}

// The order of the steps depends on addresses, which must therefore be the same in every run.
TWINS(containers_of_pointers, expectation, 1, {}) {
  std::vector<std::unique_ptr<std::atomic<int>>> counters;
  std::unordered_set<std::atomic<int>*> hashed;
  std::set<std::atomic<int>*> sorted;
  for (int i = 0; i < 2; ++i) {
    std::atomic<int>* const counter = counters.emplace_back(std::make_unique<std::atomic<int>>()).get();
    hashed.insert(counter);
    sorted.insert(counter);
  }
  std::jthread other([&] {
    for (std::atomic<int>* const counter :
         is_mended ? std::vector(hashed.begin(), hashed.end()) : std::vector(sorted.begin(), sorted.end()))
      ++*counter;
  });
  for (std::atomic<int>* const counter : sorted) is_mended ? void(++*counter) : counter->store(*counter + 1);
  other.join();
  for (const auto& counter : counters) expect(*counter == 2);
}

}  // namespace
