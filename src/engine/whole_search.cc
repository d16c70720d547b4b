#include "src/engine/whole_search.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "src/engine/search.h"

namespace tpe::engine {
namespace {

void join(std::vector<std::size_t>& clock, const std::vector<std::size_t>& other) {
  std::ranges::transform(clock, other, clock.begin(), [](std::size_t a, std::size_t b) { return std::max(a, b); });
}

void for_each_number(const Footprint& footprint, const auto& visit) {
  const std::bitset<Footprint::numbers> all = footprint.reads | footprint.writes;
  for (std::size_t number = all._Find_first(); number < all.size(); number = all._Find_next(number)) visit(number);
}

}  // namespace

// ---- During a run ----

std::size_t WholeSearch::choose(std::span<const Option> options, const Subject& /*subject*/) {
  if (!is_redundant_ && depth_ == path_.size()) is_redundant_ = !add_decision(options);
  if (is_redundant_) return 0;
  const Decision& decision = path_[depth_++];
  if (!std::ranges::equal(decision.options, options, {}, &Option::thread, &Option::thread)) throw NotDeterministic();
  if (!options.front().is_within_step()) {
    sleepers_ = decision.sleepers;
    steps_seen_ = run_.size();
  }
  return decision.taken;
}

// Returns false if all that could follow has been searched already.
bool WholeSearch::add_decision(std::span<const Option> options) {
  using Status = Decision::Status;
  const bool is_within_step = options.front().is_within_step();
  Decision decision{{options.begin(), options.end()},
                    {options.size(), is_within_step ? Status::wanted : Status::unwanted}};
  if (!is_within_step) {
    wake_sleepers();
    decision.sleepers = sleepers_;
    for (std::size_t i = 0; i < options.size(); ++i) {
      if (std::ranges::count(sleepers_, options[i].thread, &Sleeper::thread) > 0) decision.statuses[i] = Status::done;
    }
  }
  const auto first = std::ranges::find_if(decision.statuses, [](Status status) { return status != Status::done; });
  if (first == decision.statuses.end()) return false;
  *first = Status::done;
  decision.taken = static_cast<std::size_t>(first - decision.statuses.begin());
  path_.push_back(std::move(decision));
  return true;
}

void WholeSearch::wake_sleepers() {
  for (; steps_seen_ < run_.size(); ++steps_seen_) {
    const Stretch& step = run_[steps_seen_];
    std::erase_if(sleepers_, [&](const Sleeper& sleeper) {
      return sleeper.thread == step.thread || sleeper.step.conflicts_with(step.footprint);
    });
  }
}

// ---- After a run ----

bool WholeSearch::next_run() {
  using Status = Decision::Status;
  find_races();
  depth_ = steps_seen_ = 0;
  is_redundant_ = false;
  sleepers_.clear();
  for (; !path_.empty(); path_.pop_back()) {
    Decision& decision = path_.back();
    const auto next = std::ranges::find(decision.statuses, Status::wanted);
    if (next == decision.statuses.end()) continue;
    decision.sleepers.push_back({decision.options[decision.taken].thread, std::exchange(decision.step, {})});
    decision.taken = static_cast<std::size_t>(next - decision.statuses.begin());
    *next = Status::done;
    return true;
  }
  return false;
}

// The redundant end of a run counts too, since a thread that is still waiting there may race with an earlier step.
void WholeSearch::find_races() {
  const std::size_t threads = std::ranges::max(run_ | std::views::transform(&Stretch::thread)) + 1;
  std::vector<Clock> latest(threads, Clock(threads));
  Clock at_earlier_times(threads);
  Clock so_far(threads);
  Time time = 0;
  clocks_.resize(std::max(clocks_.size(), run_.size()));
  for (std::vector<std::size_t>& steps : users_) steps.clear();

  for (std::size_t i = 0; i < run_.size(); ++i) {
    const Stretch& step = run_[i];
    if (step.time > time) at_earlier_times = so_far;
    time = std::max(time, step.time);
    if (step.decision && *step.decision < path_.size()) path_[*step.decision].step |= step.footprint;
    Clock& clock = latest[step.thread];
    order_step(i, clock);
    if (step.has_timed_out) join(clock, at_earlier_times);
    clocks_[i] = clock;
    so_far[step.thread] = i + 1;
    for_each_number(step.footprint, [&](std::size_t number) { users_[number].push_back(i); });
  }
}

// Moves the thread's clock past that step, and reverses each race that ends at it. A step cannot come just before the
// one that ended its wait, so it races with the one that began it. If that is not known, any conflict may be the one.
void WholeSearch::order_step(std::size_t step, Clock& clock) {
  const Stretch& stretch = run_[step];
  std::vector<std::size_t> races;
  if (stretch.starter) join(clock, clocks_[*stretch.starter]);
  if (stretch.rival && !is_before(*stretch.rival, clock)) races.push_back(*stretch.rival);
  if (stretch.enabler && !stretch.may_wait) join(clock, clocks_[*stretch.enabler]);
  for (const std::size_t earlier : earlier_conflicts(step, clock)) {
    if (stretch.may_wait || !is_before(earlier, clock)) races.push_back(earlier);
    join(clock, clocks_[earlier]);
  }
  clock[stretch.thread] = step + 1;
  clocks_[step] = clock;
  for (const std::size_t earlier : races) reverse(earlier, step);
}

// Those that are not before `clock`, latest first. Beyond an object's latest write, only a wait has a use for them.
std::vector<std::size_t> WholeSearch::earlier_conflicts(std::size_t step, const Clock& clock) const {
  const Stretch& later = run_[step];
  std::vector<std::size_t> found;
  for_each_number(later.footprint, [&](std::size_t number) {
    for (const std::size_t earlier : std::views::reverse(users_[number])) {
      const bool is_write = run_[earlier].footprint.writes[number];
      const bool is_ordered = is_before(earlier, clock);
      if (!is_ordered && (is_write || later.footprint.writes[number])) found.push_back(earlier);
      if (is_write && (is_ordered || !later.may_wait)) break;
    }
  });
  std::ranges::sort(found, std::greater());
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

// One of the first movers will do. If none can move at that decision, it is not known who would let it, so all are
// tried.
void WholeSearch::reverse(std::size_t earlier, std::size_t later) {
  using Status = Decision::Status;
  const std::optional<std::size_t> place = run_[earlier].decision;
  if (!place || *place >= path_.size()) return;
  Decision& decision = path_[*place];
  Status* choice = nullptr;
  for (const ThreadIndex thread : first_movers(earlier, later)) {
    const auto option = std::ranges::find(decision.options, thread, &Option::thread);
    if (option == decision.options.end()) continue;
    choice = &decision.statuses[static_cast<std::size_t>(option - decision.options.begin())];
    if (*choice != Status::unwanted) return;
  }
  if (choice == nullptr) return void(std::ranges::replace(decision.statuses, Status::unwanted, Status::wanted));
  *choice = Status::wanted;
}

// The other order takes the steps between the two that do not depend on the earlier, and then the later. These are the
// threads that could begin that.
std::vector<ThreadIndex> WholeSearch::first_movers(std::size_t earlier, std::size_t later) const {
  std::vector<std::size_t> firsts;  // of each thread
  std::vector<ThreadIndex> movers;
  for (std::size_t step = earlier + 1; step <= later; ++step) {
    if (step < later && is_before(earlier, clocks_[step])) continue;
    const auto is_of_its_thread = [&](std::size_t first) { return run_[first].thread == run_[step].thread; };
    if (std::ranges::any_of(firsts, is_of_its_thread)) continue;
    if (std::ranges::none_of(firsts, [&](std::size_t first) { return is_before(first, clocks_[step]); }))
      movers.push_back(run_[step].thread);
    firsts.push_back(step);
  }
  return movers;
}

}  // namespace tpe::engine
