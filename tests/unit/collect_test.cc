#include <stdexcept>

#include "tests/unit/helpers.h"
#include "tpe/coroutine.h"

namespace tpe::testing {
namespace {

template <class T, class... Futures>
std::vector<Future<T>> list_of(Future<T> first, Futures... others) {
  std::vector<Future<T>> futures;
  futures.push_back(std::move(first));
  (futures.push_back(std::move(others)), ...);
  return futures;
}

TEST(collect_gives_the_results_in_their_order) {
  ThreadPoolExecutor pool(fixed_pool(3));
  std::vector<Future<std::unique_ptr<int>>> futures;
  futures.reserve(200);
  for (int i = 0; i < 200; ++i) futures.push_back(pool.submit([i] { return std::make_unique<int>(i); }));
  const std::vector<std::unique_ptr<int>> results = collect(std::move(futures)).get_or_run();
  CHECK_EQUAL(results.size(), 200);
  for (std::size_t i = 0; i < results.size(); ++i) CHECK(std::cmp_equal(*results[i], i));
  collect(list_of(pool.submit(nothing), pool.submit(nothing))).get();
  CHECK(collect(std::vector<Future<bool>>()).get().empty());
  CHECK_THROWS(std::logic_error, collect(list_of(Future<int>())));
}

TEST(collect_fails_fast_once_the_rest_have_stopped_and_reports_their_failures) {
  Log errors;
  ThreadPoolExecutor pool({.core_pool_size = 2, .on_error = errors.on_error()});
  const Latch started;
  Future<void> slow = pool.submit([started] {
    started.open();
    if (is_interrupted_in([] { this_task::sleep_for(forever); })) throw std::range_error("later");
  });
  started.wait();
  Future<void> all =
      collect(list_of(std::move(slow).then(pool, nothing), pool.submit([] { throw std::domain_error(""); })));
  CHECK_THROWS(std::domain_error, all.get());
  CHECK_EQUAL(errors.text(), "later");
}

TEST(collect_finds_the_pool_of_failures_that_came_before_it) {
  Log errors;
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = errors.on_error()});
  std::vector<Future<void>> futures = list_of(pool.submit([] { throw std::domain_error(""); }), pool.submit(fail));
  pool.await_idle();
  CHECK_THROWS(std::domain_error, collect(std::move(futures)).get());
  CHECK_EQUAL(errors.text(), "failed");
}

TEST(a_cancel_of_collect_or_of_an_input_reaches_them_all) {
  for (const bool is_from_above : {false, true}) {
    Promise<int> first;
    Promise<int> second;
    Future<std::vector<int>> all = collect(list_of(first.future(), second.future()));
    if (is_from_above) all.cancel(false);
    if (!is_from_above) first = {};
    CHECK(all.is_done() && all.is_cancelled() && second.is_cancelled());
  }
}

}  // namespace
}  // namespace tpe::testing
