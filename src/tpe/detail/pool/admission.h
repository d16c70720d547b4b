#pragma once

#include <optional>
#include <span>

#include "tpe/detail/pool/server/server.h"

namespace TPE_NAMESPACE::detail {

// The rule by which a pool takes tasks and grows. The algorithm asks it, and tells it what has happened, without
// knowing which rule it is. With the default options it is the JDK's, and each of these does nothing of its own.
class Admission {
 public:
  explicit Admission(Server* server) : server_(server) {}

  // Another rule may use the JDK's, or take its place.
  template <class JdksRule>
  std::optional<Refusal> decide(Task& task, StartResult& failure, JdksRule by_jdks_rule) const {
    return server_ == nullptr ? by_jdks_rule() : server_->try_to_accept(task, failure);
  }

  [[nodiscard]] int most_workers(const Sizes& sizes) const {
    return server_ == nullptr ? sizes.maximum : server_->workers_wanted(sizes);
  }

  // Whether it adds the workers that queued tasks need, whatever core is.
  [[nodiscard]] bool grows_by_itself() const { return server_ != nullptr && server_->is_threads_first(); }

  void on_workers_or_sizes_changed() const {
    if (server_ != nullptr) server_->grow_if_needed();
  }

  void on_tasks_removed(std::span<const Task> tasks) const {
    if (server_ != nullptr) server_->on_removed(tasks);
  }

 private:
  Server* const server_;
};

}  // namespace TPE_NAMESPACE::detail
