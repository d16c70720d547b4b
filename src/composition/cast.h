// What the threads of one run share: the pool, the promises, the bodies and captures of the program's work, and the
// history that those write.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "model/composition/history.h"
#include "tpe/tpe.h"

namespace tpe::composition {

using namespace model::composition;    // NOLINT(google-global-names-in-headers)
using namespace std::chrono_literals;  // NOLINT(google-global-names-in-headers)

// Virtual time. Every wait has a limit, so no program deadlocks by its own fault.
inline constexpr auto moment = 1ms;
inline constexpr auto timer_delay = 1s;
inline constexpr auto longest_in_queue = 5s;
inline constexpr auto long_sleep = 10s;
inline constexpr auto longest_wait = 33s;

// What `decorate` carries. The main thread sets it to a work's number while it makes that work.
extern thread_local int request;

// The checker sees none of its accesses, so writing history neither orders the threads nor hides a race between them.
// That is safe because they take turns on one real thread.
class History {
 public:
  void add(const Event& event) noexcept;
  [[nodiscard]] std::span<const Event> events() const;

 private:
  static constexpr int capacity = 512;

  void write(const Event& event, Time::rep time) noexcept;

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::vector<Event> storage_ = std::vector<Event>(capacity);
  Event* const events_ = storage_.data();
  int size_ = 0;
};

// Goes with a work's callable.
class Capture {
 public:
  Capture(class Cast& cast, int work) : cast_(&cast), work_(work) {}
  Capture(Capture&& other) noexcept : cast_(std::exchange(other.cast_, nullptr)), work_(other.work_) {}
  ~Capture();

  // Runs the work's body, and returns its number. It reads this object, so the checker sees if that is gone.
  [[nodiscard]] int perform() const;

 private:
  Cast* cast_;
  int work_;
};

class Cast {
 public:
  explicit Cast(const Program& played);

  int perform(int work);
  void settle(int promise, How how);

  // How a call ended, which returns a work's number.
  static Ending ending_of_call(const std::function<int()>& call);

  // Reads a future that is done.
  void observe(int work, Future<int>& future);

  const Program& program;
  History history;
  std::vector<Promise<int>> promises;  // one for each work, until nothing can set it any more
  std::unique_ptr<ThreadPoolExecutor> owned_pool;
  ThreadPoolExecutor& pool;  // still valid while its destructor runs
  const Strand strand{pool};
  std::unique_ptr<TaskScope> owned_scope;
  TaskScope& scope;  // likewise

 private:
  Options options();
  void act(int work);
  void wait_for_subtask(Body body);
  void submit_to_scope(int work);
  void look_for_interrupt(int work);
};

}  // namespace tpe::composition
