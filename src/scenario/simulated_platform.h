// The library's platform seam, on the simulator. It mirrors src/tpe/detail/platform/native_platform.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <new>
#include <optional>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include "src/engine/simulation.h"
#include "tpe/detail/platform/annotations.h"
#include "tpe/detail/platform/event.h"
#include "tpe/detail/platform/thread_locals.h"
#include "tpe/duration.h"

namespace TPE_NAMESPACE::detail::platform {

using Use = engine::Operation::Use;

inline engine::Simulation& simulation() { return engine::Simulation::get(); }

inline constexpr std::size_t cache_line = alignof(std::max_align_t);

// So that a few tasks cross a segment's end.
inline constexpr std::size_t segment_slots = 2;

// Is told of each scheduled access to an atomic or a mutex just after it is made, and of each event and each rest
// before the observer is. It must only look. The audit has none; the tie to the proofs, in tests/spec/tie, is one.
class Tap {
 public:
  enum class Use { read, write, add, win_swap, lose_swap, lock, unlock };

  virtual ~Tap() = default;
  virtual void on_access(const void* object, Use use) = 0;
  virtual void on_event(const event::Any& event) = 0;
  virtual void on_rest() = 0;

  static inline Tap* installed = nullptr;
};

inline void tell_tap(const void* object, Tap::Use use) {
  if (Tap::installed == nullptr || !simulation().is_observed()) return;
  simulation().unobserved([&] { Tap::installed->on_access(object, use); });
}

template <class T>
class Atomic {
 public:
  explicit Atomic(T value) : value_(value) {}

  [[nodiscard]] T load() const {
    simulation().perform({&version_, Use::read});
    tell_tap(this, Tap::Use::read);
    return value_;
  }

  void store(T value) { exchange(value); }

  T exchange(T value) {
    simulation().perform({&version_, Use::write});
    return replace(value, Tap::Use::write);
  }

  T fetch_add(T amount) {
    simulation().perform({&version_, Use::write});
    return replace(value_ + amount, Tap::Use::add);
  }

  T fetch_sub(T amount) { return fetch_add(T() - amount); }

  bool compare_exchange_strong(T& expected, T desired) {
    simulation().await_turn({&version_, Use::write});
    if (std::exchange(expected, value_) != value_) {
      simulation().read(version_);
      tell_tap(this, Tap::Use::lose_swap);
      return false;
    }
    simulation().write(version_);
    replace(desired, Tap::Use::win_swap);
    return true;
  }

 private:
  T replace(T value, Tap::Use use) {
    const T old = std::exchange(value_, value);
    tell_tap(this, use);
    return old;
  }

  T value_;
  mutable engine::Fingerprint version_;
};

// An observer's inspection takes no lock, since no other thread runs meanwhile.
class TPE_CAPABILITY Mutex {
 public:
  ~Mutex() {
    if (!state_.is_free) simulation().forget(state_);
  }

  void lock() TPE_ACQUIRE() {
    if (!simulation().is_observed()) return;
    simulation().perform({&state_.version, Use::write, {.until_set = &state_.is_free}});
    state_.is_free = false;
    tell_tap(this, Tap::Use::lock);
  }

  void unlock() TPE_RELEASE() {
    if (simulation().is_observed()) simulation().release_later(state_);
    tell_tap(this, Tap::Use::unlock);
  }

 private:
  engine::Simulation::LockState state_;
};

using BriefMutex = Mutex;

class GuardedCounter {
 public:
  void add(std::uint64_t amount, const Mutex& /*guard*/) { value_.fetch_add(amount); }
  [[nodiscard]] std::uint64_t load(const Mutex& /*guard*/) const { return peek(); }
  [[nodiscard]] std::uint64_t peek() const { return value_.load(); }

