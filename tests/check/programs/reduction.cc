// The reduction and the shards against the plain search: on seeded random programs, all three must see the same
// outcomes.
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <random>
#include <set>
#include <shared_mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/support/cppunit.h"
#include "tpe/check.h"

namespace {

using namespace std::chrono_literals;
using namespace tpe::check;

enum class Verb {
  load,
  store,
  add,
  exchange_if,
  lock,
  try_lock,
  hold,
  read_lock,
  write_lock,
  wait,
  notify,
  sleep,
  clock,
  choose,
  poll,
  count
};

struct Instruction {
  Verb verb;
  std::size_t place;
};
using Program = std::array<std::vector<Instruction>, 3>;

Program program_for(unsigned seed) {
  std::mt19937 random(seed);
  Program program;
  for (auto& thread : program) {
    for (int i = 0; i < 2; ++i)
      thread.push_back({static_cast<Verb>(random() % static_cast<unsigned>(Verb::count)), random() % 2});
  }
  return program;
}

class Machine {
 public:
  // Returns what the instruction saw.
  long perform(Instruction instruction, int me) {
    std::atomic<int>& atomic = atomics_.at(instruction.place);
    switch (instruction.verb) {
      case Verb::load: return atomic;
      case Verb::store: return atomic = me;
      case Verb::add: return atomic += me;
      case Verb::exchange_if: {
        int expected = 0;
        return atomic.compare_exchange_strong(expected, me) ? -1 : expected;
      }
      case Verb::lock: return std::lock_guard(mutex_), std::exchange(guarded_, me);
      case Verb::try_lock: {
        const std::unique_lock lock(mutex_, std::try_to_lock);
        return lock ? std::exchange(guarded_, me) : -1;
      }
      case Verb::hold: return std::lock_guard(mutex_), std::this_thread::sleep_for(1s), ++atomic;
      case Verb::read_lock: return std::shared_lock(shared_mutex_), long{shared_};
      case Verb::write_lock: return std::unique_lock(shared_mutex_), std::exchange(shared_, me);
      case Verb::wait: {
        std::unique_lock lock(mutex_);
        return changed_.wait_for(lock, me * 1s) == std::cv_status::timeout ? -1 : guarded_;
      }
      case Verb::notify: return changed_.notify_one(), 0;
      case Verb::sleep: return std::this_thread::sleep_for(1s), 0;
      case Verb::clock: return std::chrono::steady_clock::now().time_since_epoch() / 1s;
      case Verb::choose: return atomic = choose(2);
      default: break;
    }
    int rounds = 0;
    while (rounds < 5 && atomic == 0) ++rounds;
    return rounds;
  }

 private:
  std::array<std::atomic<int>, 2> atomics_{};
  std::mutex mutex_;
  std::condition_variable changed_;
  int guarded_ = 0;
  std::shared_mutex shared_mutex_;
  int shared_ = 0;
};

using Outcome = std::array<std::array<long, 2>, 3>;

Outcome run(const Program& program) {
  Machine machine;
  Outcome outcome{};
  const auto work = [&](std::size_t me) {
    for (std::size_t i = 0; i < 2; ++i)
      outcome.at(me).at(i) = machine.perform(program.at(me).at(i), static_cast<int>(me) + 1);
  };
  std::thread second(work, 1);
  std::thread third(work, 2);
  work(0);
  second.join();
  third.join();
  return outcome;
}

std::uint64_t collect(const Program& program, const Options& options, std::set<Outcome>& outcomes) {
  const Report report = explore([&] { outcomes.insert(run(program)); }, options);
  CPPUNIT_ASSERT_MESSAGE(report.explanation, report.passed());
  return report.schedules;
}

TEST(the_reduction_and_the_shards_lose_no_outcome) {
  constexpr int shards = 3;
  std::uint64_t plain_schedules = 0;
  std::uint64_t reduced_schedules = 0;
  std::uint64_t first_shards_schedules = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    const Program program = program_for(seed);
    Options options{.preemptions = 1 + static_cast<int>(seed % 2),
                    .time_limit = 10min,
                    .spurious_wakes = seed % 5 == 0 ? 1 : 0,
                    .early_timeouts = seed % 3 == 0 ? 1 : 0};
    std::set<Outcome> reduced;
    reduced_schedules += collect(program, options, reduced);

    std::set<Outcome> sharded;
    for (Options part = options; part.shard < shards; ++part.shard) {
      part.shards = shards;
      const std::uint64_t schedules = collect(program, part, sharded);
      if (part.shard == 0) first_shards_schedules += schedules;
    }

    std::set<Outcome> plain;
    options.reduce = false;
    plain_schedules += collect(program, options, plain);
    CPPUNIT_ASSERT_MESSAGE("seed " + std::to_string(seed), reduced == plain && sharded == plain);
  }
  CHECK(reduced_schedules < plain_schedules);
  CHECK(first_shards_schedules < reduced_schedules);
}

TEST(the_search_with_no_bound_loses_no_outcome) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Program program = program_for(seed);
    program.back().back().verb = Verb::clock;  // no step, since the plain search is long enough
    std::set<Outcome> whole;
    collect(program, {.preemptions = unbounded, .time_limit = 10min}, whole);
    std::set<Outcome> plain;
    collect(program, {.preemptions = unbounded, .time_limit = 10min, .reduce = false}, plain);
    CPPUNIT_ASSERT_MESSAGE("seed " + std::to_string(seed), whole == plain);
  }
}

}  // namespace
