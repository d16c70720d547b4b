#include <atomic>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

// One worker, busy, and a queue of one, holding "old".
struct Saturated {
  explicit Saturated(RejectionPolicy policy) : pool(one_worker(bounded_queue(1), std::move(policy))) {
    pool.execute(log.task("old"));
  }

  std::string finish() {
    busy.release();
    pool.close();
    return log.text();
  }

  Log log;
  ThreadPoolExecutor pool;
  Occupy busy{pool};
};

TEST(each_policy_when_saturated) {
  const auto outcome = [](RejectionPolicy policy) {
    Saturated s(std::move(policy));
    s.pool.execute(s.log.task("new"));
    CHECK_EQUAL(s.pool.stats().rejected_count, 1);
    return s.finish();
  };
  CHECK_EQUAL(outcome(caller_runs_policy()), "new old");
  CHECK_EQUAL(outcome(discard_policy()), "old");
  CHECK_EQUAL(outcome(discard_oldest_policy()), "new");
  for (const RejectionPolicy& policy : {abort_policy(), block_policy(0s), block_policy(1ms)}) {
    CHECK_EQUAL(reason_for_rejecting([&] { outcome(policy); }), RejectReason::saturated);
  }
}

TEST(each_policy_after_shutdown) {
  const auto outcome = [](RejectionPolicy policy) {
    Saturated s(std::move(policy));
    s.pool.shutdown();
    s.pool.execute(s.log.task("new"));
    return s.finish();
  };
  for (const RejectionPolicy& policy : {caller_runs_policy(), discard_policy(), discard_oldest_policy()}) {
    CHECK_EQUAL(outcome(policy), "old");
  }
  for (const RejectionPolicy& policy : {abort_policy(), block_policy()}) {
    CHECK_EQUAL(reason_for_rejecting([&] { outcome(policy); }), RejectReason::shut_down);
  }
}

TEST(discard_oldest_and_block_throw_at_once_when_there_is_no_thread) {
  for (const RejectionPolicy& policy : {discard_oldest_policy(), block_policy()}) {
    ThreadPoolExecutor pool({.thread_factory = no_thread, .rejection_policy = policy});
    CHECK_EQUAL(reason_for_rejecting([&] { pool.execute(nothing); }), RejectReason::no_thread);
  }
}

TEST(block_waits_for_room_for_a_larger_maximum_or_for_shutdown) {
  const auto outcome = [](const std::function<void(Saturated&)>& unblock) {
    Saturated s(block_policy());
    std::jthread caller([&] {
      try {
        s.pool.execute(nothing);
        s.log.add("accepted");
      } catch (const RejectedExecution& rejected) {
        s.log.add(printed(rejected.reason()));
      }
    });
    settle();
    const std::string while_blocked = s.log.text();
    unblock(s);
    caller.join();
    CHECK_EQUAL(while_blocked, "");
    return s.finish();
  };
  CHECK_CONTAINS(outcome([](Saturated& s) { s.busy.release(); }), "accepted");
  CHECK_CONTAINS(outcome([](Saturated& s) { s.pool.resize(1, 2); }), "accepted");
  CHECK_CONTAINS(outcome([](Saturated& s) { s.pool.shutdown(); }), "shut_down");
}

TEST(discard_oldest_drops_the_task_that_would_run_next) {
  Log log;
  ThreadPoolExecutor pool(one_worker(prioritized_queue(2), discard_oldest_policy()));
  const Occupy busy(pool);
  pool.execute(log.task("low"));
  pool.execute(log.task("urgent"), {9});
  pool.execute(log.task("new"));
  busy.release();
  pool.close();
  CHECK_EQUAL(log.text(), "low new");
}

TEST(deviation_2_discard_oldest_on_a_synchronous_queue_drops_the_new_task) {
  ThreadPoolExecutor pool(one_worker(synchronous_queue(), discard_oldest_policy()));
  const Occupy busy(pool);
  CHECK(pool.submit(nothing).is_cancelled());
}

TEST(deviation_2_a_policy_may_take_the_last_task_during_a_shutdown) {
  Saturated s(abort_policy());
  s.pool.set_rejection_policy([&s](Task task, Rejection& rejection) {
    s.pool.shutdown();
    discard_oldest_policy()(std::move(task), rejection);
    s.log.add(printed(rejection.reason()));
  });
  s.pool.execute(s.log.task("new"));
  CHECK_EQUAL(s.finish(), "shut_down");
}

TEST(report_workers_go_on_while_the_caller_runs) {
  Saturated s(caller_runs_policy());
  s.pool.execute([&s] {
    s.busy.release();
    s.pool.await_idle();
    s.log.add("caller");
  });
  CHECK_EQUAL(s.finish(), "old caller");
}

TEST(a_rejection_outlives_its_pool) {
  std::unique_ptr<ThreadPoolExecutor> pool;
  std::string seen;
  pool = std::make_unique<ThreadPoolExecutor>(one_worker(unbounded_queue(), [&](Task task, Rejection& rejection) {
    pool.reset();
    const bool accepted = rejection.try_execute(std::move(task), forever);
    seen = printed(rejection.stats().run_state) + (accepted || rejection.take_next() || rejection.cause() ? "?" : "");
  }));
  pool->shutdown();
  pool->execute(nothing);
  CHECK_EQUAL(seen, "terminated");
}

}  // namespace
}  // namespace tpe::testing
