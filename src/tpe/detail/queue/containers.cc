#include "tpe/detail/queue/containers.h"

#include <algorithm>

namespace TPE_NAMESPACE::detail {

bool SortedContainer::try_push(Task& task) {
  if (tasks_.size() >= shape_.capacity) return false;
  if (shape_.order == QueueShape::Order::lifo) {
    tasks_.emplace_hint(tasks_.begin(), 0, std::move(task));
  } else {
    const int priority = task.priority().value;
    tasks_.emplace(priority, std::move(task));
  }
  return true;
}

Task SortedContainer::pop() { return std::move(tasks_.extract(tasks_.begin()).mapped()); }

Task SortedContainer::extract(TaskId id) {
  const auto found = std::ranges::find_if(tasks_, [id](const auto& entry) { return entry.second.id() == id; });
  return found == tasks_.end() ? Task() : std::move(tasks_.extract(found).mapped());
}

void SortedContainer::extract_if(TaskFilter matches, std::vector<Task>& out) {
  for (auto entry = tasks_.begin(); entry != tasks_.end();) {
    if (matches(entry->second)) {
      out.push_back(std::move(entry->second));
      entry = tasks_.erase(entry);
    } else {
      ++entry;
    }
  }
}

Task UserContainer::extract(TaskId id) {
  std::vector<Task> found = tasks_->extract_if([id](const Task& task) { return task.id() == id; });
  return found.empty() ? Task() : std::move(found.front());
}

}  // namespace TPE_NAMESPACE::detail
