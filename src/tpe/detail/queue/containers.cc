#include "tpe/detail/queue/containers.h"

#include <algorithm>

namespace TPE_NAMESPACE::detail {

bool SortedContainer::try_push(Task& task) {
  if (tasks_.size() >= shape_.capacity) return false;
  const bool is_lifo = shape_.order == QueueShape::Order::lifo;
  const auto entry =
      is_lifo ? tasks_.emplace_hint(tasks_.begin(), 0, Task()) : tasks_.emplace(task.priority().value, Task());
  try {
    if (index_) index_->set(task, entry);
  } catch (...) {
    tasks_.erase(entry);
    throw;
  }
  entry->second = std::move(task);
  return true;
}

Task SortedContainer::take(Tasks::iterator entry) {
  if (index_) index_->erase(entry->second);
  return std::move(tasks_.extract(entry).mapped());
}

Task SortedContainer::pop() { return take(tasks_.begin()); }

Task SortedContainer::extract(TaskId id) {
  const auto found = std::ranges::find_if(tasks_, [id](const auto& entry) { return entry.second.id() == id; });
  return found == tasks_.end() ? Task() : take(found);
}

Task SortedContainer::extract_indexed(TaskId id) {
  const auto found = index_->find(id);
  return found ? take(*found) : Task();
}

void SortedContainer::extract_if(TaskFilter matches, std::vector<Task>& out) {
  for (auto next = tasks_.begin(); next != tasks_.end();) {
    const auto entry = next++;
    if (!matches(entry->second)) continue;
    Task& slot = out.emplace_back();  // first, since it may throw
    slot = take(entry);
  }
}

Task UserContainer::extract(TaskId id) {
  std::vector<Task> found = tasks_->extract_if([id](const Task& task) { return task.id() == id; });
  return found.empty() ? Task() : std::move(found.front());
}

}  // namespace TPE_NAMESPACE::detail
