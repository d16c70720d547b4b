#include "tpe/detail/queue/lane.h"

#include <algorithm>
#include <utility>

#include "tpe/detail/task/finally.h"

namespace TPE_NAMESPACE::detail {

void Lane::push(Task& task) {
  const Lock lock(mutex);
  if (!slots_) slots_.emplace();
  Task& slot = slots_->emplace_back();
  try {
    if (index_) index_->set(task, &slot);
  } catch (...) {
    slots_->pop_back();
    throw;
  }
  TaskAccess::relocate(task, slot);
  has_been_large_ |= pushed_.peek() - popped_.peek() > large;
  pushed_.add(1, mutex);
}

// The first look spares a thief the write to a lane that has nothing for it.
bool Lane::pop(End end, Task& task) {
  if (seems_empty()) return false;
  const Lock lock(mutex);
  if (!has_tasks()) return false;
  take_from_end(end, task);
  return true;
}

// Reading `popped_` first makes either answer true of some moment between the two reads.
bool Lane::empty() const {
  const std::uint64_t popped_before = popped();
  return popped_before == pushed();
}

// It may miss a push by another thread that nothing orders before this call.
bool Lane::seems_empty() const {
  const std::uint64_t popped_before = popped_.peek();
  return popped_before == pushed_.peek();
}

void Lane::take_from_end(End end, Task& task) {
  take(end == End::newest ? slots_->back() : slots_->front(), task);
  end == End::newest ? slots_->pop_back() : slots_->pop_front();
  if (holes_ > 0 || has_been_large_) tidy();
  popped_.add(1, mutex);
}

void Lane::take(Task& slot, Task& task) {
  if (index_) index_->erase(slot);
  TaskAccess::relocate(slot, task);
}

Task Lane::extract_newest_if(TaskFilter matches, bool& next_matches) {
  Task task;
  const Lock lock(mutex);
  if (has_tasks() && matches(slots_->back())) take_from_end(End::newest, task);
  next_matches = task && has_tasks() && matches(slots_->back());
  return task;
}

// ---- Taking tasks from the middle ----

// The cost is the task's distance from the next one.
Task Lane::extract(TaskId id) {
  if (id == TaskId() || empty()) return {};  // which is also a hole's id
  const Lock lock(mutex);
  if (!slots_) return {};
  const auto extract_between = [&](auto begin, auto end) TPE_REQUIRES(mutex) {
    const auto slot = std::ranges::find(begin, end, id, &Task::id);
    return slot == end ? Task() : take_from_the_middle(*slot);
  };
  return next == End::newest ? extract_between(slots_->rbegin(), slots_->rend())
                             : extract_between(slots_->begin(), slots_->end());
}

Task Lane::extract_indexed(TaskId id) {
  if (empty()) return {};
  const Lock lock(mutex);
  const std::optional<Task*> slot = index_->find(id);
  return slot ? take_from_the_middle(**slot) : Task();
}

Task Lane::take_from_the_middle(Task& slot) {
  Task task;
  take(slot, task);
  ++holes_;
  tidy();
  popped_.add(1, mutex);
  return task;
}

void Lane::sweep(TaskFilter matches, std::vector<Task>& out) {
  if (!has_tasks()) return;
  const Finally in_any_case([this]() TPE_REQUIRES(mutex) { tidy(); });
  const auto sweep_slot = [&](Task& slot) TPE_REQUIRES(mutex) {
    if (!slot || !matches(slot)) return;
    take(slot, out.emplace_back());
    ++holes_;
    ++swept_;
  };
  if (next == End::newest) std::ranges::for_each(slots_->rbegin(), slots_->rend(), sweep_slot);
  if (next == End::oldest) std::ranges::for_each(*slots_, sweep_slot);
}

void Lane::end_sweep() {
  if (swept_ > 0) popped_.add(std::exchange(swept_, 0), mutex);
}

// The holes are closed once they outnumber the tasks, so that each costs a constant, and they never fill the memory.
void Lane::tidy() {
  for (; holes_ > 0 && !slots_->back(); --holes_) slots_->pop_back();
  for (; holes_ > 0 && !slots_->front(); --holes_) slots_->pop_front();
  if (2 * holes_ > slots_->size()) close_holes();
  if (slots_->empty() && std::exchange(has_been_large_, false)) slots_.reset();
}

void Lane::close_holes() {
  std::erase_if(*slots_, [](const Task& slot) { return !slot; });
  holes_ = 0;
  if (!index_) return;
  for (Task& slot : *slots_) index_->set(slot, &slot);
}

}  // namespace TPE_NAMESPACE::detail
