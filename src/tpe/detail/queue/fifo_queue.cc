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
  if (index_) index_->set(task, &tail_.segment->slots[tail_.index]);
  TaskAccess::relocate(task, tail_.segment->slots[tail_.index++]);
  pushed_.store(pushed + 1);
  return true;
}

void FifoQueue::set_capacity(std::size_t capacity, const std::function<void()>& on_set) {
  const Lock lock(tail_lock_);
  capacity_ = capacity;
  on_set();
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

bool FifoQueue::pop(Task& task) {
  const Lock lock(head_lock_);
  const std::uint64_t popped = popped_.load();
  if (popped == pushed_as_last_read_) {
    pushed_as_last_read_ = pushed_.load();
    if (popped == pushed_as_last_read_) return false;
  }
  Task* slot = &advance_head();
  for (; !*slot; slot = &advance_head()) --holes_;
  if (index_) index_->erase(*slot);
  popped_.store(popped + 1);
  TaskAccess::relocate(*slot, task);
  return true;
}

inline Task& FifoQueue::advance_head() {
  if (head_index_ == platform::segment_slots) leave_segment();
  return first_->slots[head_index_++];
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

// ---- Taking tasks from the middle ----

std::size_t FifoQueue::slots_in_use() {
  pushed_as_last_read_ = pushed_.load();
  return pushed_as_last_read_ - popped_.load() + holes_;
}

// The cost is the task's distance from the head.
Task FifoQueue::extract(TaskId id) {
  if (id == TaskId()) return {};  // which is also a hole's
  const Lock head(head_lock_);
  const Lock tail(tail_lock_);
  Cursor cursor{first_.get(), head_index_};
  for (std::size_t left = slots_in_use(); left > 0; --left) {
    Task& slot = cursor.advance();
    if (slot.id() == id) return take_from(slot);
  }
  return {};
}

Task FifoQueue::extract_indexed(TaskId id) {
  const Lock head(head_lock_);
  const Lock tail(tail_lock_);
  const std::optional<Task*> slot = index_->find(id);
  return slot ? take_from(**slot) : Task();
}

// The holes are closed once they outnumber the tasks, so that each costs a constant, and they never fill the memory.
Task FifoQueue::take_from(Task& slot) {
  const std::size_t slots = slots_in_use();
  if (index_) index_->erase(slot);
  Task task = std::move(slot);
  const bool is_head = &slot == &Cursor{first_.get(), head_index_}.advance();  // NOLINT(bugprone-use-after-move)
  if (is_head) {
    advance_head();
  } else if (2 * ++holes_ > slots) {
    close_holes(slots);
  }
  popped_.fetch_add(1);
  return task;
}

void FifoQueue::extract_if(TaskFilter matches, std::vector<Task>& out) {
  const Lock head(head_lock_);
  const Lock tail(tail_lock_);
  const std::size_t slots = slots_in_use();
  prepare_to_hold(out, slots - holes_);
  try {
    Cursor cursor{first_.get(), head_index_};
    for (std::size_t i = 0; i < slots; ++i) {
      Task& slot = cursor.advance();
      if (slot && matches(slot)) out.push_back(std::move(slot));
    }
  } catch (...) {
    forget(out, slots);
    throw;
  }
  forget(out, slots);
}

void FifoQueue::forget(const std::vector<Task>& extracted, std::size_t slots) {
  if (extracted.empty()) return;
  for (std::size_t i = 0; index_ && i < extracted.size(); ++i) index_->erase(extracted[i]);
  close_holes(slots);
  popped_.fetch_add(extracted.size());
}

void FifoQueue::close_holes(std::size_t slots) {
  Cursor read{first_.get(), head_index_};
  Cursor write = read;
  bool has_kept_any = false;
  for (std::size_t i = 0; i < slots; ++i) {
    Task& task = read.advance();
    if (!task) continue;
    Task& slot = write.advance() = std::move(task);
    if (index_) index_->set(slot, &slot);
    has_kept_any = true;
  }
  if (!has_kept_any) return free_all_segments();
  holes_ = 0;
  tail_ = write;
  free_chain(std::move(tail_.segment->next));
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

// Whoever else touches the spares holds one of the two locks that we do, so their own is not needed.
TPE_LOCK_RULE(no_thread_safety_analysis) void FifoQueue::free_all_segments() {
  free_chain(std::move(first_));
  head_index_ = holes_ = 0;
  tail_ = {};
  free_chain(std::move(spares_));
  spare_count_ = 0;
}

// A loop, because a long chain of destructors would overflow the stack.
void FifoQueue::free_chain(std::unique_ptr<Segment> segment) noexcept {
  while (segment) segment = std::move(segment->next);
}

}  // namespace TPE_NAMESPACE::detail
