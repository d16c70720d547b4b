// The library's options for a model configuration. A header, since it is compiled against both platforms.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <utility>

#include "model/state.h"
#include "tpe/tpe.h"

namespace tpe::audit {

// A user's own container: first in, first out.
class DequeContainer : public TaskContainer {
 public:
  explicit DequeContainer(int capacity = unlimited) : capacity_(capacity) {}

  bool try_push(Task& task) override {
    if (std::cmp_greater_equal(tasks_.size(), capacity_)) return false;
    tasks_.push_back(std::move(task));
    return true;
  }

  Task pop() override {
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  [[nodiscard]] std::size_t size() const override { return tasks_.size(); }

  std::vector<Task> extract_if(const std::function<bool(const Task&)>& matches) override {
    std::vector<Task> out;
    for (Task& task : tasks_) {
      if (matches(task)) out.push_back(std::move(task));
    }
    std::erase_if(tasks_, [](const Task& task) { return !task; });
    return out;
  }

 private:
  const int capacity_;
  std::deque<Task> tasks_;
};

inline Queue queue_for(const model::Config& config) {
  if (config.capacity == 0) return synchronous_queue();
  switch (config.order) {
    case model::Order::priority: return prioritized_queue(config.capacity);
    case model::Order::lifo: return lifo_queue(config.capacity);
    case model::Order::stealing: return stealing_queue();
    case model::Order::any: return custom_queue(std::make_unique<DequeContainer>(config.capacity));
    default: return config.capacity == unlimited ? unbounded_queue() : bounded_queue(config.capacity);
  }
}

inline constexpr int policy_count = 6;

// In the order of Scenario::Policy.
inline RejectionPolicy policy_number(std::size_t index) {
  const std::array<RejectionPolicy, policy_count> policies{
      abort_policy(),          caller_runs_policy(), discard_policy(),
      discard_oldest_policy(), block_policy(),       block_policy(std::chrono::milliseconds(1))};
  return policies.at(index);
}

inline Options options_for(const model::Config& config, RejectionPolicy policy) {
  return {.core_pool_size = config.sizes.core,
          .maximum_pool_size = config.sizes.maximum,
          .keep_alive = std::chrono::hours(1),
          .allow_core_thread_timeout = config.sizes.core_times_out,
          .queue = queue_for(config),
          .rejection_policy = std::move(policy),
          .growth = config.threads_first ? Growth::threads_first : Growth::queue_first};
}

}  // namespace tpe::audit
