#pragma once

#include <memory>
#include <utility>

#include "tpe/detail/compose/alarm.h"
#include "tpe/detail/compose/forwarder.h"

namespace TPE_NAMESPACE::detail {

// `within`, apart from its types. The alarm only calls the work off, so it is always the work's end that settles it.
class TimeLimit : public Forwarder, public Alarm {
 public:
  // Throws if there is no memory or no thread, and then has not touched the work.
  void start(const std::shared_ptr<FutureCore>& work, Duration limit);

 protected:
  TimeLimit(FutureCore& own, std::shared_ptr<TimerQueue> queue) noexcept : Forwarder(own), queue_(std::move(queue)) {}

 private:
  void ring() noexcept final;
  void abandon() noexcept final;
  void on_input_done(FutureCore& input) noexcept final;
  void call_work_off() noexcept;

  const std::shared_ptr<TimerQueue> queue_;
  std::weak_ptr<FutureCore> work_;
  Atomic<bool> has_rung_{false};
};

}  // namespace TPE_NAMESPACE::detail
