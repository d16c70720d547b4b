#pragma once

#include "tpe/detail/pool/hooks.h"
#include "tpe/detail/pool/server/server.h"

namespace TPE_NAMESPACE::detail {

// What a worker does with a task that it holds. With the default options it runs it between the JDK's two hooks.
class TaskRunner {
 public:
  TaskRunner(const Hooks& hooks, Server* server) : hooks_(hooks), server_(server) {}

  // If not, the task has been dealt with, and the worker goes on to the next.
  bool may_start(Worker& worker, Task& task) const { return server_ == nullptr || server_->may_start(worker, task); }

  // Returns false if the worker is to end, because the task or a hook threw.
  bool run(Worker& worker, Task& task) const {
    return server_ == nullptr ? hooks_.run(task) : server_->run(worker, task);
  }

 private:
  const Hooks& hooks_;
  Server* const server_;
};

}  // namespace TPE_NAMESPACE::detail
