#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tpe/detail/future/future_core.h"

namespace TPE_NAMESPACE::detail {

class Gathering;
class Helper;

// A helper, as a driver beneath its goal knows it. Beneath a when_any, it is wanted only until that has its winner.
struct Help {
  std::weak_ptr<Helper> helper{};
  bool is_in_race = false;
  std::weak_ptr<Gathering> race{};  // the nearest when_any above
  std::uint64_t races_won = 0;      // the helper's count when this was last known to be wanted
  bool is_shared = false;           // others want this work too, so the helper's interrupt must not reach it

  // From any thread. Does nothing if there is no helper.
  void offer(const std::shared_ptr<FutureCore>& future) const noexcept;
};

// A caller of get_or_run. It is offered every future beneath the one that it waits for, and runs those that have not
// started. It keeps a list and does not recurse, so a chain may have any length.
class Helper : public std::enable_shared_from_this<Helper> {
 public:
  explicit Helper(std::shared_ptr<FutureCore> goal) : goal_(std::move(goal)) {}

  void offer(const std::shared_ptr<FutureCore>& future, const Help& help) noexcept TPE_EXCLUDES(mutex_);
  void note_race_won() noexcept { races_won_.fetch_add(1); }

  // Throws Interrupted, and std::bad_alloc if there is no memory for the list.
  void work_until_done();

 private:
  struct Offer {
    std::weak_ptr<FutureCore> future;
    Help help;
  };

  void forget_futures_that_are_gone() TPE_REQUIRES(mutex_);
  bool has_news() TPE_EXCLUDES(mutex_);
  std::optional<Offer> take_offer() TPE_EXCLUDES(mutex_);
  bool is_still_wanted(Help& help) const;
  void take_up(Offer offer);

  const std::shared_ptr<FutureCore> goal_;
  Atomic<std::uint64_t> races_won_{0};
  Mutex mutex_;
  std::vector<Offer> offers_ TPE_GUARDED_BY(mutex_);
  bool has_lost_an_offer_ TPE_GUARDED_BY(mutex_) = false;
};

}  // namespace TPE_NAMESPACE::detail
