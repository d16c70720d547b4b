// The small programs of check_speed.cc in Relacy's types, at the same bound.
#include <ctime>
#include <iostream>
#include <sstream>

// Last, since it redefines `new` and `delete`.
#include <relacy/relacy.hpp>

namespace {

struct AtomicCounter : rl::test_suite<AtomicCounter, 3> {
  void before() { count($) = 0; }
  void thread(unsigned /*me*/) { count($).fetch_add(1), count($).fetch_add(1); }
  void after() { RL_ASSERT(count($) == 6); }

  rl::atomic<int> count;
};

struct LockedCounter : rl::test_suite<LockedCounter, 3> {
  void before() { count($) = 0; }
  void thread(unsigned /*me*/) {
    mutex.lock($);
    count($) += 1;
    mutex.unlock($);
  }
  void after() { RL_ASSERT(count($) == 3); }

  rl::mutex mutex;
  rl::var<int> count;
};

struct TakingTurns : rl::test_suite<TakingTurns, 3> {
  void before() { turn($) = 0; }
  void thread(unsigned me) {
    mutex.lock($);
    while (turn($) != me) changed.wait(mutex, $);
    turn($) += 1;
    changed.notify_all($);
    mutex.unlock($);
  }
  void after() { RL_ASSERT(turn($) == 3U); }

  rl::mutex mutex;
  rl::condition_variable changed;
  rl::var<unsigned> turn;
};

template <class Program>
bool measure(const char* name) {
  const std::clock_t start = std::clock();
  const auto seconds = [start] { return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC; };
  double schedules = 0;
  double searches = 0;
  for (; seconds() < 1; ++searches) {
    std::ostringstream ignored;
    rl::test_params parameters;
    parameters.search_type = rl::sched_bound;
    parameters.context_bound = 2;
    parameters.output_stream = parameters.progress_stream = &ignored;
    if (!rl::simulate<Program>(parameters)) return false;
    schedules = static_cast<double>(parameters.stop_iteration);
  }
  const double each = seconds() / searches;
  std::cout << name << ": " << schedules << " schedules in " << each << " CPU seconds, "
            << static_cast<long>(schedules / each) << " a second\n";
  return true;
}

}  // namespace

int main() {
  const bool passed = measure<AtomicCounter>("atomic_counter") && measure<LockedCounter>("locked_counter") &&
                      measure<TakingTurns>("taking_turns");
  return passed ? 0 : 1;
}
