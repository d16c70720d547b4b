// Other people's code, as Debian installs it. .ci/compilers installs it and builds this.
#include <absl/synchronization/mutex.h>
#include <readerwriterqueue/readerwriterqueue.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/lockfree/queue.hpp>
#include <thread>

#include "tests/check/toolchain/verdicts.h"

namespace {

using namespace tpe::check;
using namespace tpe::testing;

TEST(a_queue_that_races_by_design_is_blamed_and_can_be_suppressed) {
  const auto body = [] {
    boost::lockfree::queue<int> queue(2);
    const auto push_and_pop = [&] {
      int item = 0;
      expect(queue.push(1) && queue.pop(item) && item == 1);
    };
    const std::jthread other(push_and_pop);
    push_and_pop();
  };
  const Report report = explore(body);
  check_failure(report, Failure::data_race, " in boost::lockfree::queue::");
  CHECK_CONTAINS(report.explanation, ".hpp:");
  check_passed(explore(body, {.suppressions = "race:boost::lockfree"}), "race:boost::lockfree");
}

TEST(a_queue_with_annotations_links_and_passes) {
  const Report report = explore([] {
    moodycamel::ReaderWriterQueue<int> queue(4);
    const std::jthread producer([&] { queue.enqueue(1); });
    if (int item = 0; queue.try_dequeue(item)) reach("taken");
  });
  check_passed(report);
  CHECK(report.reached("taken") > 0);
}

TEST(a_prebuilt_mutex_links_and_is_refused_by_name) {
  check_failure(explore([] { const absl::Mutex mutex; }), Failure::unsupported, "libabsl_synchronization");
}

TEST(a_reactor_waits_on_virtual_time) {
  check_passed(explore([] {
    boost::asio::io_context loop;
    boost::asio::steady_timer timer(loop, std::chrono::hours(1));
    int fired = 0;
    timer.async_wait([&](const boost::system::error_code& /*error*/) { ++fired; });
    loop.run();
    expect(fired == 1);
  }));
}

TEST(the_threads_of_a_library_work_in_that_library) {
  const Report report = explore([] {
    int count = 0;
    boost::asio::thread_pool pool(1);
    boost::asio::post(pool, [&] { ++count; });
    ++count;
    pool.join();
  });
  check_failure(report, Failure::data_race, "works in boost/asio");
}

}  // namespace
