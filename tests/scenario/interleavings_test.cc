#include "src/scenario/interleavings.h"

#include "src/formats/json.h"
#include "tests/support/cppunit.h"

namespace tpe::testing {
namespace {

using namespace audit;

TEST(generated_interleavings_satisfy_the_model_and_reach_all_of_it) {
  Tally tally;
  const Interleavings result = check_interleavings(2, 10'000, tally);
  if (result.counterexample) {
    CPPUNIT_FAIL("to see the run: ./bazelw run //:audit -- --seed=2\n" + to_text(result.counterexample->scenario));
  }
  CHECK_EQUAL(result.checked, 10'000);
  CHECK(tally.untested_properties() == std::vector{model::Property::no_deadlock, model::Property::fates_are_allowed});
  // The simulator has no clock, so tests/check/server_test.cc covers expiry.
  CHECK(std::ranges::count(tally.events, 0) == 1 &&
        tally.events.at(static_cast<std::size_t>(model::Kind::expire)) == 0);
}

TEST(a_generated_program_survives_being_written_down_and_its_schedule_replays) {
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    const Scenario generated = generate_scenario(seed);
    sim::Pct pct = pct_for(generated, seed);
    const RunResult first = run_scenario(generated, pct, {});

    sim::Replay replay(first.schedule);
    const RunResult second = run_scenario(parse_scenario(to_line(to_json(generated))), replay, {.record = true});
    CHECK_EQUAL(second.outcome, first.outcome);
    CHECK(second.schedule == first.schedule);
  }
}

}  // namespace
}  // namespace tpe::testing
