// Promises, continuations and gatherings on real threads. Their races are in tests/check/compose.
#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <stdexcept>
#include <vector>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

constexpr int long_chain = 100'000;

template <class T>
Future<T> ready(T value) {
  Promise<T> promise;
  promise.set_value(std::move(value));
  return promise.future();
}

TEST(a_promise_gives_one_future_and_takes_one_outcome) {
  Promise<std::unique_ptr<int>> promise;
  Future<std::unique_ptr<int>> future = promise.future();
  CHECK_THROWS(std::logic_error, promise.future());
  CHECK_THROWS(std::invalid_argument, promise.set_exception(nullptr));
  CHECK(!future.is_done() && promise.set_value(std::make_unique<int>(7)));
  CHECK_THROWS(std::logic_error, promise.set_value(nullptr));
  CHECK_EQUAL(*future.get_or_run(), 7);

  int target = 0;
  Promise<int&> reference;
  reference.set_value(target);
  CHECK(&reference.future().get() == &target);
}

TEST(a_promise_that_is_replaced_cancels_its_future_and_one_that_is_cancelled_takes_no_value) {
  Promise<int> promise;
  Future<int> future = promise.future();
  promise = Promise<int>();
  CHECK_THROWS(Cancelled, future.get());
  CHECK(promise.future().cancel(false) && promise.is_cancelled() && !promise.set_value(1));
}

TEST(a_continuation_runs_on_its_pool_with_the_value_and_unwraps_a_future) {
  ThreadPoolExecutor first(one_worker());
  ThreadPoolExecutor second(one_worker());
  Future<std::string> last =
      first.submit([] { return std::make_unique<int>(20); })
          .then(second, [&](std::unique_ptr<int> value) { return second.running_in_this_thread() ? *value + 1 : 0; })
          .then(first, [&](const std::stop_token&, int value) { return second.submit([value] { return value * 2; }); })
          .then(first, [](auto value) { return std::to_string(value); })
          .then(first, [](const std::string& text) -> const std::string& {
            return text;  // NOLINT(bugprone-return-const-ref-from-parameter): the future must copy it in time
          });
  CHECK_EQUAL(last.get(), "42");
}

TEST(a_failure_is_passed_on_as_the_same_exception) {
  ThreadPoolExecutor pool(one_worker());
  const std::exception_ptr failure = std::make_exception_ptr(std::domain_error("no"));
  Promise<int> promise;
  Future<void> last = promise.future().then(pool, [](int) { return ready(1); }).then(pool, [](int) {});
  promise.set_exception(failure);
  try {
    last.get();
    CPPUNIT_FAIL("it throws");
  } catch (const std::domain_error&) {
    CHECK(std::current_exception() == failure);
  }
}

TEST(misuse_is_refused_and_leaves_the_future_as_it_was) {
  ThreadPoolExecutor pool(one_worker());
  Future<int> future = ready(1);
  CHECK_THROWS(std::invalid_argument, std::move(future).then(pool, std::function<void(int)>()));
  CHECK_EQUAL(future.get(), 1);  // NOLINT(bugprone-use-after-move)
  CHECK_THROWS(std::logic_error, std::move(future).then(pool, [](int) {}));
  CHECK_THROWS(std::logic_error, ready(1).then(pool, [](int) { return Future<int>(); }).get());
  CHECK_THROWS(std::logic_error, Future<int>().on_done([](Future<int>) {}));
  CHECK_THROWS(std::logic_error, when_all(std::vector<Future<int>>(1)));
  CHECK_THROWS(std::invalid_argument, when_any(std::vector<Future<int>>()));
  CHECK(when_all(std::vector<Future<int>>()).get().empty());
}

TEST(cancelling_a_continuation_interrupts_the_task_beneath_it) {
  ThreadPoolExecutor pool(one_worker());
  const Latch started;
  bool was_interrupted = false;
  Future<void> last = pool.submit([&] {
                            started.open();
                            was_interrupted = is_interrupted_in([] { this_task::sleep_for(forever); });
                          })
                          .then(pool, nothing);
  started.wait();
  CHECK(last.cancel(true));
  CHECK_THROWS(Cancelled, last.get());
  CHECK(was_interrupted);
}

