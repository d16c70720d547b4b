#include <cmath>
#include <limits>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

using std::chrono::nanoseconds;

TEST(report_every_refusal_and_every_failure_is_counted_with_no_option_on) {
  ThreadPoolExecutor pool({.core_pool_size = 1,
                           .queue = bounded_queue(1),
                           .rejection_policy = caller_runs_policy(),
                           .on_error = [](TaskId, const std::exception_ptr&) {}});
  pool.submit(fail).wait();
  CHECK_EQUAL(pool.metrics().failed_count, 1);
  pool.execute(fail);
  pool.await_idle();
  pool.submit([&] {
        pool.execute(nothing);
        pool.submit(fail);  // on its caller, and so not the pool's failure
        CHECK(!pool.try_execute(nothing) && !pool.try_submit(nothing));
      })
      .get();
  const Metrics metrics = pool.metrics();
  CHECK(metrics.failed_count == 2 && metrics.refused_count == 3 && pool.stats().rejected_count == 1);
  CHECK(metrics.wait_time.count() == 0 && metrics.run_time.quantile(0.5) == 0ns);
}

TEST(report_timings_tell_waiting_from_running) {
  ThreadPoolExecutor pool(server_pool(1, 1));
  const auto start = std::chrono::steady_clock::now();
  const Occupy busy(pool);
  pool.execute(nothing);
  const auto queued = std::chrono::steady_clock::now();
  eventually([queued] { return std::chrono::steady_clock::now() > queued + 2ms; });
  busy.release();
  pool.await_idle();
  const nanoseconds whole = std::chrono::steady_clock::now() - start;
  for (const Histogram& times : {pool.metrics().wait_time, pool.metrics().run_time}) {
    CHECK(times.count() == 2 && times.sum() > 1900us && times.sum() <= whole && times.quantile(1) > 1700us);
  }
}

TEST(a_quantile_is_within_an_eighth_at_every_scale) {
  for (double length = 1; length < 9e18; length = std::ceil(length * 1.07)) {
    Histogram histogram;
    histogram.record(nanoseconds(static_cast<std::int64_t>(length)));
    CHECK(std::abs(static_cast<double>(histogram.quantile(0.5).count()) - length) <= length / 8);
  }
  Histogram histogram;
  for (int i = 1; i <= 1024; ++i) histogram.record(nanoseconds(i));
  CHECK(histogram.quantile(0) == 1ns && histogram.count_up_to(512ns) == 512 && histogram.sum() == 524'800ns);
  CHECK(histogram.quantile(0.9) > 800ns && histogram.quantile(0.9) < 1024ns);
  histogram.record(nanoseconds::max());
  CHECK(histogram.count() == 1025 && histogram.sum() == nanoseconds::max());
  for (const double bad : {-0.1, 1.1, std::numeric_limits<double>::quiet_NaN()}) {
    CHECK_THROWS(std::invalid_argument, histogram.quantile(bad));
  }
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST(a_prometheus_page_keeps_a_name_as_text_and_ignores_the_streams_flags) {
  ThreadPoolExecutor pool(server_pool(16, unlimited));
  pool.execute(nothing);
  pool.await_idle();
  std::ostringstream page;
  write_prometheus(page << std::hex, pool, "a\"b\\c\nпул😀\xff\xed\xa0\x80");
  const std::string label = R"({pool="a\"b\\c\nпул😀)"
                            "\uFFFD\uFFFD\uFFFD\uFFFD\"";
  CHECK_CONTAINS(page.str(), "\ntpe_maximum_threads" + label + "} 16\n");
  CHECK_CONTAINS(page.str(), "\ntpe_queue_capacity" + label + "} +Inf\n");
  CHECK_CONTAINS(page.str(), "\ntpe_task_run_seconds_bucket" + label + ",le=\"+Inf\"} 1\n");
}

TEST(several_pools_share_a_page_with_each_header_once) {
  const ThreadPoolExecutor pool;
  std::ostringstream page;
  write_prometheus(page, {{pool, "a"}, {pool, "b"}});
  CHECK_CONTAINS(page.str(), "# TYPE tpe_threads gauge\ntpe_threads{pool=\"a\"} 0\ntpe_threads{pool=\"b\"} 0\n");
  for (int round = 0; round < 2; ++round) {
    page.str("");
    write_prometheus(page, pool, "a");
    write_prometheus(page, pool, "b");
    CHECK(occurrences(page.str(), "# TYPE tpe_threads ") == 1 && occurrences(page.str(), "\ntpe_threads{") == 2);
  }
  CHECK_THROWS(std::invalid_argument, write_prometheus(page, {{pool, "a"}, {pool, "a"}}));
}

TEST(each_scrape_gets_its_headers_once_on_a_stream_that_is_used_again) {
  struct Unseekable : std::streambuf {
    int overflow(int character) override { return text += static_cast<char>(character), character; }
    std::string text;
  };
  const ThreadPoolExecutor pool;
  Unseekable pipe;
  std::ostream socket(&pipe);
  std::ostringstream reused;
  for (int scrape = 0; scrape < 2; ++scrape) {
    pipe.text.clear();
    reused.str("");
    for (std::ostream* out : {&socket, static_cast<std::ostream*>(&reused)}) {
      write_prometheus(*out << "app_up 1\n", {{pool, "a"}, {pool, "b"}});
      write_prometheus(*out, pool, "c");
      write_prometheus(*out, {{pool, "d"}});
    }
    CHECK(occurrences(pipe.text, "# TYPE tpe_threads ") == 1 && occurrences(reused.str(), "# TYPE tpe_threads ") == 1);
  }
  std::ostringstream copy;
  copy.copyfmt(reused);
  write_prometheus(copy, pool, "e");
  CHECK(occurrences(copy.str(), "# TYPE tpe_threads ") == 1);
}

}  // namespace
}  // namespace tpe::testing
