// The workloads, written once for every C++ contender; JdkContender.java mirrors them. A contender is a program:
//
//   contender WORKLOAD WORKERS        prints one number, or nothing if the pool has no such feature
//   contender WORKLOAD WORKERS SIZE   does a fixed amount of that work, untimed, and prints how many operations it was
//
// `Pool` has a constructor from the number of workers, post(callable), round_trip() and a static version().
#pragma once

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <future>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/bench/composition_workloads.h"
#include "tests/bench/measuring.h"

namespace tpe::bench {

// From the first post to the last task's end.
template <class Pool, class Work>
double nanoseconds_per_task(Pool& pool, int producers, int tasks, Work work) {
  Countdown done(tasks);
  const auto produce = [&] {
    for (int left = tasks / producers; left > 0; --left) pool.post([&done, work] { work(), done.count(); });
  };
  return nanoseconds_for([&] {
           std::vector<std::jthread> others;
           for (int i = 1; i < producers; ++i) others.emplace_back(produce);
           produce();
           done.wait();
         }) /
         tasks;
}

template <class Pool>
double tiny_tasks(Pool& pool, int producers, int tasks = 1'000'000) {
  return nanoseconds_per_task(pool, producers, tasks, [] {});
}

// Up to 20,000 samples, in about a quarter of a second at most.
template <class Pool>
double median_round_trip(Pool& pool, std::chrono::microseconds idle) {
  std::vector<double> samples;
  for (const auto end = Clock::now() + std::chrono::milliseconds(250); samples.size() < 20'000 && Clock::now() < end;) {
    std::this_thread::sleep_for(idle);
    samples.push_back(nanoseconds_for([&] { pool.round_trip(); }));
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2] / 1000;
}

// The ideal is the same work with no pool, shared evenly between the CPUs.
template <class Pool>
double percent_of_ideal(Pool& pool, int workers) {
  double per_round = 1e9;
  for (int i = 0; i < 200; ++i) per_round = std::min(per_round, nanoseconds_for([] { churn(50'000); }) / 50'000);
  const int rounds = static_cast<int>(5000 / per_round);
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  const double ideal = 5000.0 / std::min(workers, CPU_COUNT(&cpus));
  return 100 * ideal / nanoseconds_per_task(pool, 1, 100'000, [rounds] { churn(rounds); });
}

// Each task submits two more, down to that depth, so the work arises on the workers. A pool that has `spawn` for that
// uses it.
template <class Pool>
class Tree {
 public:
  Tree(Pool& pool, int depth) : pool_(pool), depth_(depth), done_(tasks()) {}

  double nanoseconds_per_task() {
    return nanoseconds_for([this] { pool_.post([this] { grow(depth_); }), done_.wait(); }) / tasks();
  }

  [[nodiscard]] int tasks() const { return (2 << depth_) - 1; }

 private:
  void grow(int depth) {
    for (int child = 0; depth > 0 && child < 2; ++child) {
      const auto task = [this, depth] { grow(depth - 1); };
      if constexpr (requires { pool_.spawn(task); }) {
        pool_.spawn(task);
      } else {
        pool_.post(task);
      }
    }
    done_.count();
  }

  Pool& pool_;
  const int depth_;
  Countdown done_;
};

constexpr int fibonacci(int n) {
  int current = 0;
  for (int next = 1; n > 0; --n) current = std::exchange(next, current + next);
  return current;
}

constexpr int forks_in_fibonacci(int n) { return fibonacci(n + 1) - 1; }

// `pool.fibonacci(n)` submits the call for n - 2, makes that for n - 1 itself, and joins. It has no cut-off.
template <class Pool>
double nanoseconds_per_fork(Pool& pool, int n) {
  const auto sum = std::make_shared<std::promise<int>>();
  std::future<int> result = sum->get_future();
  return nanoseconds_for([&] {
           pool.post([&pool, sum, n] { sum->set_value(pool.fibonacci(n)); });
           if (result.get() != fibonacci(n)) throw std::logic_error("fork and join gave a wrong sum");
         }) /
         forks_in_fibonacci(n);
}

template <class Pool>
double idle_cpu_milliseconds(Pool& pool) {
  tiny_tasks(pool, 1, 1000);
  const std::clock_t start = std::clock();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

template <class Pool>
double bytes_per_queued_task(Pool& pool, int workers, int tasks = 1'000'000) {
  Countdown blocked(workers);
  Countdown done(tasks + workers);
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  for (int i = 0; i < workers; ++i) pool.post([&, released] { blocked.count(), released.wait(), done.count(); });
  blocked.wait();
  const double before = resident_bytes();
  for (int i = 0; i < tasks; ++i) pool.post([&done] { done.count(); });
  const double bytes = (resident_bytes() - before) / tasks;
  release.set_value();
  done.wait();
  return bytes;
}

template <class Pool>
void measure(const std::string& workload, int workers) {
  if (workload == "version") return void(std::cout << Pool::version());
  if constexpr (requires { Pool::with_caller_runs(workers, 1024); }) {
    if (workload == "caller_runs") {
      Pool bounded = Pool::with_caller_runs(workers, 1024);
      tiny_tasks(bounded, 1, 100'000);
      std::cout << tiny_tasks(bounded, 1);
      return;
    }
  }
  Pool pool(workers);
  tiny_tasks(pool, 1, workload == "memory" ? 100 : 100'000);  // starts the threads, and warms up
  if (workload == "one_producer") std::cout << tiny_tasks(pool, 1);
  if (workload == "four_producers") std::cout << tiny_tasks(pool, 4);
  if (workload == "tree") std::cout << Tree(pool, 19).nanoseconds_per_task();
  if (workload == "round_trip") std::cout << median_round_trip(pool, std::chrono::microseconds(0));
  if (workload == "round_trip_after_idle") std::cout << median_round_trip(pool, std::chrono::microseconds(500));
  if (workload == "five_microseconds") std::cout << percent_of_ideal(pool, workers);
  if (workload == "idle") std::cout << idle_cpu_milliseconds(pool);
  if (workload == "memory") std::cout << bytes_per_queued_task(pool, workers);
  if constexpr (requires { pool.fibonacci(1); }) {
    if (workload == "fork_and_join") nanoseconds_per_fork(pool, 24), std::cout << nanoseconds_per_fork(pool, 30);
  }
  measure_composition(workload, pool);
}

// For counts.py. Returns the number of operations, which is `size` unless that is a depth.
template <class Pool>
int perform(const std::string& workload, int workers, int size) {
  if constexpr (requires { Pool::with_caller_runs(workers, 1024); }) {
    if (workload == "caller_runs") {
      Pool bounded = Pool::with_caller_runs(workers, 1024);
      return tiny_tasks(bounded, 1, size), size;
    }
  }
  Pool pool(workers);
  tiny_tasks(pool, 1, 100);
  if (workload == "one_producer") return tiny_tasks(pool, 1, size), size;
  if (workload == "four_producers") return tiny_tasks(pool, 4, size), size;
  if (workload == "memory") return bytes_per_queued_task(pool, workers, size), size;
  if (workload == "tree") {
    Tree tree(pool, size);
    return tree.nanoseconds_per_task(), tree.tasks();
  }
  if (workload.starts_with("round_trip")) {
    const std::chrono::microseconds idle(workload == "round_trip" ? 0 : 500);
    for (int i = 0; i < size; ++i) std::this_thread::sleep_for(idle), pool.round_trip();
    return size;
  }
  if constexpr (requires { pool.fibonacci(1); }) {
    if (workload == "fork_and_join") return nanoseconds_per_fork(pool, size), forks_in_fibonacci(size);
  }
  return perform_composition(workload, pool, size), size;
}

template <class Pool>
int contender_main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) throw std::invalid_argument("usage: contender WORKLOAD WORKERS [SIZE]");
  if (argc == 3) measure<Pool>(argv[1], std::stoi(argv[2]));
  if (argc == 4) std::cout << perform<Pool>(argv[1], std::stoi(argv[2]), std::stoi(argv[3]));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// For a pool with no futures of its own.
template <class Pool>
int round_trip_by_promise(Pool& pool) {
  const auto promise = std::make_shared<std::promise<int>>();
  pool.post([promise] { promise->set_value(1); });
  return promise->get_future().get();
}

}  // namespace tpe::bench
