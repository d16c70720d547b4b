#include "tpe/detail/compose/helper.h"

#include <new>
#include <utility>

#include "tpe/detail/compose/gathering.h"
#include "tpe/detail/future/callback.h"
#include "tpe/detail/task/sequel.h"
#include "tpe/errors.h"
#include "tpe/future.h"
#include "tpe/this_task.h"

namespace TPE_NAMESPACE::detail {

// A task would inherit an interrupt, and the caller is to consume nothing.
void help_until_done(const std::shared_ptr<FutureCore>& future) {
  if (future->driver() != nullptr) return std::make_shared<Helper>(future)->work_until_done();
  if (future->is_done()) return;
  if (this_task::is_interrupted()) throw Interrupted();
  future->run_if_unstarted();
  if (future->is_done()) return;
  Deadline never(forever);
  future->await(never, OnInterrupt::throw_interrupted);
}

void Help::offer(const std::shared_ptr<FutureCore>& future) const noexcept {
  if (const std::shared_ptr<Helper> alive = helper.lock()) alive->offer(future, *this);
}

void Helper::offer(const std::shared_ptr<FutureCore>& future, const Help& help) noexcept {
  {
    const Lock lock(mutex_);
    try {
      if (offers_.size() == offers_.capacity()) forget_futures_that_are_gone();
      offers_.push_back({future, help});
    } catch (const std::bad_alloc&) {
      has_lost_an_offer_ = true;
    }
  }
  goal_->changed().notify_all();
}

// The newest offer is taken first, so a loop may never come back to the older ones. Leaving half of the list free makes
// this a constant cost for each offer.
void Helper::forget_futures_that_are_gone() {
  std::erase_if(offers_, [](const Offer& offer) { return offer.future.expired(); });
  offers_.reserve(2 * offers_.size());
}

bool Helper::has_news() {
  if (goal_->is_done()) return true;
  const Lock lock(mutex_);
  return has_lost_an_offer_ || !offers_.empty();
}

std::optional<Helper::Offer> Helper::take_offer() {
  const Lock lock(mutex_);
  if (has_lost_an_offer_) throw std::bad_alloc();  // nobody else may be free to run what was lost
  if (offers_.empty()) return std::nullopt;
  Offer newest = std::move(offers_.back());
  offers_.pop_back();
  return newest;
}

// The count spares us the walk through nested races, unless one of them may have been won.
bool Helper::is_still_wanted(Help& help) const {
  if (!help.is_in_race) return true;
  const std::uint64_t races_won = races_won_.load();
  for (Help above = help; above.is_in_race && above.races_won != races_won;) {
    const std::shared_ptr<Gathering> race = above.race.lock();
    if (!race || race->is_won()) return false;
    above = race->help();
  }
  help.races_won = races_won;
  return true;
}

void Helper::take_up(Offer offer) {
  const std::shared_ptr<FutureCore> future = offer.future.lock();
  if (!future || future->is_done() || !is_still_wanted(offer.help)) return;
  if (future->driver() != nullptr) return future->driver()->accept_help(offer.help);
  if (this_task::is_interrupted()) throw Interrupted();
  std::optional<OwnInterrupt> own_interrupt;
  if (offer.help.is_shared) own_interrupt.emplace();
  future->run_if_unstarted();
}

void Helper::work_until_done() {
  const auto is_done_or_offered = [this] { return has_news(); };
  Deadline never(forever);
  take_up({goal_, {.helper = weak_from_this()}});
  while (!goal_->is_done()) {
    if (std::optional<Offer> offer = take_offer()) take_up(*std::move(offer));
    Callback::call_deferred_until(is_done_or_offered, goal_->changed(), never, OnInterrupt::throw_interrupted);
    goal_->changed().await(is_done_or_offered, never, OnInterrupt::throw_interrupted);
  }
}

}  // namespace TPE_NAMESPACE::detail
