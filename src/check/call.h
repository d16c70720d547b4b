// One call from the program into the checker. Every replaced function begins by making one, and does what the real
// function does if the calling thread is no part of a run:
//
//   Call call;
//   if (!call) return TPE_REAL(sem_post)(semaphore);
//
// While it lasts, the checker's own allocations, locks and copies go unseen.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include "src/check/run.h"

namespace tpe::checking {

class Call {
 public:
  using Kind = LoopWatch::Kind;
  using Wait = engine::Wait;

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
  [[nodiscard]] static engine::Time now() { return run().simulation().now(); }
  [[nodiscard]] Site site() const { return thread_->calls.site_of(pc_, run().calls, run().libraries); }
  [[nodiscard]] bool is_from_instrumented_library() const { return run().libraries.has_instrumentation(pc_); }

  // Whether the standard library makes this call for the program, so that its rules apply and not those of POSIX.
  [[nodiscard]] bool is_from_standard_library() const;

  // The caller's stack pointer.
  [[nodiscard]] Address stack_pointer() const { return frame_ + (2 * sizeof(Address)); }

  // ---- Scheduling ----

  // Lets other threads go first, and returns when the wait is over and this thread has been chosen. Kind::change is for
  // a step that is about to change what another thread could see.
  void step(const Action& action, Object* object, Kind kind, const Wait& wait = {}, std::int64_t value = 0);

  // The same, but others go first only if this thread has to wait, or has had its turn.
  void step_at_once(const Action& action, Object* object, Kind kind, const Wait& wait = {}, std::int64_t value = 0);

  // Whether the latest step was in a later round of a loop in which nothing changes.
  [[nodiscard]] bool is_repeating() const { return is_repeating_; }

  // Adds to the story, and no more.
  void tell(const Action& action, const Object* object = nullptr, std::int64_t value = 0);

  // Corrects the story of the latest step, now that its result is known.
  void retell(const Action& action, std::int64_t value = 0);
  void retell_orders(Step::Order load, Step::Order store);

  // ---- What the step depended on, for the reduction, and whom it may concern ----

  void read(const Object& object) const;
  void write(Object& object) const;

  // Some thread has to wait for it, and may never get it in this run.
  void contend_for(const Object& object) const { stretch().footprint.writes.set(object.number); }

  // The step decides what every other thread can still do.
  void concern_all() const { stretch().is_contested = true; }

  // A write that a thread which is spinning on the object would notice.
  void change(Object& object);

  // The same, by a thread that may itself be beginning to spin.
  void change_for_others(Object& object);

  // ---- Races and lifetimes ----

  [[gnu::always_inline]] void touch(const volatile void* address, std::size_t size, Touch touch) {
    run().reprise.note_access(address_of(address), size, touch);
    if (run().checks_accesses()) return check_access(address_of(address), size, touch);
    if (is_variable_of_another(address_of(address))) note_sharing(address_of(address));
  }

  // For a plain access, of which a loop may make any number without a step.
  [[gnu::always_inline]] void touch_plainly(const volatile void* address, std::size_t size, Touch how) {
    if (++thread_->accesses_since_step > plain_accesses_in_turn) end_plain_turn();
    const std::span<std::byte> stack = AddressSpace::stack(thread_->index);
    if (how == Touch::write && address_of(address) - address_of(stack.data()) >= stack.size())
      thread_->loop.has_written = true;
    touch(address, size, how);
  }

  // The same, for what a compiled function does to the program's memory. It does nothing outside a run, nor for a
  // library without instrumentation, which may guard its memory with atomics that are not seen, as std::cout's does.
  void touch_for_caller(const volatile void* address, std::size_t size, Touch how) {
    if (*this && address != nullptr && size > 0 && is_from_instrumented_library()) touch_plainly(address, size, how);
  }

  // A constructor or a destructor stores the pointer to an object's virtual functions.
  void touch_table_pointer(const void* address, bool is_same);

  // Whole pages are unmapped, and may be mapped again by any thread.
  void unmap(const void* address, std::size_t size);

  // Whole pages no longer allow the accesses that conflict with `how`.
  void protect(const void* address, std::size_t size, Touch how);

  // This thread's variables from `lowest_shared` up to `top` end, which must come after every other thread's use.
  void end_lives(Address& lowest_shared, Address top);

  // The functions below that stack pointer are left without returning.
  void leave_all_below(Address stack_pointer) {
    thread_->calls.leave_all_below(stack_pointer, thread_->moment());
    end_lives(thread_->lowest_shared_local,
              std::min(stack_pointer, address_of(AddressSpace::thread_locals(thread_->index).data())));
  }

  // The access that this thread would be making here.
  [[nodiscard]] Access access_here(Touch touch) const {
    const Site where = site();
    const Excuse excuse = thread_->handlers_for_process > 0 ? Excuses::in_handler
                          : thread_->ignored_regions + thread_->lock_regions > 0
                              ? Excuses::annotated
                              : run().excuses.for_site(where, run().calls);
    return {where, static_cast<std::uint32_t>(run().trace.size()), thread_->moment(), thread_->index, touch, excuse};
  }

  // Calls a function of the program's.
  void call_back(const auto& function) const {
    current = thread_;
    function();
    current = nullptr;
  }

  // ---- Ending the run ----

  [[noreturn]] void fail(check::Failure failure, std::string headline, std::string what_it_did,
                         std::string advice = {}) const;
  [[noreturn]] void refuse(std::string headline, std::string advice = {}) const;
  void refuse_unless_caller_is_instrumented(const char* deed) const;
  void refuse_unseen_lock() const;

  int descriptor = -1;  // that a system call works on

 private:
  static constexpr int plain_accesses_in_turn = 100'000;

  void take_step(Step step, Object* object, Kind kind, const Wait& wait, bool is_preemptible);
  [[nodiscard]] engine::Stretch& stretch() const { return run().footprints.of(thread_->index); }
  void note_wait(const Object* object, const Wait& wait) const;
  void give_way(LoopWatch::Pace pace);
  void end_plain_turn();
  void check_access(Address address, std::size_t size, Touch touch);
  [[nodiscard]] bool is_variable_of_another(Address address) const {
    return AddressSpace::is_variable(address) && AddressSpace::thread_at(address) != thread_->index;
  }
  static void note_sharing(Address address);
  void require_alive(Address address) const;  // of a stack or a thread-local
  void share_variable(Address address, const Access& access) const;
  void judge_conflicts(const Access& access, std::span<const Conflict> conflicts) const;

  Thread* const thread_;
  const Address pc_;
  const Address frame_;
  bool is_repeating_ = false;
  bool has_told_step_ = false;
  std::size_t told_step_ = 0;
};

}  // namespace tpe::checking
