#include "tpe/detail/queue/fifo_queue.h"

#include <utility>

namespace TPE_NAMESPACE::detail {

Task& FifoQueue::Cursor::advance() noexcept {
  if (index == platform::segment_slots) *this = {segment->next.get(), 0};
  return segment->slots[index++];
}

FifoQueue::~FifoQueue() { free_chain(std::move(first_)); }

bool FifoQueue::push(Task& task) {
  const Lock lock(tail_lock_);
  const std::uint64_t pushed = pushed_.load();
  if (pushed - popped_as_last_read_ >= capacity_) {
    popped_as_last_read_ = popped_.load();
    if (pushed - popped_as_last_read_ >= capacity_) return false;
  }
  if (tail_.index == platform::segment_slots) append_segment();
  tail_.advance() = std::move(task);
  pushed_.store(pushed + 1);
  return true;
}

void FifoQueue::append_segment() {
  std::unique_ptr<Segment>& link = tail_.segment == nullptr ? first_ : tail_.segment->next;
  link = take_spare();
  if (!link) link = std::make_unique<Segment>();
  tail_ = {link.get(), 0};
}

std::unique_ptr<FifoQueue::Segment> FifoQueue::take_spare() {
  const Lock lock(spares_lock_);
  if (!spares_) return nullptr;
  --spare_count_;
  return std::exchange(spares_, std::move(spares_->next));
}

// A segment that is not kept is freed after the spares' lock is released.
void FifoQueue::leave_segment() {
  std::unique_ptr<Segment> spent = std::exchange(first_, std::move(first_->next));
  head_index_ = 0;
  has_grown_.store(true);
  const Lock lock(spares_lock_);
  if (spare_count_ == most_spares) return;
  ++spare_count_;
  spent->next = std::move(spares_);
  spares_ = std::move(spent);
}

Task FifoQueue::pop() {
  const Lock lock(head_lock_);
  const std::uint64_t popped = popped_.load();
  if (popped == pushed_as_last_read_) {
    pushed_as_last_read_ = pushed_.load();
    if (popped == pushed_as_last_read_) return {};
  }
  return pop_head(popped);
}

inline Task FifoQueue::pop_head(std::uint64_t popped) {
  if (head_index_ == platform::segment_slots) leave_segment();
  popped_.store(popped + 1);
  return std::move(first_->slots[head_index_++]);
}

// Reading `popped_` first makes either answer true of some moment between the two reads.
bool FifoQueue::empty() const {
  const std::uint64_t popped = popped_.load();
  return popped == pushed_.load();
}

// The lock holds one counter still, so that the answer never passes the capacity.
std::size_t FifoQueue::size() const {
  const Lock lock(tail_lock_);
  const std::uint64_t pushed = pushed_.load();
  return pushed - popped_.load();
}

// Shows each queued task, in order, to `visit`, which may move it away.
template <class Visit>
void FifoQueue::sweep(Visit visit) {
  const Lock head(head_lock_);
  const Lock tail(tail_lock_);
  pushed_as_last_read_ = pushed_.load();
  const std::size_t size = pushed_as_last_read_ - popped_.load();
  try {
    Cursor cursor{first_.get(), head_index_};
    for (std::size_t i = 0; i < size; ++i) visit(cursor.advance());
  } catch (...) {
    close_gaps(size);
    throw;
  }
  close_gaps(size);
}

void FifoQueue::close_gaps(std::size_t old_size) {
  Cursor read{first_.get(), head_index_};
  Cursor write = read;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < old_size; ++i) {
    Task& task = read.advance();
    if (!task) continue;
    write.advance() = std::move(task);
    ++kept;
  }
  if (kept == old_size) return;
  if (kept == 0) {
    free_all_segments();
  } else {
    tail_ = write;
    free_chain(std::move(tail_.segment->next));
  }
  popped_.fetch_add(old_size - kept);
}

// Moves the task to the head and those before it back by one, so the cost is its distance from the head.
Task FifoQueue::extract(TaskId id) {
  const Lock lock(head_lock_);
  const std::optional<std::size_t> position = position_of(id);
  if (!position) return {};
  Cursor cursor{first_.get(), head_index_};
  Task& head = cursor.advance();
  for (std::size_t i = 0; i < *position; ++i) std::swap(head, cursor.advance());
  return pop_head(popped_.load());
}

std::optional<std::size_t> FifoQueue::position_of(TaskId id) {
  pushed_as_last_read_ = pushed_.load();
  const std::size_t size = pushed_as_last_read_ - popped_.load();
  if (size == 0) return std::nullopt;  // the tail may be setting `first_`
  Cursor cursor{first_.get(), head_index_};
  for (std::size_t position = 0; position < size; ++position) {
    if (cursor.advance().id() == id) return position;
  }
  return std::nullopt;
}

void FifoQueue::extract_if(TaskFilter matches, std::vector<Task>& out) {
  sweep([&](Task& task) {
    if (matches(task)) out.push_back(std::move(task));
  });
}

void FifoQueue::drain(std::vector<Task>& out) {
  out.reserve(size());
  extract_if([](const Task&) { return true; }, out);
}

// After a burst, the segment still in use is the newest allocation, and would keep the allocator from returning the
// freed ones beneath it to the system.
void FifoQueue::release_spare_memory() {
  if (!has_grown_.load()) return;
  const Lock head(head_lock_);
  const Lock tail(tail_lock_);
  if (!empty()) return;
  free_all_segments();
  has_grown_.store(false);
}

void FifoQueue::free_all_segments() {
  free_chain(std::move(first_));
  head_index_ = 0;
  tail_ = {};
  const Lock lock(spares_lock_);
  free_chain(std::move(spares_));
  spare_count_ = 0;
}

// A loop, because a long chain of destructors would overflow the stack.
void FifoQueue::free_chain(std::unique_ptr<Segment> segment) noexcept {
  while (segment) segment = std::move(segment->next);
}

}  // namespace TPE_NAMESPACE::detail
