// The searcher on small programs whose outcomes are known, with and without its reduction.
#include "src/engine/search.h"

#include <cstdlib>
#include <functional>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>

#include "src/engine/explore.h"
#include "src/engine/strategies.h"
#include "tests/support/cppunit.h"
#include "tpe/detail/platform/platform.h"

namespace tpe::engine {
namespace {

using detail::Atomic;
using Outcomes = std::set<std::string>;

struct Shared {
  Atomic<int> x{0};
  Atomic<int> y{0};
  detail::Mutex a;
  detail::Mutex b;
  detail::Parker parker;
  int plain = 0;
};

// Each thread returns what it saw. The outcome is those, or ? for one that never ends, then x.
struct Program {
  std::vector<std::function<int(Shared&)>> threads;
  Faults faults{};
};

std::string run(const Program& program, Strategy& strategy) {
  Observer nobody;
  Simulation simulation(nobody);
  Shared shared;
  std::vector<std::string> seen(program.threads.size(), "?");
  for (std::size_t i = 0; i < seen.size(); ++i) {
    simulation.spawn([&, i] { seen[i] = std::to_string(program.threads[i](shared)); });
  }
  simulation.run(&strategy, Until::final_rest, program.faults);
  std::string outcome;
  for (const std::string& value : seen) outcome += value + " ";
  return simulation.is_halted() ? "halted" : outcome + "x=" + std::to_string(shared.x.load());
}

struct Searched {
  Outcomes outcomes;
  int schedules = 0;
};

Searched search(const Program& program, int bound, Search::Reduction reduction) {
  Searched result;
  Search strategy(bound, reduction);
  Meter meter({});
  explore(strategy, meter, [&](Strategy& chooser) { return result.outcomes.insert(run(program, chooser)), true; });
  result.schedules = static_cast<int>(meter.runs());
  return result;
}

Outcomes outcomes(const Program& program, int bound) {
  const Searched reduced = search(program, bound, Search::Reduction::on);
  CHECK(reduced.outcomes == search(program, bound, Search::Reduction::off).outcomes);
  return reduced.outcomes;
}

int racy_increment(Shared& s) {
  s.x.store(s.x.load() + 1);
  return 0;
}

TEST(a_lost_update_needs_exactly_one_preemption) {
  const Program program{{racy_increment, racy_increment}};
  CHECK(outcomes(program, 0) == Outcomes{"0 0 x=2"});
  CHECK(outcomes(program, 1) == Outcomes{"0 0 x=1", "0 0 x=2"});
}

TEST(without_the_reduction_it_makes_every_interleaving_once) {
  const auto three_stores = [](Shared& s) {
    for (int i = 0; i < 3; ++i) s.x.store(i);
    return 0;
  };
  CHECK_EQUAL(search({{three_stores, three_stores}}, 99, Search::Reduction::off).schedules, 20);  // 6 choose 3
  CHECK_EQUAL(search({{three_stores, three_stores, three_stores}}, 99, Search::Reduction::off).schedules, 1680);
  CHECK_EQUAL(search({{three_stores, three_stores, three_stores}}, 0, Search::Reduction::off).schedules, 6);
}

TEST(the_reduction_merges_independent_accesses) {
  const auto reads = [](Shared& s) { return s.x.load() + s.x.load() + s.x.load(); };
  CHECK(search({{reads, reads, reads}}, 99, Search::Reduction::on).schedules < 1680 / 5);
}

TEST(two_searches_that_cooperate_share_the_work_and_miss_nothing) {
  const auto append = [](int digit) {
    return [digit](Shared& s) { return racy_increment(s), s.y.store((s.y.load() * 10) + digit), s.y.load(); };
  };
  const Program program{{append(1), append(2), append(3)}};
  const Searched alone = search(program, 2, Search::Reduction::on);

  const std::unique_ptr<void, decltype(&std::free)> memory(std::calloc(2, sizeof(FinishedStates)), std::free);
  auto* const finished = static_cast<FinishedStates*>(memory.get());
  Search first(2);
  Search second(2);
  first.cooperate(finished[0], finished[1]);
  second.cooperate(finished[1], finished[0]);
  second.begin_at_other_end();
  Searched together;
  for (bool second_has_more = true;
       ++together.schedules, together.outcomes.insert(run(program, first)), first.next_run();) {
    if (second_has_more) together.outcomes.insert(run(program, second));
    second_has_more = second_has_more && second.next_run();
  }
  CHECK(together.outcomes == alone.outcomes);
  CHECK(together.schedules < alone.schedules * 3 / 4);
}

TEST(memory_is_sequentially_consistent) {
  const Program store_buffering{
      {[](Shared& s) { return s.x.store(1), s.y.load(); }, [](Shared& s) { return s.y.store(1), s.x.load(); }}};
  CHECK(outcomes(store_buffering, 9) == Outcomes{"0 1 x=1", "1 0 x=1", "1 1 x=1"});
}

TEST(the_reduction_sees_plain_data_through_its_lock) {
  const auto append = [](int digit) {
    return [digit](Shared& s) {
      const detail::Lock lock(s.a);
      return s.plain = (s.plain * 10) + digit;
    };
  };
  CHECK_EQUAL(outcomes({{append(1), append(2), append(3)}}, 2).size(), 6);
}

TEST(a_lock_order_deadlock_is_found) {
  const auto lock_both = [](detail::Mutex& first, detail::Mutex& second) {
    const detail::Lock outer(first);
    const detail::Lock inner(second);
    return 0;
  };
  const Program program{
      {[&](Shared& s) { return lock_both(s.a, s.b); }, [&](Shared& s) { return lock_both(s.b, s.a); }}};
  CHECK(outcomes(program, 0) == Outcomes{"0 0 x=0"});
  CHECK(outcomes(program, 1) == Outcomes{"0 0 x=0", "? ? x=0"});
}

// The second thread blocks on the lock, which gives the third its turn for free.
TEST(a_thread_can_be_preempted_just_before_it_unlocks) {
  const auto holds = [](Shared& s) { return (detail::Lock(s.a), s.x.store(1)), s.x.store(3), 0; };
  const auto blocks = [](Shared& s) {
    const int seen = s.x.load();
    if (seen == 1) s.y.store(1);
    return (void)detail::Lock(s.a), s.y.store(0), seen;
  };
  const auto looks = [](Shared& s) { return s.y.load(); };
  CHECK(outcomes({{holds, blocks, looks}}, 1).contains("0 1 1 x=3"));
}

TEST(a_crash_ends_one_run_and_the_search_goes_on) {
  const auto writes = [](Shared& s) { return s.x.store(1), 0; };
  const auto aborts = [](Shared& s) { return s.x.load() == 0 ? 0 : (std::abort(), 1); };
  CHECK(outcomes({{writes, aborts}}, 1) == Outcomes{"0 0 x=1", "halted"});
}

TEST(time_outs_spurious_wakes_and_failed_spawns_are_choices) {
  const auto parks_for = [](Duration timeout) {
    return [timeout](Shared& s) {
      detail::Deadline deadline(timeout);
      s.parker.park(deadline);
      return deadline.has_passed() ? 9 : s.x.load();
    };
  };
  const auto wakes = [](Shared& s) { return s.x.store(1), s.parker.unpark(), 0; };
  CHECK(outcomes({{parks_for(forever), wakes}}, 2) == Outcomes{"1 0 x=1"});
  CHECK(outcomes({{parks_for(std::chrono::seconds(1)), wakes}}, 2) == Outcomes{"1 0 x=1", "9 0 x=1"});
  CHECK(outcomes({{parks_for(forever), wakes}, {.spurious_wakes = 1}}, 2) == Outcomes{"0 0 x=1", "1 0 x=1"});

  const auto spawns = [](Shared& s) {
    try {
      detail::platform::Thread::start([&s] { s.x.store(1); }, "", 0).join();
      return 0;
    } catch (const std::system_error&) {
      return 9;
    }
  };
  CHECK(outcomes({{spawns}}, 0) == Outcomes{"0 x=1"});
  CHECK(outcomes({{spawns}, {.spawn_failures = 1}}, 0) == Outcomes{"0 x=1", "9 x=0"});
}

TEST(each_thread_handles_its_own_exception) {
  const auto rethrows = [](int value) {
    return [value](Shared& s) {
      try {
        try {
          throw std::out_of_range(std::to_string(value));
        } catch (...) {
          (void)s.x.load(), (void)s.x.load();
          throw;
        }
      } catch (const std::out_of_range& caught) {
        return std::stoi(caught.what());
      }
    };
  };
  CHECK(outcomes({{rethrows(1), rethrows(2)}}, 3) == Outcomes{"1 2 x=0"});
}

TEST(a_spin_without_end_is_a_livelock) {
  const auto spins = [](Shared& s) {
    while (s.x.load() == 0) {
    }
    return 0;
  };
  CHECK(outcomes({{spins}}, 0) == Outcomes{"halted"});
}

// Random straight-line programs over every kind of access, at each bound.
TEST(the_reduction_loses_no_outcome) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto thread_from = [](unsigned code) {
    return [code](Shared& s) {
      int seen = 0;
      for (unsigned rest = code, i = 0; i < 3; rest /= 12, ++i) {
        Atomic<int>& target = rest % 2 == 0 ? s.x : s.y;
        detail::Deadline deadline(std::chrono::seconds(1));
        seen *= 7;
        switch (rest / 2 % 6) {
          case 0: seen += target.load(); break;
          case 1: target.store(seen + 1); break;
          case 2: seen += target.fetch_add(1); break;
          case 3: target.compare_exchange_strong(seen, 5); break;
          case 4: seen += (detail::Lock(s.a), s.plain += seen + 1); break;
          default: rest % 2 == 0 ? s.parker.unpark() : s.parker.park(deadline), seen += deadline.has_passed() ? 1 : 0;
        }
      }
      return seen;
    };
  };
  std::size_t total = 0;
  for (int i = 0; i < 150; ++i) {
    const Program program{{thread_from(random()), thread_from(random()), thread_from(random())}};
    for (int bound = 0; bound <= 3; ++bound) total += outcomes(program, bound).size();
  }
  CHECK(total > 2000);
}

TEST(pct_finds_the_lost_update_and_its_recording_replays) {
  const Program program{{racy_increment, racy_increment}};
  Outcomes found;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Pct pct(seed, 2, 4);
    Recorder recorder(pct);
    const std::string outcome = run(program, recorder);
    Replay replay(parse_schedule(to_text(recorder.schedule())));
    CHECK_EQUAL(run(program, replay), outcome);
    found.insert(outcome);
  }
  CHECK(found == Outcomes{"0 0 x=1", "0 0 x=2"});
  CHECK_THROWS(std::invalid_argument, parse_schedule("3;1"));
}

TEST(a_budget_cuts_a_search_off_and_a_sample_has_its_runs) {
  const auto goes_on = [](Strategy& strategy) { return run({{racy_increment, racy_increment}}, strategy), true; };
  Search whole(2);
  Meter two_runs({.runs = 2});
  CHECK(explore(whole, two_runs, goes_on) == Ending::cut_off);
  Sample sample(1, 7, 4);
  Meter unlimited({});
  CHECK(explore(sample, unlimited, goes_on) == Ending::finished);
  CHECK_EQUAL(unlimited.runs(), 7);
}

// Choice 3 can go only once choice 1 has, so one pass is not enough.
TEST(shrinking_goes_on_until_no_edit_helps) {
  Schedule failing{{1, 1}, {2, 1}, {3, 1}, {4, 1}};
  shrink([&] { return shorter_than(failing, 9); },
         [&](const Schedule& shorter) {
           const bool fails = shorter.contains(2) && (shorter.contains(3) || !shorter.contains(1));
           if (fails) failing = shorter;
           return fails;
         });
  CHECK_EQUAL(to_text(failing), "2:1");
}

}  // namespace
}  // namespace tpe::engine
