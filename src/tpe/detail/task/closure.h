#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "tpe/detail/platform/library.h"
#include "tpe/detail/platform/native_checker.h"
#include "tpe/detail/platform/platform.h"
#include "tpe/detail/task/callable.h"
#include "tpe/detail/task/kept_callable.h"

namespace TPE_NAMESPACE::detail {

// Holds any callable, inline if it is small, so that a typical task costs no allocation and fits a cache line.
class Closure {
 public:
  Closure() noexcept = default;
  Closure(Closure&& other) noexcept : storage_(other.storage_) { adopt(other); }
  ~Closure() { reset(); }

  Closure& operator=(Closure&& other) noexcept {
    if (this != &other) {
      reset();
      storage_ = other.storage_;
      adopt(other);
    }
    return *this;
  }

  // Requires empty().
  template <class F>
  void emplace(F&& callable) {
    using Stored = std::decay_t<F>;
    if constexpr (is_future<ResultOf<Stored>>) {
      emplace([kept = KeptTask<Stored>(std::forward<F>(callable))]() mutable { (void)kept(); });
    } else if constexpr (fits_inline<Stored>) {
      ::new (static_cast<void*>(storage_.data())) Stored(std::forward<F>(callable));
      operations_ = &operations_for<Stored>;
    } else {
      emplace([boxed = std::make_unique<Stored>(std::forward<F>(callable))] { (void)detail::call(*boxed); });
    }
  }

  [[nodiscard]] bool empty() const noexcept { return operations_ == nullptr; }

  // Requires !empty().
  [[nodiscard]] bool is_of_this_library() const noexcept { return operations_->library == &this_library; }

  // Calls the callable and destroys it, even if it throws. It is moved out first, since it may destroy its own Task.
  void consume() { std::exchange(operations_, nullptr)->consume(storage_.data()); }

  // A move assignment for less. Requires empty(), and !other.empty().
  void fill_from(Closure& other) noexcept {
    storage_ = other.storage_;
    operations_ = std::exchange(other.operations_, nullptr);
    if (operations_->relocate != nullptr) operations_->relocate(other.storage_.data(), storage_.data());
  }

  // The callable, if it is an F held inline.
  template <class F>
  [[nodiscard]] const F* target() const noexcept {
    return operations_ == &operations_for<F> ? std::launder(reinterpret_cast<const F*>(storage_.data())) : nullptr;
  }

 private:
  static constexpr std::size_t inline_size = 40;

  template <class F>
  static constexpr bool fits_inline = (sizeof(F) <= inline_size) && (alignof(F) <= alignof(std::max_align_t)) &&
                                      std::is_nothrow_move_constructible_v<F>;

  struct Operations {
    void (*consume)(void* stored);
    void (*relocate)(void* from, void* to) noexcept;  // null if copying the bytes will do
    void (*destroy)(void* stored) noexcept;
    const Library* library;
  };

  template <class F>
  static F& as(void* stored) noexcept {
    return *std::launder(static_cast<F*>(stored));
  }

  template <class F>
  static void destroy_as(void* stored) noexcept {
    std::destroy_at(std::addressof(as<F>(stored)));
  }

  template <class F>
  static void relocate_as(void* from, void* to) noexcept {
    [[maybe_unused]] const platform::checker::Indivisible indivisible{};
    ::new (to) F(std::move(as<F>(from)));
    destroy_as<F>(from);
  }

  template <class F>
  static void consume_as(void* stored) {
    F callable(std::move(as<F>(stored)));
    destroy_as<F>(stored);
    (void)detail::call(callable);
    platform::exit_if_cancelled();  // or a pthread_cancel would strike in a capture's destructor, or in the next task
  }

  template <class F>
  static constexpr Operations operations_for{
      &consume_as<F>, std::is_trivially_copyable_v<F> ? nullptr : &relocate_as<F>, &destroy_as<F>, &this_library};

  // Completes a move whose bytes have been copied, which for most callables is all there is to it.
  void adopt(Closure& other) noexcept {
    operations_ = std::exchange(other.operations_, nullptr);
    if (!empty() && operations_->relocate != nullptr) operations_->relocate(other.storage_.data(), storage_.data());
  }

  void reset() noexcept {
    if (!empty()) std::exchange(operations_, nullptr)->destroy(storage_.data());
  }

  alignas(std::max_align_t) std::array<std::byte, inline_size> storage_{};
  const Operations* operations_ = nullptr;
};

}  // namespace TPE_NAMESPACE::detail
