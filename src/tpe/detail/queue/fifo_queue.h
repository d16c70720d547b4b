#pragma once

#include <array>
#include <memory>

#include "tpe/detail/queue/buffered_queue.h"
#include "tpe/detail/queue/task_index.h"

namespace TPE_NAMESPACE::detail {

// A chain of fixed-size segments with a lock at each end, so that producers and workers never wait for each other.
// The ends talk only through two counters that never fall; their difference is the size. Each end remembers the
// other's counter and reads it again only when the queue seems full or empty, which keeps the cache lines still.
//
// A task that is taken from the middle counts as popped and leaves a hole, which the head will step over.
class FifoQueue final : public BufferedQueue {
 public:
  explicit FifoQueue(std::size_t capacity) : BufferedQueue({QueueShape::Order::fifo, capacity}), capacity_(capacity) {
    as_fifo_ = this;
  }
  ~FifoQueue() override;

  // The same as the base's, with push and pop inlined.
  TPE_HOT bool do_offer(Task& task) override { return BufferedQueue::do_offer(task); }
  TPE_HOT bool do_take(WorkerId worker, Run& run, Duration timeout, Task& task) override {
    return BufferedQueue::do_take(worker, run, timeout, task);
  }

  Task extract(TaskId id) override;
  void extract_if(TaskFilter matches, std::vector<Task>& out) override;
  void drain(std::vector<Task>& out) override;
  void index(TaskFilter is_wanted) override { index_ = std::make_unique<TaskIndex<Task*>>(is_wanted); }
  Task extract_indexed(TaskId id) override;
  void set_capacity(std::size_t capacity, const std::function<void()>& on_set) override;

  [[nodiscard]] bool empty() const override;
  [[nodiscard]] std::size_t size() const override;
  [[nodiscard]] std::uint64_t accepted_count() const override { return pushed_.load(); }

 private:
  struct Segment {
    std::array<Task, platform::segment_slots> slots;
    std::unique_ptr<Segment> next;
  };

  // `index` may equal the number of slots, since the next segment may not exist yet.
  struct Cursor {
    Segment* segment = nullptr;
    std::size_t index = platform::segment_slots;

    Task& advance() noexcept;
  };

  bool push(Task& task) override;
  bool pop(Task& task) override;
  void release_spare_memory() override;

  TPE_OUT_OF_LINE void append_segment() TPE_REQUIRES(tail_lock_);
  TPE_OUT_OF_LINE void leave_segment() TPE_REQUIRES(head_lock_);
  Task& advance_head() TPE_REQUIRES(head_lock_);
  Task take_from(Task& slot) TPE_REQUIRES(head_lock_, tail_lock_);
  std::size_t slots_in_use() TPE_REQUIRES(head_lock_, tail_lock_);
  std::unique_ptr<Segment> take_spare() TPE_EXCLUDES(spares_lock_);
  void forget(const std::vector<Task>& extracted, std::size_t slots) TPE_REQUIRES(head_lock_, tail_lock_);
  void close_holes(std::size_t slots) TPE_REQUIRES(head_lock_, tail_lock_);
  void free_all_segments() TPE_REQUIRES(head_lock_, tail_lock_);
  static void free_chain(std::unique_ptr<Segment> segment) noexcept;

  std::unique_ptr<TaskIndex<Task*>> index_;

  alignas(platform::cache_line) mutable BriefMutex tail_lock_;  // taken after head_lock_
  Cursor tail_ TPE_GUARDED_BY(tail_lock_);
  std::size_t capacity_ TPE_GUARDED_BY(tail_lock_);
  std::uint64_t popped_as_last_read_ TPE_GUARDED_BY(tail_lock_) = 0;
  alignas(platform::cache_line) Atomic<std::uint64_t> pushed_{0};

  alignas(platform::cache_line) BriefMutex head_lock_;
  std::unique_ptr<Segment> first_;  // the head's, except that the tail sets it when there is no segment at all
  std::size_t head_index_ TPE_GUARDED_BY(head_lock_) = 0;
  std::size_t holes_ TPE_GUARDED_BY(head_lock_) = 0;
  std::uint64_t pushed_as_last_read_ TPE_GUARDED_BY(head_lock_) = 0;
  Atomic<std::uint64_t> popped_{0};
  Atomic<bool> has_grown_{false};  // past one segment

  // Segments on their way back from the head to the tail. Without them the two ends would meet at the allocator's lock.
  static constexpr int most_spares = 16;
  alignas(platform::cache_line) BriefMutex spares_lock_;  // taken last
  std::unique_ptr<Segment> spares_ TPE_GUARDED_BY(spares_lock_);
  int spare_count_ TPE_GUARDED_BY(spares_lock_) = 0;
};

}  // namespace TPE_NAMESPACE::detail
