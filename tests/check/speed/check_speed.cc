// How fast tpe::check searches. relacy_speed.cc has the same small programs.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <iostream>
#include <mutex>
#include <thread>

#include "tpe/check.h"
#include "tpe/tpe.h"

namespace {

using namespace std::chrono_literals;
using tpe::check::expect;

template <class Work>
void on_three_threads(Work work) {
  const std::jthread second(work, 1);
  const std::jthread third(work, 2);
  work(0);
}

void atomic_counter() {
  std::atomic<int> count = 0;
  on_three_threads([&](int /*me*/) { ++count, ++count; });
  expect(count == 6);
}

void locked_counter() {
  std::mutex mutex;
  int count = 0;
  on_three_threads([&](int /*me*/) {
    const std::lock_guard lock(mutex);
    ++count;
  });
  expect(count == 3);
}

void taking_turns() {
  std::mutex mutex;
  std::condition_variable changed;
  int turn = 0;
  on_three_threads([&](int me) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return turn == me; });
    ++turn;
    changed.notify_all();
  });
  expect(turn == 3);
}

void pool_with_a_client() {
  std::atomic<int> done = 0;
  tpe::ThreadPoolExecutor pool(tpe::fixed_pool(2));
  std::jthread([&] {
    for (int i = 0; i < 3; ++i) pool.execute([&] { ++done; });
  }).join();
  pool.close();
  expect(done == 3);
}

void pool_with_two_submitters() {
  std::atomic<int> done = 0;
  tpe::ThreadPoolExecutor pool(tpe::fixed_pool(2));
  std::jthread client([&] { pool.execute([&] { ++done; }); });
  for (int i = 0; i < 2; ++i) pool.execute([&] { ++done; });
  client.join();
  pool.close();
  expect(done == 3);
}

// Repeats the search for at least a second. One that is cut off still has a speed.
bool measure(const char* name, void (*body)()) {
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [start] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  tpe::check::Report report;
  double searches = 0;
  for (; seconds() < 1; ++searches) report = tpe::check::explore(body, {.time_limit = 5min});
  const double each = seconds() / searches;
  std::cout << name << ": " << report.verdict << ", " << report.schedules << " schedules in " << each << " s, "
            << static_cast<long>(static_cast<double>(report.schedules) / each) << " a second\n"
            << std::flush;
  return report.verdict != tpe::check::Verdict::failed;
}

}  // namespace

int main() {
  const bool found_nothing = measure("atomic_counter", atomic_counter) && measure("locked_counter", locked_counter) &&
                             measure("taking_turns", taking_turns) &&
                             measure("pool_with_a_client", pool_with_a_client) &&
                             measure("pool_with_two_submitters", pool_with_two_submitters);
  return found_nothing ? 0 : 1;
}