 private:
  Atomic<std::uint64_t> value_{0};
};

// There is no clock. A finite deadline passes when the strategy says so, while its thread is parked.
class Deadline {
 public:
  explicit Deadline(Duration timeout) : is_finite_(timeout != forever), has_passed_(timeout <= Duration()) {}
  [[nodiscard]] bool has_passed() const { return has_passed_; }

 private:
  friend class Parker;
  bool is_finite_;
  bool has_passed_;
};

class Parker {
 public:
  void park(Deadline& deadline) {
    bool* const timed_out = deadline.is_finite_ ? &deadline.has_passed_ : nullptr;
    simulation().perform({&version_, Use::write, {.until_set = &permit_, .is_park = true, .timed_out = timed_out}});
    permit_ = false;
  }

  void park_cancellably(Deadline& deadline) { park(deadline); }

  void unpark() {
    simulation().perform({&version_, Use::write});
    permit_ = true;
  }

 private:
  bool permit_ = false;
  engine::Fingerprint version_;
};

// A spin only reads, and its caller looks again, so a longer one is no different from being preempted.
template <class Predicate>
void spin_briefly(Predicate ready) {
  (void)ready();
}

// The observer of any simulation in which a pool runs.
class PoolObserver : public engine::Observer {
 public:
  virtual void on_event(const event::Any& event) = 0;
  virtual void on_join(engine::ThreadIndex thread) = 0;
};

inline PoolObserver& observer() { return static_cast<PoolObserver&>(simulation().observer()); }

// A time-out could fire at any moment here, and then a start would fail beside a thread that was about to end.
inline constexpr Duration patience_with_exits = forever;

struct ThreadAttributes {
  struct Scope {
    explicit Scope(const ThreadAttributes& /*attributes*/) {}
  };
};

struct Uncancellable {};
inline void exit_if_cancelled() {}

class Thread {
 public:
  Thread() = default;
  explicit Thread(std::thread /*real*/) noexcept { std::terminate(); }
  Thread(Thread&& other) noexcept : index_(std::exchange(other.index_, {})) {}
  Thread& operator=(Thread&& other) noexcept {
    index_ = std::exchange(other.index_, {});
    return *this;
  }

  static Thread start(std::function<void()> body, const std::string& /*name*/, std::size_t /*stack_size*/) {
    Thread thread;
    if (!simulation().try_start_thread(std::move(body), thread.index_.emplace())) {
      throw std::system_error(std::make_error_code(std::errc::operation_not_permitted));
    }
    return thread;
  }

  static std::size_t least_stack_size() { return 1; }

  [[nodiscard]] bool joinable() const noexcept { return index_.has_value(); }

  void join() {
    if (!index_) return;
    simulation().join(*index_);
    if (auto* pools = dynamic_cast<PoolObserver*>(&simulation().observer())) pools->on_join(*index_);
    index_.reset();
  }

  // One scheduling point, whichever way it goes.
  bool join_if_ended() {
    simulation().begin_operation();
    if (simulation().has_ended(*index_)) {
      join();
    } else {
      simulation().await_turn({});
    }
    return !joinable();
  }

  bool join_by(Deadline& /*never*/) { return join(), true; }

 private:
  std::optional<engine::ThreadIndex> index_;
};

inline ThreadLocals& thread_locals() noexcept {
  static_assert(sizeof(ThreadLocals) <= sizeof(engine::Simulation::LocalStorage));
  return *std::launder(reinterpret_cast<ThreadLocals*>(&simulation().local_storage()));
}

inline std::uint64_t unique_number() noexcept { return simulation().unique_number(); }
inline void prefer_large_pages(void* /*memory*/, std::size_t /*bytes*/) noexcept {}
inline int usable_cpu_count() { return 2; }

inline void report(const event::Any& event) noexcept {
  simulation().unobserved([&] {
    if (Tap::installed != nullptr) Tap::installed->on_event(event);
    observer().on_event(event);
  });
}

}  // namespace TPE_NAMESPACE::detail::platform
