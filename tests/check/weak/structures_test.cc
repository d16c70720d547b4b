// Lock-free structures, each with its published memory orders, and then with one that matters made weaker.
#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "tests/support/cppunit.h"
#include "tpe/check.h"

namespace tpe::testing::structures {
namespace {

using check::expect;
using check::Failure;
using enum std::memory_order;

// A program asks for each order that matters by a number from 1, and one of them is weakened. 0 weakens none.
struct Orders {
  int weakened = 0;

  std::memory_order operator()(int number, std::memory_order published, std::memory_order weaker = relaxed) const {
    return number == weakened ? weaker : published;
  }
};

// One failure for each of those numbers.
void require_each_order_matters(void (*program)(Orders), const std::vector<Failure>& failures) {
  const check::Report published =
      check::explore([=] { program({}); }, {.preemptions = check::unbounded, .stale_reads = check::unbounded});
  CHECK_CONTAINS(published.explanation, "PASSED");
  CHECK_CONTAINS(published.explanation, "No bound on stale reads applied");
  Orders orders;
  for (const Failure failure : failures) {
    ++orders.weakened;
    const auto body = [=] { program(orders); };
    const check::Report report = check::explore(body);
    CPPUNIT_ASSERT_EQUAL_MESSAGE(std::to_string(orders.weakened) + ": " + report.explanation, failure, report.failure);
    CHECK_EQUAL(check::replay(body, report.schedule).failure, failure);
  }
}

// With the orders of Lê, Pop, Cohen and Zappa Nardelli, PPoPP 2013. It never has to grow.
class Deque {
 public:
  explicit Deque(Orders orders) : orders_(orders) {}

  void push(int item) {
    const int bottom = bottom_.load(relaxed);
    items_.at(bottom).store(item, relaxed);
    std::atomic_thread_fence(orders_(1, release));
    bottom_.store(bottom + 1, relaxed);
  }

  std::optional<int> take() {
    const int bottom = bottom_.load(relaxed) - 1;
    bottom_.store(bottom, relaxed);
    std::atomic_thread_fence(orders_(2, seq_cst, acq_rel));
    int top = top_.load(relaxed);
    if (top < bottom) return items_.at(bottom).load(relaxed);
    const bool has_won = top == bottom && top_.compare_exchange_strong(top, top + 1, seq_cst, relaxed);
    bottom_.store(bottom + 1, relaxed);
    return has_won ? std::optional(items_.at(bottom).load(relaxed)) : std::nullopt;
  }

  std::optional<int> steal() {
    int top = top_.load(acquire);
    std::atomic_thread_fence(orders_(3, seq_cst, acq_rel));
    if (top >= bottom_.load(orders_(4, acquire))) return std::nullopt;
    const int item = items_.at(top).load(relaxed);
    return top_.compare_exchange_strong(top, top + 1, seq_cst, relaxed) ? std::optional(item) : std::nullopt;
  }

