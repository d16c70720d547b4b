#pragma once

#include <cstdint>
#include <exception>
#include <memory>

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/pool/leaving_threads.h"
#include "tpe/detail/pool/worker.h"
#include "tpe/thread.h"

namespace TPE_NAMESPACE::detail {

// Gets each worker a thread from the factory, and sees to that thread's end. JDK: threadFactory and Thread.start.
class WorkerThreads {
 public:
  struct NewWorker {
    std::shared_ptr<Worker> worker;  // null if no thread was to be had
    std::exception_ptr cause;
  };

  WorkerThreads(Pool& pool, ThreadFactory factory);

  void set_factory(ThreadFactory factory) TPE_EXCLUDES(mutex_);

  // The new thread waits at its gate until the caller lets it in or turns it away.
  NewWorker start(WorkerId id);
  void let_in(Worker& worker);
  void turn_away(Worker& worker);

  // Whether the caller is one of these threads, or inside one of the pool's hooks. There, waiting for the pool would be
  // waiting for oneself.
  [[nodiscard]] bool is_inside_pool() const;
  [[nodiscard]] bool is_own_thread() const;

  void join_all() { leaving_.join_all(); }

 private:
  class Body;

  struct Factory {
    ThreadFactory start;
    Atomic<bool> has_had_a_deserter{false};
  };

  bool give_thread_to(Worker& worker, std::exception_ptr& cause);
  bool call_factory(Worker& worker, std::exception_ptr& cause);
  std::shared_ptr<Factory> factory() TPE_EXCLUDES(mutex_);
  [[nodiscard]] Worker* worker_leaving_this_thread() const;
  void serve(Worker& worker);
  void replace_deserter(Worker& worker) noexcept;

  Pool& pool_;
  const std::uint64_t serial_ = platform::unique_number();
  const platform::ThreadAttributes creators_attributes_{};
  LeavingThreads leaving_;

  Mutex mutex_;
  std::shared_ptr<Factory> factory_ TPE_GUARDED_BY(mutex_);
};

}  // namespace TPE_NAMESPACE::detail
