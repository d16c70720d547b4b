#include "src/audit/interleavings.h"

#include "src/formats/json.h"
#include "tests/support/cppunit.h"

namespace tpe::audit {
namespace {

TEST(a_generated_program_survives_being_written_down_and_its_schedule_replays) {
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    const Scenario generated = generate_scenario(seed);
    engine::Pct pct(seed, expected_decisions(generated));
    const RunResult first = run_scenario(generated, pct, {});

    engine::Replay replay(first.schedule);
    const RunResult second = run_scenario(parse_scenario(to_line(to_json(generated))), replay, {.record = true});
    CHECK_EQUAL(second.outcome, first.outcome);
    CHECK(second.schedule == first.schedule);
  }
}

}  // namespace
}  // namespace tpe::audit