 private:
  Orders orders_;
  std::atomic<int> top_ = 0;
  std::atomic<int> bottom_ = 0;
  std::array<std::atomic<int>, 2> items_{};
};

void chase_lev(Orders orders) {
  Deque deque(orders);
  int stolen = 0;
  std::jthread thief([&] { stolen = deque.steal().value_or(0), stolen += deque.steal().value_or(0); });
  deque.push(1);
  deque.push(10);
  int taken = deque.take().value_or(0);
  thief.join();
  while (const std::optional<int> item = deque.take()) taken += *item;
  expect(stolen + taken == 11, "each item is taken once");
}

TEST(a_work_stealing_deque) { require_each_order_matters(chase_lev, std::vector(4, Failure::expectation)); }

// As in Boehm, "Can seqlocks get along with programming language memory models?", 2012.
void seqlock(Orders orders) {
  std::atomic<int> sequence = 0;
  std::array<std::atomic<int>, 2> data{};
  const std::jthread writer([&] {
    sequence.store(1, relaxed);
    std::atomic_thread_fence(orders(1, release));
    for (std::atomic<int>& word : data) word.store(7, relaxed);
    sequence.store(2, orders(2, release));
  });
  const int before = sequence.load(orders(3, acquire));
  const std::array copy{data[0].load(relaxed), data[1].load(relaxed)};
  std::atomic_thread_fence(orders(4, acquire));
  if (before % 2 == 0 && sequence.load(relaxed) == before) expect(copy[0] == copy[1], "a copy is whole");
}

TEST(a_seqlock) { require_each_order_matters(seqlock, std::vector(4, Failure::expectation)); }

void ring(Orders orders) {
  int slot = 0;
  std::atomic<int> pushed = 0;
  std::atomic<int> popped = 0;
  const std::jthread producer([&] {
    for (int i = 0; i < 2; ++i) {
      while (popped.load(orders(1, acquire)) != i) {
      }
      slot = i + 1;
      pushed.store(i + 1, orders(2, release));
    }
  });
  for (int i = 0; i < 2; ++i) {
    while (pushed.load(orders(3, acquire)) == i) {
    }
    expect(slot == i + 1, "items come in order");
    popped.store(i + 1, orders(4, release));
  }
}

TEST(a_ring_for_one_producer) { require_each_order_matters(ring, std::vector(4, Failure::data_race)); }

void peterson(Orders orders) {
  std::array<std::atomic<bool>, 2> wants{};
  std::atomic<int> turn = 0;
  int count = 0;
  const auto add = [&](int me) {
    wants.at(me).store(true, orders(1, seq_cst, release));
    turn.store(1 - me, orders(2, seq_cst, release));
    while (wants.at(1 - me).load(orders(3, seq_cst, acquire)) && turn.load() != me) {
    }
    ++count;
    wants.at(me).store(false, orders(4, release));
  };
  const std::jthread other(add, 1);
  add(0);
}

TEST(petersons_lock) { require_each_order_matters(peterson, std::vector(4, Failure::data_race)); }

struct Node {
  int value = 0;
  Node* next = nullptr;
};

// Its nodes are never used twice.
void treiber(Orders orders) {
  std::array<Node, 2> nodes;
  std::atomic<Node*> head = nullptr;
  const auto push = [&](Node* node) {
    *node = {1, head.load(relaxed)};
    while (!head.compare_exchange_weak(node->next, node, orders(1, release), relaxed)) {
    }
  };
  const auto pop = [&] {
    Node* node = head.load(orders(2, acquire));
    while (node != nullptr && !head.compare_exchange_weak(node, node->next, acquire, acquire)) {
    }
    return node == nullptr ? 0 : node->value;
  };
  std::jthread first(push, nodes.data());
  std::jthread second(push, &nodes[1]);
  int sum = pop();
  first.join();
  second.join();
  sum += pop();
  expect(sum + pop() == 2, "each node is popped once");
}

TEST(a_treiber_stack) { require_each_order_matters(treiber, std::vector(2, Failure::data_race)); }

void hazard_pointer(Orders orders) {
  std::atomic<Node*> shared = new Node{1};
  std::atomic<Node*> hazard = nullptr;
  std::jthread reader([&] {
    Node* const node = shared.load(acquire);
    hazard.store(node, relaxed);
    std::atomic_thread_fence(orders(1, seq_cst, acq_rel));
    if (node != nullptr && shared.load(acquire) == node) expect(node->value == 1);
    hazard.store(nullptr, orders(2, release));
  });
  std::unique_ptr<Node> retired(shared.exchange(nullptr, acq_rel));
  std::atomic_thread_fence(orders(3, seq_cst, acq_rel));
  if (hazard.load(orders(4, acquire)) != retired.get()) retired.reset();
  reader.join();
}

TEST(a_hazard_pointer) { require_each_order_matters(hazard_pointer, std::vector(4, Failure::data_race)); }

// ---- Reports and limits ----

void message(std::memory_order order) {
  std::atomic<int> data = 0;
  std::atomic<bool> is_ready = false;
  const std::jthread sender([&] { data.store(1, order), data.store(2, order), is_ready.store(true, order); });
  while (!is_ready.load(order)) {
  }
  expect(data.load(order) != 1);
}

TEST(a_report_names_the_store_that_was_read_and_the_one_that_was_missed) {
  const check::Report report = check::explore([] { message(relaxed); }, {.stale_reads = 5});
  CHECK_EQUAL(report.stale_reads, 1);
  CHECK_EQUAL(report.preemptions, 0);
  for (const char* row : {"(a stale read, with relaxed)", "(it finds this relaxed store of 1)",
                          "(it misses this relaxed store of 2)", "0 preemptions and 1 stale read."}) {
    CHECK_CONTAINS(report.explanation, row);
  }
  CHECK_EQUAL(
      check::explore([] { message(relaxed); }, {.preemptions = check::unbounded, .stale_reads = check::unbounded})
          .schedule,
      report.schedule);
  CHECK(check::explore([] { message(relaxed); }, {.stale_reads = 0}).passed());
  CHECK(!check::explore([] { message(relaxed); }, {.random_runs = 200}).passed());
  const auto shard_fails = [](int shard) {
    return !check::explore([] { message(relaxed); }, {.shard = shard, .shards = 2}).passed();
  };
  CHECK(shard_fails(0) || shard_fails(1));
}

TEST(seq_cst_and_the_standard_librarys_own_atomics_cost_no_more_schedules) {
  const auto body = [] {
    const auto shared = std::make_shared<int>();
    const std::jthread other([weak = std::weak_ptr(shared)] { expect(weak.lock() != nullptr); });
    message(seq_cst);
  };
  const check::Report report = check::explore(body);
  CHECK_CONTAINS(report.explanation, "sequentially consistent");
  CHECK_EQUAL(report.schedules, check::explore(body, {.stale_reads = 0}).schedules);
}

TEST(a_store_is_visible_once_time_has_moved) {
  CHECK(check::explore([] {
          std::atomic<bool> is_done = false;
          const std::jthread other([&] { is_done.store(true, relaxed); });
          std::this_thread::sleep_for(std::chrono::seconds(1));
          expect(is_done.load(relaxed));
        }).passed());
}

TEST(a_weak_exchange_and_a_try_lock_fail_for_no_reason_on_request) {
  const auto exchange = [](bool is_weak) {
    std::atomic<int> atomic = 0;
    int expected = 0;
    expect(is_weak ? atomic.compare_exchange_weak(expected, 1) : atomic.compare_exchange_strong(expected, 1));
  };
  const auto try_lock = [] {
    std::mutex mutex;
    expect(std::unique_lock(mutex, std::try_to_lock).owns_lock());
  };
  for (const std::function<void()>& body : {std::function<void()>([&] { exchange(true); }), {try_lock}}) {
    CHECK(check::explore(body).passed());
    const check::Report report = check::explore(body, {.spurious_failures = 1});
    CHECK_CONTAINS(report.explanation, "(that fails for no reason)");
    CHECK_EQUAL(check::replay(body, report.schedule).failure, Failure::expectation);
  }
  CHECK(check::explore([&] { exchange(false); }, {.spurious_failures = 1}).passed());
}

// ---- Searches with no bound ----

std::uint64_t runs_of(std::size_t threads, const std::function<void(std::array<std::mutex, 27>&, std::size_t)>& work) {
  const auto body = [&] {
    std::array<std::mutex, 27> mutexes;
    std::vector<std::thread> all;
    all.reserve(threads);
    for (std::size_t i = 0; i < threads; ++i) all.emplace_back(work, std::ref(mutexes), i);
    for (std::thread& thread : all) thread.join();
  };
  const check::Report report =
      check::explore(body, {.preemptions = check::unbounded, .time_limit = std::chrono::minutes(10)});
  CHECK_CONTAINS(report.explanation, "no bound on preemptions applied");
  return report.schedules - 2;  // the first two only show that the program repeats
}

TEST(a_search_with_no_bound_makes_one_run_for_each_order_of_the_locks) {
  CHECK_EQUAL(runs_of(8, [](auto& mutexes, std::size_t me) { const std::lock_guard own(mutexes.at(me)); }), 1);
  CHECK_EQUAL(runs_of(5, [](auto& mutexes, std::size_t) { const std::lock_guard shared(mutexes[0]); }), 120);
  CHECK_EQUAL(runs_of(26, [](auto& mutexes, std::size_t me) { const std::lock_guard some(mutexes.at(me % 20)); }), 64);
  const auto dines = [](auto& mutexes, std::size_t me) {
    const std::lock_guard table(mutexes.back());
    const std::lock_guard left(mutexes.at(me));
    const std::lock_guard right(mutexes.at((me + 1) % 7));
  };
  CHECK_EQUAL(runs_of(7, dines), 5040);
}

}  // namespace
}  // namespace tpe::testing::structures
