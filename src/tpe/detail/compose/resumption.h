#pragma once

#include <coroutine>
#include <memory>

#include "tpe/detail/compose/context.h"
#include "tpe/detail/compose/coroutine.h"
#include "tpe/detail/compose/job.h"

namespace TPE_NAMESPACE::detail {

// What a coroutine leaves behind at a co_await. It waits for a future, or hops to a pool in a job, and then runs the
// coroutine's next part, in the context that it had. A hop that is refused, dropped or cancelled resumes it all the
// same, to throw there. `driver` is null in another library's coroutine.
//
// From `suspend` on, the coroutine may be running or gone. So this refers to nothing that is in its frame.
class Resumption final : public JobOwner, public std::enable_shared_from_this<Resumption> {
 public:
  Resumption(std::coroutine_handle<> coroutine, CoroutineDriver* driver, std::shared_ptr<FutureCore> awaited);
  Resumption(std::coroutine_handle<> coroutine, CoroutineDriver* driver, PoolRef pool, Priority priority);

  // Returns false if the coroutine is to go on at once, on the caller.
  bool suspend() noexcept;

  void throw_unless_arrived();

 private:
  friend class CoroutinePart;

  bool begin_to_wait() noexcept;
  void run_job(FutureCore& job) override;
  void call() noexcept override;
  void run_part();
  void run_part_as_sequel() noexcept;

  const std::coroutine_handle<> coroutine_;
  const std::shared_ptr<CoroutineDriver> driver_;
  std::shared_ptr<FutureCore> awaited_;  // null for a hop
  const PoolRef pool_;
  const Priority priority_{};
  Context own_context_;
  Context pools_context_;  // for a hop to a pool with another decorator
  bool has_arrived_ = false;
  bool has_resumed_ = false;

  // What the part has left for us to do: its next wait, or finishing its future.
  std::shared_ptr<Resumption> next_;
  bool has_ended_ = false;
};

// While a Resumption runs a part of a tpe coroutine. Whatever would let the coroutine go on elsewhere, or tell its
// caller that it is done, is put off until the part has returned and its job is done. Otherwise that caller could
// submit while the job still held its place in the pool, and what follows would run in this coroutine's context.
class CoroutinePart {
 public:
  explicit CoroutinePart(Resumption& resumption) noexcept : resumption_(resumption) {
    platform::thread_locals().part = this;
  }
  ~CoroutinePart() { platform::thread_locals().part = outer_; }
  CoroutinePart(const CoroutinePart&) = delete;
  CoroutinePart& operator=(const CoroutinePart&) = delete;

  // Both are false in a first part, and in one that another library has resumed.
  static bool will_begin(Resumption& next) noexcept;
  static bool will_finish(const CoroutineDriver& driver) noexcept;

 private:
  static Resumption* resumption_of(const CoroutineDriver* driver) noexcept;

  Resumption& resumption_;
  CoroutinePart* const outer_ = platform::thread_locals().part;
};

}  // namespace TPE_NAMESPACE::detail
