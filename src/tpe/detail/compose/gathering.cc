#include "tpe/detail/compose/gathering.h"

#include <utility>

namespace TPE_NAMESPACE::detail {

Gathering::Gathering(FutureCore& own, Wants wants, std::size_t inputs)
    : CancelRelay(own), wants_(wants), awaited_(inputs + 1) {
  watches_.reserve(inputs);
}

// What awaits the gathering carries its context as it would across one of the inputs.
void Gathering::add_input(const std::shared_ptr<FutureCore>& input) noexcept {
  watches_.emplace_back(*this, input);
  if (has_decorator_) return;
  const Heritage heritage{.decorator = input->heritage().decorator};
  has_decorator_ = !heritage.decorator.expired();
  own().inherit(heritage);
}

void Gathering::start() noexcept {
  for (Watch& watch : watches_) watch.input.lock()->listen(share<DoneListener>(watch));
  if (wants_ == Wants::any && try_finish_early()) return;
  count_down();
}

void Gathering::on_input_done(Watch& watch) noexcept {
  if (wants_ == Wants::all) inspect(*watch.input.lock());
  Watch* none = nullptr;
  if (wants_ == Wants::any && first_.compare_exchange_strong(none, &watch) && try_finish_early()) return;
  count_down();
}

// Whoever does this does not count down, so the count never reaches zero.
bool Gathering::try_finish_early() noexcept {
  if (awaited_to_finish_early_.fetch_sub(1) > 1 || !own().refuse_cancels()) return false;
  is_won_.store(true);
  if (const std::shared_ptr<Helper> helper = help().helper.lock()) helper->note_race_won();
  for (Watch& watch : watches_) watch.input.lock()->stop_listening();  // their next owner may want to
  keep_result(static_cast<std::size_t>(first_.load() - watches_.data()));
  own().finish();
  return true;
}

void Gathering::count_down() noexcept {
  if (awaited_.fetch_sub(1) > 1) return;
  conclude();
}

void Gathering::conclude() noexcept {
  keep_result(0);
  own().finish();
}

void Gathering::cancel_beneath(bool interrupt_if_running) noexcept {
  cancel_inputs([&](FutureCore& input) { own().pass_cancel_to(input, interrupt_if_running); });
}

void Gathering::enter(const std::weak_ptr<ScopeCore>& /*scope*/, std::vector<std::shared_ptr<FutureCore>>& beneath) {
  for (const Watch& watch : watches_) {
    if (std::shared_ptr<FutureCore> input = watch.input.lock()) beneath.push_back(std::move(input));
  }
}

Help Gathering::help() noexcept {
  const Lock lock(mutex_);
  return help_;
}

// The helper takes the newest offer, so it works from the last input back, and the workers from the first. A winner
// marks the race and then looks for the helper; we publish the helper and then look for the mark.
void Gathering::accept_help(const Help& help) {
  Help for_inputs = help;
  if (wants_ == Wants::any) {
    for_inputs.is_in_race = true;
    for_inputs.race = share(*this);
    const Lock lock(mutex_);
    help_ = help;
  }
  if (is_won()) return;
  for (const Watch& watch : watches_) {
    if (const std::shared_ptr<FutureCore> input = watch.input.lock()) for_inputs.offer(input);
  }
}

}  // namespace TPE_NAMESPACE::detail
