// One call from the program into the checker. Every replaced function begins by making one, and does what the real
// function does if the calling thread is no part of a run:
//
//   Call call;
//   if (!call) return TPE_REAL(sem_post)(semaphore);
//
// While it lasts, the checker's own allocations, locks and copies go unseen.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "src/check/runtime/run.h"

namespace tpe::checking {

class Call {
 public:
  using Kind = LoopWatch::Kind;
  using Wait = sim::Simulation::Wait;

  // Inlined, so that the addresses are those of the function that makes it.
  [[gnu::always_inline]] Call()
      : thread_(current), pc_(address_of(__builtin_return_address(0))), frame_(address_of(__builtin_frame_address(0))) {
    current = nullptr;
  }
  ~Call() { current = thread_; }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  explicit operator bool() const { return thread_ != nullptr; }

  [[nodiscard]] Thread& thread() const { return *thread_; }
  [[nodiscard]] static Run& run() { return Run::get(); }
  [[nodiscard]] static sim::Time now() { return run().simulation().now(); }
  [[nodiscard]] Site site() const { return thread_->calls.site_of(pc_, run().calls, run().libraries); }
  [[nodiscard]] bool is_from_instrumented_library() const { return run().libraries.has_instrumentation(pc_); }

  // ---- Scheduling ----

  // Lets other threads go first, and returns when the wait is over and this thread has been chosen. Kind::change is for
  // a step that is about to change what another thread could see.
  void step(const Action& action, Object* object, Kind kind, const Wait& wait = {}, std::int64_t value = 0);

  // The same, but others go first only if this thread has to wait, or has had its turn.
  void step_at_once(const Action& action, Object* object, Kind kind, const Wait& wait = {}, std::int64_t value = 0);

  // Adds to the story, and no more.
  void tell(const Action& action, const Object* object = nullptr, std::int64_t value = 0);

  // Corrects the story of the latest step, now that its result is known.
  void retell(const Action& action, std::int64_t value = 0);

  // ---- What the step depended on, for the reduction, and whom it may concern ----

  void read(const Object& object) const;
  void write(Object& object) const;

  // A write that a thread which is spinning on the object would notice.
  void change(Object& object);

  // The same, by a thread that may itself be beginning to spin.
  void change_for_others(Object& object);

  // ---- Races and lifetimes ----

  void touch(const volatile void* address, std::size_t size, Touch touch);

  // For a plain access, of which a loop may make any number without a step.
  void touch_plainly(const volatile void* address, std::size_t size, Touch how);

  // ---- Ending the run ----

  [[noreturn]] void fail(check::Failure failure, std::string headline, std::string what_it_did,
                         std::string advice = {}) const;
  [[noreturn]] void refuse(std::string headline, std::string advice = {}) const;
  void refuse_unless_caller_is_instrumented() const;

 private:
  void take_step(Step step, Object* object, Kind kind, const Wait& wait, bool is_preemptible);
  [[nodiscard]] sim::Stretch& stretch() const { return run().footprints.of(thread_->index); }
  void give_way(LoopWatch::Pace pace);
  void require_alive(Address address) const;  // of a stack or a thread-local
  void judge_conflict(const Access& access, const Access& earlier) const;

  Thread* const thread_;
  const Address pc_;
  const Address frame_;
  bool has_told_step_ = false;
};

}  // namespace tpe::checking
