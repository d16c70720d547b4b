#pragma once

#include <atomic>

#include "tpe/tpe.h"

// A user's class, which knows nothing of tpe::check.
class Uploader {
 public:
  void send();
  void stop();
  [[nodiscard]] int accounted_for() const { return sent_ + refused_; }

  // The fault: it asks, and then acts.
  void send_if_open();

 private:
  std::atomic<int> sent_ = 0;
  std::atomic<int> refused_ = 0;
  tpe::ThreadPoolExecutor pool_{tpe::fixed_pool(1)};
};
