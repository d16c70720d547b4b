#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "tpe/detail/platform/platform.h"

namespace TPE_NAMESPACE::detail {

class Pool;

// Keeps a pool alive through an `execute` whose own task destroys the handle. A copy of the shared_ptr would do that
// too, for five times the instructions. Like that one's count, this one is no step of the algorithm, and the audit does
// not schedule it; tpe::check does.
class alignas(platform::cache_line) Pins {
 public:
  class Pin {
   public:
    // The pool's own task needs none, since its worker has a reference. That spares it a write that all would share.
    Pin(Pins& pins, bool is_own_task) noexcept : pins_(is_own_task ? nullptr : &pins) {
      if (pins_ != nullptr) pins_->count_.fetch_add(1);
    }
    ~Pin() {
      if (pins_ != nullptr) pins_->unpin();
    }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;

   private:
    Pins* const pins_;
  };

  // The handle leaves a reference here, for the last call in flight to drop.
  void on_handle_destroyed(std::shared_ptr<Pool> pool) noexcept {
    reference_ = std::move(pool);
    unpin();
  }

 private:
  void unpin() noexcept {
    if (count_.fetch_sub(1) == 1) drop_reference();
  }
  TPE_OUT_OF_LINE void drop_reference() noexcept { const std::shared_ptr<Pool> last = std::move(reference_); }

  std::atomic<int> count_{1};  // the handle, and each call
  std::shared_ptr<Pool> reference_;
};

}  // namespace TPE_NAMESPACE::detail
