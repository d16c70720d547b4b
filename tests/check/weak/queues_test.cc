// Other people's lock-free queues, as Debian ships them, with stale reads.
#include <concurrentqueue/concurrentqueue.h>
#include <readerwriterqueue/readerwriterqueue.h>

#include <boost/lockfree/spsc_queue.hpp>
#include <thread>

#include "tests/support/cppunit.h"
#include "tpe/check.h"

namespace tpe::testing {
namespace {

template <class Queue>
check::Report search(const auto& push, const auto& pop) {
  const auto body = [&] {
    Queue queue(2);
    std::thread producer([&] { check::expect(push(queue, 1) && push(queue, 2), "there is room"); });
    int next = 1;
    const auto pop_next = [&] {
      if (int item = 0; pop(queue, item)) check::expect(item == next++, "items come in order");
    };
    pop_next();
    pop_next();
    producer.join();
    pop_next();
    pop_next();
    check::expect(next == 3, "every item comes");
  };
  return check::explore(body, {.time_limit = std::chrono::minutes(10)});
}

void require_pass(const check::Report& report) {
  CHECK_CONTAINS(report.explanation, "PASSED");
  CHECK_CONTAINS(report.explanation, "at most 1 stale read");
}

const auto enqueue = [](auto& queue, int item) { return queue.enqueue(item); };
const auto try_dequeue = [](auto& queue, int& item) { return queue.try_dequeue(item); };

TEST(reader_writer_queue) { require_pass(search<moodycamel::ReaderWriterQueue<int>>(enqueue, try_dequeue)); }
TEST(concurrent_queue) { require_pass(search<moodycamel::ConcurrentQueue<int>>(enqueue, try_dequeue)); }

TEST(boosts_queue_for_one_producer) {
  require_pass(search<boost::lockfree::spsc_queue<int>>([](auto& queue, int item) { return queue.push(item); },
                                                        [](auto& queue, int& item) { return queue.pop(item); }));
}

}  // namespace
}  // namespace tpe::testing