TEST(a_stage_settles_after_a_rejection_a_shutdown_now_a_removal_and_the_end_of_its_pool) {
  auto pool = std::make_unique<ThreadPoolExecutor>(one_worker(bounded_queue(1)));
  Promise<int> late;
  Future<void> orphan = late.future().then(*pool, [](int) {});
  {
    const Occupy busy(*pool);
    Future<void> removed = ready(1).then(*pool, [](int) {});
    CHECK(reason_for_rejecting([&] { ready(1).then(*pool, [](int) {}).get(); }) == RejectReason::saturated);
    CHECK(pool->remove(removed.id()) && removed.is_cancelled());
    Future<void> drained = ready(1).then(*pool, [](int) {});
    pool->shutdown_now();
    CHECK_THROWS(Cancelled, drained.get());
  }
  pool.reset();
  late.set_value(1);
  CHECK_THROWS(Cancelled, orphan.get());
}

TEST(an_error_that_nobody_collects_at_the_end_of_a_chain_is_reported_once) {
  Log errors;
  Options options = server_pool(1, 0);
  options.on_error = errors.on_error();
  ThreadPoolExecutor pool(std::move(options));
  pool.submit([] { return 1; }).then(pool, [](int) { throw std::runtime_error("lost"); }).then(pool, nothing);
  pool.drain();
  CHECK_EQUAL(errors.text(), "lost");
  CHECK_EQUAL(pool.metrics().failed_count, 1);
}

TEST(an_exception_from_a_callback_goes_to_on_error) {
  Log errors;
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = errors.on_error()});
  const Occupy busy(pool);
  pool.submit(nothing).on_done([](Future<void>) { throw std::runtime_error("in the callback"); });
  busy.release();
  pool.close();
  CHECK_EQUAL(errors.text(), "in the callback");
}

// Each way along the chain: values on workers and on the caller, a failure, a cancel, and a promise that is dropped.
TEST(a_long_chain_does_not_overflow_the_stack) {
  for (int way = 0; way < 5; ++way) {
    ThreadPoolExecutor pool(one_worker(synchronous_queue(), caller_runs_policy()));
    ThreadPoolExecutor free_pool(one_worker());
    const Occupy busy(pool);
    Promise<int> promise;
    Future<int> last = promise.future();
    for (int i = 0; i < long_chain; ++i)
      last = std::move(last).then(way == 0 ? free_pool : pool, [](int n) { return n + 1; });
    if (way <= 1) promise.set_value(0);
    if (way == 2) promise.set_exception(std::make_exception_ptr(Cancelled()));
    if (way == 3) last.cancel(false);
    if (way == 4) promise = Promise<int>();
    way <= 1 ? CHECK_EQUAL(last.get(), long_chain) : (void)message_of<Cancelled>([&] { last.get(); });
  }
}

TEST(a_callback_deep_in_a_chain_may_wait_for_what_it_has_set_off) {
  std::vector<Promise<void>> promises(100);
  int waits = 0;
  for (std::size_t i = 0; i + 1 < promises.size(); ++i) {
    promises[i].future().on_done([&, i](Future<void>) {
      Promise<int> cause;
      Promise<void> effect;
      cause.future().on_done([&](Future<int>) { effect.set_value(); });
      cause.set_value(1);
      effect.future().get();
      ++waits;
      promises[i + 1].set_value();
    });
  }
  promises[0].set_value();
  CHECK_EQUAL(waits, 99);
}

TEST(at_any_depth_reading_a_future_that_is_done_calls_no_other_callback) {
  ThreadPoolExecutor pool(one_worker());
  for (int depth = 0; depth < 20; ++depth) {
    std::vector<Promise<int>> promises(3);
    int total = 0;
    for (Promise<int>& promise : promises) {
      promise.future().on_done([&](Future<int> done) {
        const int before = total;
        total = before + done.get();
      });
    }
    Promise<void> first;
    Future<void> last = first.future();
    for (int i = 0; i < depth; ++i) last = std::move(last).then(pool, nothing);
    std::move(last).on_done([&](Future<void>) {
      for (Promise<int>& promise : promises) promise.set_value(1);
    });
    first = Promise<void>();
    CHECK_EQUAL(total, 3);
  }
}

