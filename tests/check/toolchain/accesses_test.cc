#include "tests/check/toolchain/accesses.h"

#include <cstring>
#include <thread>

#include "tests/check/toolchain/verdicts.h"

namespace tpe::testing {

Small make_small() { return {}; }
Pair make_pair() { return {}; }
Large make_large() { return {}; }
void take(Small /*small*/) {}
void take(Pair /*pair*/) {}
void take(Large /*large*/) {}
void keep(long /*result*/) {}

thread_local std::thread borrower;
void lend(void* local, std::size_t size) {
  borrower = std::thread([=] { std::memset(local, 0, size); });
}
void take_back() { borrower.join(); }

namespace {

#ifdef __clang__
constexpr HiddenBy this_compiler = HiddenBy::clang;
#else
constexpr HiddenBy this_compiler = HiddenBy::gcc;
#endif

// The thread runs when main joins it, so `first` is always first.
check::Report explore(Access first, Access second, bool is_ordered) {
  return check::explore([=] {
    Shared* const shared = new_shared();
    if (is_ordered) first(*shared);
    std::thread other([=] { second(*shared); });
    if (!is_ordered) first(*shared);
    other.join();
    delete_shared(shared);
  });
}

TEST(every_kind_of_access_is_seen_or_is_owned_up_to) {
  std::string missed;
  for (const Race& race : races()) {
    check_passed(explore(race.first, race.second, true));
    for (const check::Report& report :
         {explore(race.first, race.second, false), explore(race.second, race.first, false)}) {
      if (race.hidden_by == this_compiler && report.passed()) {
        CHECK_CONTAINS(report.explanation,
                       this_compiler == HiddenBy::gcc ? "g++ does not show" : "clang does not show");
      } else if (report.failure != check::Failure::data_race) {
        missed += std::string(race.name) + "; ";
      }
    }
  }
  CHECK_EQUAL(missed, "");
}

TEST(a_function_is_seen_to_write_its_own_locals) {
  check_race(check::explore([] { write_own_member(); }));
  check_race(check::explore([] { write_own_element(); }));
}

}  // namespace
}  // namespace tpe::testing
