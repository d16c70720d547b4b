// What ends with a function, a thread, a handler or a wait.
#include <alloca.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <thread>
#include <utility>

#include "tests/check/programs/twins.h"

namespace {

using namespace std::chrono_literals;
using tpe::check::expect;

// A local of a function that is inlined lasts as long as its caller's.
template <class Use>
[[gnu::noinline]] void with_local(Use use) {
  std::array<int, 64> local;  // so deep that no later call happens to write it
  local[0] = 0;
  use(local[0]);
}

TWINS(local_written_after_the_signal, use_after_free, 0, {}) {
  std::latch done(1);
  std::jthread worker;
  with_local([&](int& local) {
    worker = std::jthread([&done, &local, is_mended] {
      if (is_mended) local = 1;
      done.count_down();
      if (!is_mended) local = 1;
    });
    done.wait();
  });
}

TWINS(local_left_by_an_exception, use_after_free, 0, {}) {
  std::jthread worker;
  try {
    with_local([&](int& local) {
      worker = std::jthread([&local] { local = 1; });
      is_mended ? worker.join() : std::this_thread::sleep_for(1s);
      throw 1;
    });
  } catch (int) {  // NOLINT(bugprone-empty-catch)
  }
}

TWINS(thread_local_read_while_its_thread_ends, use_after_free, 0, {}) {
  std::promise<int*> lent;
  std::latch done(1);
  const std::jthread owner([&] {
    thread_local int mine = 1;
    lent.set_value(&mine);
    is_mended ? done.wait() : std::this_thread::sleep_for(1s);
  });
  expect(*lent.get_future().get() == 1);
  done.count_down();
}

[[gnu::noinline]] void join_under_a_large_frame(std::jthread& thread) {
  std::array<char, 4096> unused;
  asm volatile("" : : "r"(unused.data()) : "memory");
  thread.join();
  asm volatile("" : : "r"(unused.data()) : "memory");
}

TWINS(dead_local_under_a_later_call, use_after_free, 0, {}) {
  std::jthread worker;
  int lasting = 0;
  with_local([&](int& local) { worker = std::jthread([target = is_mended ? &lasting : &local] { *target = 1; }); });
  join_under_a_large_frame(worker);
}

TWINS(dead_local_of_the_same_thread, use_after_free, 0, {}) {
  int lasting = 0;
  int* volatile target = nullptr;
  with_local([&](int& local) { target = is_mended ? &lasting : &local; });
  *target = 1;
}

TWINS(alloca_outlasts_the_calls_below_it, use_after_free, 0, {}) {
  std::jthread worker;
  with_local([&](int& /*local*/) __attribute__((noinline)) {
    auto* const room = static_cast<int*>(alloca(256 + tpe::check::choose(1)));
    worker = std::jthread([room] { *room = 1; });
    std::this_thread::sleep_for(1s);
    with_local([](int& local) { ++local; });
    if (is_mended) worker.join();
  });
}

struct Complaint {
  ~Complaint() { readers = -1; }
  int readers = 0;
};

TWINS(shared_exception_changed_by_its_handlers, data_race, 0, {}) {
  std::promise<void> promise;
  const auto handle = [is_mended, future = promise.get_future().share()] {
    for (const bool is_last : {false, true}) {
      try {
        future.get();
      } catch (Complaint& complaint) {
        if (is_last) return;
        is_mended ? expect(complaint.readers == 0) : void(++complaint.readers);
      }
    }
  };
  promise.set_exception(std::make_exception_ptr(Complaint()));
  const std::jthread other(handle);
  handle();
}

TWINS(shared_exception_destroyed_by_its_last_holder, data_race, 0, {}) {
  std::array<std::jthread, 2> handlers;
  std::promise<void> promise;
  const std::shared_future<void> future = promise.get_future();
  promise.set_exception(std::make_exception_ptr(Complaint()));
  for (std::jthread& handler : handlers) {
    handler = std::jthread([is_mended, mine = future]() mutable {
      try {
        std::exchange(mine, {}).get();
      } catch (Complaint& complaint) {
        is_mended ? expect(complaint.readers == 0) : void(++complaint.readers);
      }
    });
  }
}

TWINS(notified_waiter_that_reports_a_time_out, deadlock, 0, {.early_timeouts = 1}) {
  std::mutex mutex;
  std::condition_variable changed;
  bool has_item = false;
  std::latch taken(1);
  const auto take = [&] {
    if (std::exchange(has_item, false)) taken.count_down();
  };
  bool is_over = false;
  const std::jthread patient([&] {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return take(), is_over; });
  });
  const std::jthread hasty([&] {
    std::unique_lock lock(mutex);
    if (has_item || changed.wait_for(lock, 1h) == std::cv_status::no_timeout || is_mended) take();
  });
  std::this_thread::sleep_for(1s);
  std::unique_lock lock(mutex);
  has_item = true;
  changed.notify_one();
  lock.unlock();
  taken.wait();
  lock.lock();
  is_over = true;
  changed.notify_all();
}

TWINS(value_set_at_thread_exit, data_race, 0, {}) {
  int data = 0;
  std::promise<int> promise;
  std::future<int> future = promise.get_future();
  const std::jthread worker([&] {
    promise.set_value_at_thread_exit(1);
    data = 1;
  });
  if (is_mended) expect(future.get() == 1);
  expect(data >= 0);
}

// Either thread may be the last to hold the result.
TWINS(task_made_ready_at_thread_exit, data_race, 0, {}) {
  int data = 0;
  std::packaged_task<Complaint()> task([] { return Complaint(); });
  std::future<Complaint> future = task.get_future();
  const std::jthread worker([&data, task = std::move(task)]() mutable {
    task.make_ready_at_thread_exit();
    data = 1;
  });
  is_mended ? expect(future.get().readers == 0) : void(future = {});
  expect(data >= 0);
}

TWINS(notified_at_thread_exit, data_race, 0, {}) {
  std::mutex mutex;
  std::condition_variable changed;
  int data = 0;
  const std::jthread worker([&] {
    std::notify_all_at_thread_exit(changed, std::unique_lock(mutex));
    data = 1;
  });
  if (is_mended) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return data == 1; });
  }
  expect(data >= 0);
}

}  // namespace