TEST(when_any_hands_back_the_futures_one_by_one) {
  std::vector<Promise<int>> promises(3);
  std::vector<Future<int>> futures;
  futures.reserve(promises.size());
  for (Promise<int>& promise : promises) futures.push_back(promise.future());
  for (const std::size_t next : {2U, 0U, 1U}) {
    Future<WhenAny<int>> any = when_any(std::move(futures));
    CHECK(!any.is_done());
    promises[next].set_value(static_cast<int>(next));
    auto [index, all] = any.get();
    CHECK_EQUAL(all[index].get(), static_cast<int>(next));
    all.erase(all.begin() + static_cast<std::ptrdiff_t>(index));
    futures = std::move(all);
  }
}

TEST(a_chain_whose_every_link_waits_for_something_else_does_not_overflow_the_stack) {
  ThreadPoolExecutor pool(one_worker());
  Promise<void> never;
  const Future<void> not_done = never.future();
  for (const bool polls : {true, false}) {
    std::vector<Promise<void>> links(polls ? long_chain : long_chain / 4);
    std::size_t calls = 0;
    for (std::size_t i = 0; i + 1 < links.size(); ++i) {
      links[i].future().on_done([&, i](Future<void>) {
        links[i + 1].set_value();
        polls ? (void)not_done.wait_for(0s) : pool.submit(nothing).get();
        ++calls;
      });
    }
    links[0].set_value();
    CHECK_EQUAL(calls, links.size() - 1);
  }
}

TEST(and_one_whose_every_link_waits_for_the_rest_of_it_still_ends) {
  constexpr std::size_t length = 300;
  std::vector<Promise<void>> started(length);
  std::vector<Promise<void>> ended(length + 1);
  ended[length].set_value();
  for (std::size_t i = 0; i < length; ++i) {
    started[i].future().on_done([&, i](Future<void>) {
      if (i + 1 < length) started[i + 1].set_value();
      const Future<void> rest = ended[i + 1].future();
      i < length / 2 ? rest.wait() : eventually([&] { return rest.wait_for(0s); });
      ended[i].set_value();
    });
  }
  started[0].set_value();
  CHECK(ended[0].future().is_done());
}

// Rounds that each wait for the test. Each depth is a callable of another type, as if it were written out.
struct Rounds {
  template <int Depth>
  Future<int> nest() {
    return next_step().then(pool, [this, capture = counted()] {
      if constexpr (Depth == 0) {
        return pool.submit([this] { return alive; });
      } else {
        return nest<Depth - 1>();
      }
    });
  }

  Future<int> loop_and_then_nest(int left) {
    return next_step().then(pool, [this, left] { return left == 0 ? nest<2>() : loop_and_then_nest(left - 1); });
  }

  Future<void> next_step() { return steps.emplace_back().future(); }
  std::shared_ptr<void> counted() {
    return ++alive, on_destruction([this] { --alive; });
  }

  void advance(std::size_t until) {
    for (; taken < std::min(until, steps.size()); ++taken) steps[taken].set_value(), pool.await_idle();
  }

  int alive = 0;
  std::size_t taken = 0;
  std::deque<Promise<void>> steps;
  ThreadPoolExecutor pool{one_worker()};
};

TEST(continuations_that_are_nested_and_are_no_loop_all_keep_their_captures) {
  for (const std::size_t head_start : {0U, 6U}) {
    Rounds rounds;
    Future<int> inner = rounds.nest<12>();
    rounds.advance(head_start);
    Future<int> outer = ready(0).then(rounds.pool, [&](int) { return std::move(inner); });
    rounds.pool.await_idle();
    rounds.advance(100);
    CHECK(outer.get() == 13 && rounds.alive == 0);
  }
}

TEST(and_so_do_those_that_follow_a_loop) {
  Rounds rounds;
  Future<int> last = rounds.loop_and_then_nest(30);
  rounds.advance(100);
  CHECK(last.get() == 3 && rounds.alive == 0);
}

TEST(when_all_can_be_named_as_a_function) {
  ThreadPoolExecutor pool(one_worker());
  CHECK(ready(std::vector<Future<int>>()).then(pool, when_all<int>).get().empty());
}

}  // namespace
}  // namespace tpe::testing
