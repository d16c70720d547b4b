#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ostream>
#include <type_traits>
#include <utility>

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/task/callable.h"
#include "tpe/detail/task/closure.h"

namespace TPE_NAMESPACE {

namespace detail {
struct TaskAccess;
}

// Higher runs first. Only a prioritized or custom queue reads it.
struct Priority {
  int value = 0;
};

// Unique within the process. The default value names no task.
class TaskId {
 public:
  constexpr TaskId() = default;

  friend constexpr std::strong_ordering operator<=>(TaskId, TaskId) = default;
  friend std::ostream& operator<<(std::ostream& out, TaskId id) { return out << id.number_; }

 private:
  friend class Task;
  friend struct detail::TaskAccess;
  constexpr explicit TaskId(std::uint64_t number) : number_(number) {}

  std::uint64_t number_ = 0;
};

// A callable that runs at most once, with an identity and a priority.
class Task {
 public:
  Task() noexcept = default;

  // The callable gets a std::stop_token if it can take one. A null function pointer or an empty std::function makes
  // an empty task.
  template <class F>
    requires(!std::same_as<std::remove_cvref_t<F>, Task> && detail::Callable<F>)
  Task(F&& callable, Priority priority = {}) : label_{.priority = priority} {  // NOLINT(google-explicit-constructor)
    if (detail::is_null(callable)) return;
    closure_.emplace(std::forward<F>(callable));
    label_.id_and_time = detail::platform::unique_number();
  }

  Task(Task&& other) noexcept : closure_(std::move(other.closure_)), label_(other.label_) {
    other.label_.id_and_time = 0;
  }

  Task& operator=(Task&& other) noexcept {
    closure_ = std::move(other.closure_);
    label_ = {std::exchange(other.label_.id_and_time, 0), other.label_.priority, other.label_.time};
    return *this;
  }

  // False if empty, moved from or already run.
  explicit operator bool() const noexcept { return !closure_.empty(); }

  // Runs it on the calling thread, then destroys its captures. Throws std::logic_error if there is nothing to run.
  void operator()();

  [[nodiscard]] TaskId id() const noexcept { return TaskId(label_.id_and_time & Label::id_mask); }
  [[nodiscard]] Priority priority() const noexcept { return label_.priority; }

 private:
  friend struct detail::TaskAccess;

  // The time at which it was accepted, if its pool wants that, has the 40 bits that are left of a cache line.
  struct Label {
    static constexpr int id_bits = 56;
    static constexpr std::uint64_t id_mask = (std::uint64_t{1} << id_bits) - 1;

    std::uint64_t id_and_time = 0;
    Priority priority{};
    std::uint32_t time = 0;
  };

  detail::Closure closure_;
  Label label_;
};

namespace detail {

struct TaskAccess {
  template <class Error>
  static void require_runnable(const Task& task) {
    if (!task) throw Error("tpe: the task is empty or has already run");
    if (!task.closure_.is_of_this_library()) refuse_other_library("task");
  }

  static std::uint64_t number(TaskId id) noexcept { return id.number_; }
  static TaskId new_id() noexcept { return TaskId(platform::unique_number()); }
  static void set_id(Task& task, TaskId id) noexcept { task.label_.id_and_time = id.number_; }
  static void set_priority(Task& task, Priority priority) noexcept { task.label_.priority = priority; }
  static void copy_label(const Task& from, Task& to) noexcept { to.label_ = from.label_; }

  // Requires that `to` is empty, and `from` is not.
  static void relocate(Task& from, Task& to) noexcept {
    to.label_ = from.label_;
    from.label_.id_and_time = 0;
    to.closure_.fill_from(from.closure_);
  }

  static constexpr int time_bits = 40;
  static void set_time(Task& task, std::uint64_t time) noexcept {
    task.label_.id_and_time = (task.label_.id_and_time & Task::Label::id_mask) | (time >> 32 << Task::Label::id_bits);
    task.label_.time = static_cast<std::uint32_t>(time);
  }
  static std::uint64_t time(const Task& task) noexcept {
    return (task.label_.id_and_time >> Task::Label::id_bits << 32) | task.label_.time;
  }

  static Closure& closure(Task& task) noexcept { return task.closure_; }
  static const Closure& closure(const Task& task) noexcept { return task.closure_; }
};

}  // namespace detail
}  // namespace TPE_NAMESPACE

template <>
struct std::hash<tpe::TaskId> {
  std::size_t operator()(tpe::TaskId id) const noexcept {
    return std::hash<std::uint64_t>{}(tpe::detail::TaskAccess::number(id));
  }
};
