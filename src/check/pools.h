// Holds every tpe pool in a run to the model.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "src/check/thread.h"
#include "src/check/trace.h"
#include "tpe/detail/platform/event.h"

namespace tpe::checking {

class Pools {
 public:
  Pools();
  ~Pools();
  Pools(const Pools&) = delete;
  Pools& operator=(const Pools&) = delete;

  // On the thread that reports it. The finding has no remarks.
  std::optional<Finding> judge(const detail::event::Any& event, const Thread& thread);

  std::optional<Finding> judge_rest(std::span<Thread* const> threads, bool time_outs_pending);

  void clear();

 private:
  struct Watched;

  Watched*& owner_of(std::uint64_t member);
  Watched* pool_of(const detail::event::Any& event);
  [[nodiscard]] bool is_user_code_holding_up_a_pool(std::span<Thread* const> threads) const;

  std::vector<std::unique_ptr<Watched>> pools_;
  IndexMap member_numbers_;
  std::vector<Watched*> owners_;  // of workers and tasks, whose numbers never coincide
};

}  // namespace tpe::checking
