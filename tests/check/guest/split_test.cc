#include <cstdlib>

#include "tests/support/cppunit.h"
#include "tpe/check.h"

namespace {

TEST(bazels_shards_split_the_search_and_not_the_cases) {
  CHECK_CONTAINS(tpe::check::explore([] {}).explanation, " of 0 to 1. Together the shards cover");
  CHECK(std::getenv("GTEST_TOTAL_SHARDS") == nullptr);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace
