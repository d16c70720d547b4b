#pragma once

#include <cstdint>
#include <exception>
#include <vector>

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/pool/start_result.h"
#include "tpe/detail/pool/worker.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

// What the pool does when there is no thread or no memory to be had, and no caller to throw to. The JDK has none of
// this.
//
// The hard case is unserved tasks: accepted tasks that a failed start has left in the queue with no worker. Whoever
// finds them says so, and whoever waits for the pool tries to start a worker for them.
class Recovery {
 public:
  explicit Recovery(Pool& pool) : pool_(pool) {}

  // ---- What happened. The first two do nothing unless the start failed. ----

  void after_start(const StartResult& start, const char* consequence) noexcept {
    if (start.failed()) note_failure(start, consequence);
  }

  // The policy has been given the cause.
  void after_rejection(const StartResult& start) noexcept { after_start(start, nullptr); }

  void note_thread_started() {
    if (told_.load() != Told::nothing) told_.store(Told::nothing);
  }

  // For a registered worker whose thread never came.
  void retire_threadless(Worker& worker, const std::exception_ptr& cause) noexcept;

  // For shutdown_now. If it was memory that ran out, adds to `unrun` what there is room for, and destroys the rest.
  void after_failed_drain(const std::exception_ptr& failure, std::vector<Task>& unrun) noexcept;

  // ---- Unserved tasks ----

  [[nodiscard]] bool has_unserved_tasks() const;
  void serve_unserved_tasks();
  void drop_unserved_tasks(const StartResult& failure);

  // A waiter tries once for each rise of this count. Its own failures do not raise it, or two waiters would keep each
  // other trying for ever.
  [[nodiscard]] std::uint64_t failed_starts() const { return failed_starts_.load(); }
  void serve_unserved_tasks_as_waiter();

  // Tells on_error of the first failure since a thread was last started, and not of the rest.
  void report_once(const char* consequence, const std::exception_ptr& cause) noexcept;

 private:
  enum class Told { nothing, of_a_failure, of_unserved_tasks };

  TPE_OUT_OF_LINE void note_failure(const StartResult& start, const char* consequence) noexcept;
  bool report_if_unserved(const StartResult& start) noexcept;
  bool is_news(Told news) noexcept;
  void report_failure(TaskId id, const char* consequence, const std::exception_ptr& cause) noexcept;
  bool queue_again(Task& task);

  Pool& pool_;
  Atomic<std::uint64_t> failed_starts_{0};
  Atomic<Told> told_{Told::nothing};
};

}  // namespace TPE_NAMESPACE::detail
