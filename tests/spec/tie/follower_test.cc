// Each way in which a run can leave the proof.
#include "tests/spec/tie/follower.h"

#include <initializer_list>

#include "tests/support/cppunit.h"

namespace tpe::tie {
namespace {

using enum Access;

// Empty if the sightings are a run of the system.
std::string complaint(const std::vector<Sighting>& sightings, const System& system = pool_system()) {
  Follower follower(system);
  follower.begin_run();
  for (const Sighting& sighting : sightings) follower.see(sighting);
  return follower.is_lost() ? follower.explain() : "";
}

// The shutdown of a pool that has no worker, up to its call of try_terminate, and then `rest`.
std::vector<Sighting> shutdown_then(std::initializer_list<Access> rest) {
  std::vector<Sighting> sightings{{begin_call}, {call_shutdown}, {read_ctl}, {Access::swap}};
  for (const Access access : rest) sightings.push_back({access});
  return sightings;
}

TEST(a_run_may_make_more_reads_than_the_proof) {
  const auto run = shutdown_then(
      {read_ctl, look_at_queue, read_ctl, look_at_queue, Access::swap, store_ctl, end_call, come_to_rest});
  CHECK_EQUAL(complaint(run), "");
}

TEST(a_run_may_not_skip_a_read) {
  CHECK_CONTAINS(complaint(shutdown_then({read_ctl, Access::swap})), "makes the access swap");
}

TEST(a_call_may_not_return_with_work_undone) {
  CHECK_CONTAINS(complaint(shutdown_then({end_call})), "returns from its call");
}

TEST(a_run_may_not_rest_with_work_undone) { CHECK_CONTAINS(complaint(shutdown_then({come_to_rest})), "comes to rest"); }

TEST(the_real_values_must_be_the_proofs) {
  CHECK_EQUAL(complaint({{read_ctl, 0, nobody, {0, 0, 0}}}), "");
  CHECK_CONTAINS(complaint({{read_ctl, 0, nobody, {0, 1, 0}}}), "count is 1");
}

TEST(a_check_may_give_up_beside_a_task_only_if_it_was_overtaken) {
  std::vector<Sighting> run{{create}, {begin_call}, {admit}, {enqueue}, {read_ctl}, {look_at_queue}, {end_call}};
  CHECK_CONTAINS(complaint(run, growth_system()), "returns from its call");
  run.insert(run.end() - 2, Sighting{admit, 1});
  CHECK_EQUAL(complaint(run, growth_system()), "");
}

TEST(the_invariant_is_evaluated_on_the_way) {
  System system = pool_system();
  system.invariant.push_back({"It stays RUNNING.", [](const Variables& v) { return v.front() == 0 ? 1 : 0; }});
  CHECK_CONTAINS(complaint(shutdown_then({}), system), "breaks the invariant: It stays RUNNING.");
}

}  // namespace
}  // namespace tpe::tie
