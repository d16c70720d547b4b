// The checker against the axioms, outcome for outcome. LITMUS_PROGRAMS says how many random programs to try.
#include <array>
#include <cstdlib>
#include <random>
#include <string>
#include <thread>

#include "tests/check/weak/axioms.h"
#include "tests/support/cppunit.h"
#include "tpe/check.h"

namespace tpe::testing::axioms {
namespace {

using Verb = Instruction::Verb;
using enum std::memory_order;

int perform(const Instruction& instruction, std::atomic<int>& atomic) {
  int found = instruction.expected;
  switch (instruction.verb) {
    case Verb::load: return atomic.load(instruction.order);
    case Verb::store: return atomic.store(instruction.value, instruction.order), 0;
    case Verb::exchange: return atomic.exchange(instruction.value, instruction.order);
    case Verb::fence: return std::atomic_thread_fence(instruction.order), 0;
    case Verb::compare_exchange: break;
  }
  atomic.compare_exchange_strong(found, instruction.value, instruction.order, instruction.failure_order);
  return found;
}

// The main thread runs the last of them.
Outcome run_once(const Program& program) {
  struct alignas(8) Location : std::atomic<int> {};
  std::array<Location, locations> memory{};
  Outcome outcome;
  for (const auto& instructions : program) outcome.resize(outcome.size() + instructions.size());
  const auto work = [&memory](const std::vector<Instruction>& instructions, int* results) {
    for (const Instruction& next : instructions)
      *results++ = perform(next, memory.at(static_cast<std::size_t>(next.location)));
  };
  std::array<std::thread, 3> threads;
  int* results = outcome.data();
  for (std::size_t i = 0; i + 1 < program.size(); results += program[i++].size())
    threads.at(i) = std::thread(work, std::cref(program[i]), results);
  work(program.back(), results);
  for (std::size_t i = 0; i + 1 < program.size(); ++i) threads.at(i).join();
  for (const Location& location : memory) outcome.push_back(location.load());
  return outcome;
}

std::set<Outcome> shown_outcomes(const Program& program, int stale_reads = check::unbounded) {
  std::set<Outcome> outcomes;
  const check::Report report = check::explore(
      [&] { outcomes.insert(run_once(program)); },
      {.preemptions = check::unbounded, .time_limit = std::chrono::minutes(10), .stale_reads = stale_reads});
  CPPUNIT_ASSERT_MESSAGE(report.explanation, report.passed());
  return outcomes;
}

constexpr int x = 0;
constexpr int y = 1;

Instruction load(int location, std::memory_order order) { return {Verb::load, location, order}; }
Instruction store(int location, int value, std::memory_order order) { return {Verb::store, location, order, value}; }
Instruction swap(int location, int value, std::memory_order order) { return {Verb::exchange, location, order, value}; }
Instruction fence(std::memory_order order) { return {Verb::fence, 0, order}; }

// Whether each shows its telling outcome is as the literature has it, which also tests the axioms.
void require_shape(const std::string& name, const Program& program, const Outcome& telling, bool is_allowed) {
  const std::set<Outcome> allowed = allowed_outcomes(program);
  CPPUNIT_ASSERT_EQUAL_MESSAGE(name, is_allowed, allowed.contains(telling));
  CPPUNIT_ASSERT_MESSAGE(name, shown_outcomes(program) == allowed);
}

TEST(the_classic_shapes_have_their_known_outcomes) {
  for (const auto& [put, get] : {std::pair(relaxed, relaxed), {release, acquire}, {seq_cst, seq_cst}}) {
    const bool is_relaxed = put == relaxed;
    const bool is_weak = put != seq_cst;
    require_shape("MP", {{store(x, 1, put), store(y, 1, put)}, {load(y, get), load(x, get)}}, {0, 0, 1, 0, 1, 1},
                  is_relaxed);
    require_shape("SB", {{store(x, 1, put), load(y, get)}, {store(y, 1, put), load(x, get)}}, {0, 0, 0, 0, 1, 1},
                  is_weak);
    require_shape("LB", {{load(x, get), store(y, 1, put)}, {load(y, get), store(x, 1, put)}}, {1, 0, 1, 0, 1, 1},
                  false);
    require_shape("2+2W", {{store(x, 1, put), store(y, 2, put)}, {store(y, 1, put), store(x, 2, put)}},
                  {0, 0, 0, 0, 1, 1}, is_weak);
    require_shape("R", {{store(x, 1, put), store(y, 1, put)}, {store(y, 2, put), load(x, get)}}, {0, 0, 0, 0, 1, 2},
                  is_weak);
    require_shape("S", {{store(x, 2, put), store(y, 1, put)}, {load(y, get), store(x, 1, put)}}, {0, 0, 1, 0, 2, 1},
                  is_relaxed);
    require_shape("CoRR", {{store(x, 1, put)}, {load(x, get), load(x, get)}}, {0, 1, 0, 1, 0}, false);
    require_shape("WRC", {{store(x, 1, put)}, {load(x, get), store(y, 1, put)}, {load(y, get), load(x, get)}},
                  {0, 1, 0, 1, 0, 1, 1}, is_relaxed);
    require_shape("IRIW",
                  {{store(x, 1, put)}, {store(y, 1, put)}, {load(x, get), load(y, get)}, {load(y, get), load(x, get)}},
                  {0, 0, 1, 0, 1, 0, 1, 1}, is_weak);
  }
}

TEST(so_have_those_with_fences_and_mixed_orders) {
  for (const std::memory_order order : {acq_rel, seq_cst}) {
    const Instruction between = fence(order);
    require_shape(
        "MP+fences",
        {{store(x, 1, relaxed), between, store(y, 1, relaxed)}, {load(y, relaxed), between, load(x, relaxed)}},
        {0, 0, 0, 1, 0, 0, 1, 1}, false);
    require_shape(
        "SB+fences",
        {{store(x, 1, relaxed), between, load(y, relaxed)}, {store(y, 1, relaxed), between, load(x, relaxed)}},
        {0, 0, 0, 0, 0, 0, 1, 1}, order == acq_rel);
    require_shape("IRIW+fences",
                  {{store(x, 1, relaxed)},
                   {store(y, 1, relaxed)},
                   {load(x, relaxed), between, load(y, relaxed)},
                   {load(y, relaxed), between, load(x, relaxed)}},
                  {0, 0, 1, 0, 0, 1, 0, 0, 1, 1}, order == acq_rel);
  }
  require_shape(
      "an update continues a release sequence",
      {{store(x, 1, relaxed), store(y, 1, release)}, {swap(y, 2, relaxed)}, {load(y, acquire), load(x, relaxed)}},
      {0, 0, 1, 2, 0, 1, 2}, false);
  require_shape(
      "a store of the same thread does not",
      {{store(x, 1, relaxed), store(y, 1, release), store(y, 2, relaxed)}, {load(y, acquire), load(x, relaxed)}},
      {0, 0, 0, 2, 0, 1, 2}, true);
  require_shape("Z6.U",
                {{store(x, 1, seq_cst), store(y, 1, release)},
                 {swap(y, 2, seq_cst), load(y, relaxed)},
                 {store(y, 3, seq_cst), load(x, seq_cst)}},
                {0, 0, 1, 3, 0, 0, 1, 3}, true);
}

// Two to four threads, with five to eight instructions in all. A thread's accesses mostly go to different places.
Program random_program(unsigned seed) {
  std::mt19937 random(seed);
  const auto any_of = [&random](const auto& list) { return list.at(random() % list.size()); };
  Program program(2 + (random() % 3));
  const std::size_t length = 5 + (random() % (program.size() == 4 ? 3 : 4));
  int value = 0;
  for (std::size_t i = 0; i < length; ++i) {
    std::vector<Instruction>& thread = program[i % program.size()];
    using enum Verb;
    Instruction next{any_of(std::array{load, load, load, store, store, store, exchange, compare_exchange}),
                     static_cast<int>((i % program.size() + thread.size() + (random() % 5 == 0 ? 1 : 0)) % locations)};
    next.order = next.verb == load    ? any_of(std::array{relaxed, acquire, seq_cst})
                 : next.verb == store ? any_of(std::array{relaxed, release, seq_cst})
                                      : any_of(std::array{relaxed, acquire, release, acq_rel, seq_cst});
    if (next.verb != load) next.value = ++value;
    next.expected = static_cast<int>(random() % 3);
    if (next.order == seq_cst) next.failure_order = any_of(std::array{relaxed, acquire, seq_cst});
    thread.push_back(next);
  }
  for (std::vector<Instruction>& thread : program) {
    if (thread.size() > 1 && random() % 2 == 0)
      thread.insert(thread.begin() + 1,
                    axioms::fence(any_of(std::array{acquire, release, acq_rel, seq_cst, seq_cst, seq_cst})));
  }
  return program;
}

TEST(random_programs_show_exactly_what_the_axioms_allow) {
  const char* const wanted = std::getenv("LITMUS_PROGRAMS");  // NOLINT(concurrency-mt-unsafe)
  const unsigned programs = wanted == nullptr ? 100 : std::stoul(wanted);
  unsigned weak_programs = 0;
  for (unsigned seed = 0; seed < programs; ++seed) {
    const Program program = random_program(seed);
    const std::set<Outcome> allowed = allowed_outcomes(program);
    CPPUNIT_ASSERT_MESSAGE("seed " + std::to_string(seed), shown_outcomes(program) == allowed);
    if (shown_outcomes(program, 0) != allowed) ++weak_programs;
  }
  CPPUNIT_ASSERT_GREATER(programs / 4, weak_programs);
}

}  // namespace
}  // namespace tpe::testing::axioms
