#include <stdexcept>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

TEST(many_threads_share_one_result) {
  ThreadPoolExecutor pool(fixed_pool(4));
  for (int round = 0; round < 50; ++round) {
    const SharedFuture<std::string> shared = pool.submit([] { return std::string(40, 'x'); }).share();
    std::vector<Future<const std::string*>> readers;
    readers.reserve(6);
    for (int i = 0; i < 6; ++i) {
      readers.push_back(
          pool.submit([shared] { return shared.future().get() == shared.get() ? &shared.get() : nullptr; }));
    }
    for (const std::string* place : collect(std::move(readers)).get()) CHECK(place == &shared.get());
  }
}

TEST(any_kind_of_result_can_be_shared) {
  ThreadPoolExecutor pool(one_worker());
  int number = 0;
  pool.submit(nothing).share().future().get();
  CHECK(&pool.submit([&]() -> int& { return number; }).share().future().get() == &number);
  CHECK_EQUAL(*pool.submit([] { return std::make_unique<int>(3); }).share().get(), 3);
  static_assert(std::is_same_v<decltype(SharedFuture<int>().get()), const int&>);
  CHECK_THROWS(std::logic_error, SharedFuture<int>().get());
  const Occupy busy(pool);
  CHECK_EQUAL(pool.submit([] { return 4; }).share().future().get_or_run(), 4);
}

TEST(cancelling_one_reader_leaves_the_work_and_the_others) {
  Promise<int> promise;
  const SharedFuture<int> shared = promise.future().share();
  Future<int> leaves = shared.future();
  Future<int> stays = shared.future();
  CHECK(leaves.cancel(true) && leaves.is_done() && !promise.is_cancelled() && !shared.wait_for(0s));
  promise.set_value(5);
  CHECK(stays.get() == 5 && shared.get() == 5);

  const SharedFuture<int> broken = Promise<int>().future().share();
  CHECK(broken.is_cancelled() && broken.future().is_cancelled());
  CHECK_THROWS(Cancelled, broken.get());
}

TEST(a_shared_failure_reaches_every_reader_and_is_reported_only_if_there_is_none) {
  Log errors;
  Options options = server_pool(1, 5);
  options.on_error = errors.on_error();
  ThreadPoolExecutor pool(std::move(options));
  {
    const SharedFuture<void> read = pool.submit([] { throw std::domain_error("read"); }).share();
    CHECK_THROWS(std::domain_error, read.get());
    CHECK_THROWS(std::domain_error, read.get());
    CHECK_THROWS(std::domain_error, read.future().get());
    pool.submit(fail).share().wait();
    pool.close();
  }
  CHECK_EQUAL(errors.text(), "failed");
}

}  // namespace
}  // namespace tpe::testing
