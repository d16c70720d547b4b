#include <taskflow/taskflow.hpp>
// It needs the header above first.
#include <taskflow/algorithm/for_each.hpp>

#include "tests/bench/workloads.h"

namespace {

struct TaskflowPool {
  explicit TaskflowPool(int workers) : executor(static_cast<std::size_t>(workers)) {}
  static std::string version() { return tf::version(); }

  // From a task, this goes into that worker's own deque.
  template <class F>
  void post(F task) {
    executor.silent_async(std::move(task));
  }

  int round_trip() {
    return executor.async([] { return 1; }).get();
  }

  int fibonacci(int n) {
    if (n < 2) return n;
    int second = 0;
    tf::TaskGroup forked = executor.task_group();
    forked.silent_async([this, &second, n] { second = fibonacci(n - 2); });
    const int first = fibonacci(n - 1);
    forked.corun();
    return first + second;
  }

  template <class Body>
  void for_each(int count, Body body) {
    tf::Taskflow flow;
    flow.for_each_index(0, count, 1, body);
    executor.run(flow).wait();
  }

  tf::Executor executor;
};

}  // namespace

int main(int argc, char** argv) { return tpe::bench::contender_main<TaskflowPool>(argc, argv); }
