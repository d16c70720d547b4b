// The process's real address space. Sanitizers reserve terabytes of it, so these do not run under them.
#include <sys/resource.h>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

constexpr std::size_t stack_size = std::size_t{256} << 20;

TEST(thread_creation_fails_for_real_under_a_limit_and_the_pool_recovers) {
  Log log;
  ThreadPoolExecutor pool({.thread_factory = default_thread_factory({.stack_size = stack_size})});
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  const rlimit tight{(static_cast<rlim_t>(process_status("VmSize")) * 1024) + (stack_size / 2), usual.rlim_max};
  CHECK_EQUAL(setrlimit(RLIMIT_AS, &tight), 0);
  const std::string message = message_of<RejectedExecution>([&] { pool.execute(log.task("refused")); });
  setrlimit(RLIMIT_AS, &usual);
  CHECK_CONTAINS(message, "no_thread: no thread could be started (cannot start thread tpe-2");
  pool.execute(log.task("ran"));
  pool.close();
  CHECK_EQUAL(log.text(), "ran");
}

TEST(an_elastic_pool_joins_its_retired_threads_as_it_runs) {
  ThreadPoolExecutor pool(
      {.core_pool_size = 0, .keep_alive = 0s, .thread_factory = default_thread_factory({.stack_size = stack_size})});
  const std::int64_t kib_before = process_status("VmSize");
  for (int cycle = 0; cycle < 200; ++cycle) {
    pool.execute(nothing);
    settle();
  }
  const auto stacks_kept = static_cast<std::size_t>(process_status("VmSize") - kib_before) * 1024 / stack_size;
  CHECK(pool.stats().pool_size == 0 && process_status("Threads") == 1 && stacks_kept <= 2);
}

}  // namespace
}  // namespace tpe::testing
