#include "src/engine/strategies.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace tpe::engine {
namespace {

bool is_spawn(std::span<const Option> options) { return options.front().move == Option::Move::start_thread; }

}  // namespace

std::string to_text(const Schedule& schedule) {
  std::string text;
  for (const auto& [decision, option] : schedule) {
    text += (text.empty() ? "" : ",") + std::to_string(decision) + ":" + std::to_string(option);
  }
  return text.empty() ? "-" : text;
}

Schedule parse_schedule(const std::string& text) {
  Schedule schedule;
  std::istringstream in(text);
  std::size_t decision = 0;
  std::size_t option = 0;
  for (char separator = 0; in >> decision >> separator >> option; in >> separator) schedule[decision] = option;
  if (to_text(schedule) != text) {
    throw std::invalid_argument("a schedule looks like 12:1,40:2, in rising order, or is - for the default one");
  }
  return schedule;
}

std::vector<Schedule> shorter_than(const Schedule& schedule, std::size_t most) {
  std::vector<Schedule> shorter;
  for (auto choice = schedule.rbegin(); choice != schedule.rend() && shorter.size() < most; ++choice) {
    shorter.emplace_back(schedule).erase(choice->first);
  }
  return shorter;
}

std::size_t Recorder::choose(std::span<const Option> options, const Subject& subject) {
  const std::size_t option = recorded_.choose(options, subject);
  if (option != 0) schedule_.emplace_hint(schedule_.end(), decisions_, option);
  ++decisions_;
  return option;
}

std::size_t Replay::choose(std::span<const Option> options, const Subject& /*subject*/) {
  const auto found = schedule_.find(decisions_++);
  return found != schedule_.end() && found->second < options.size() ? found->second : 0;
}

std::size_t FollowLoosely::choose(std::span<const Option> options, const Subject& /*subject*/) {
  if (is_spawn(options)) return schedule_.failing_spawns.count(spawns_++);
  const auto found = schedule_.switches.find(decisions_++);
  return found == schedule_.switches.end() ? 0 : found->second % options.size();
}

Pct::Pct(std::uint64_t seed, int depth, std::size_t expected_decisions) : random_(seed) {
  for (int i = 1; i < depth; ++i) change_points_.insert(random_() % expected_decisions);
}

std::size_t Pct::choose(std::span<const Option> options, const Subject& /*subject*/) {
  if (options.front().is_within_step()) return random_() % options.size();
  if (change_points_.contains(decisions_++)) priority_of(options.front()) = --lowest_;
  const auto best = std::ranges::max_element(
      options, {}, [this](const Option& option) { return option.is_out_of_turn ? INT64_MIN : priority_of(option); });
  // Or a timer that outranks a thread would fire at every wait, for as long as that thread is kept from running.
  if (best->move != Option::Move::run) priority_of(*best) = --lowest_;
  return static_cast<std::size_t>(best - options.begin());
}

std::int64_t& Pct::priority_of(const Option& option) {
  const std::size_t index = (2 * option.thread) + (option.move == Option::Move::run ? 0 : 1);
  while (priorities_.size() <= index) priorities_.push_back(static_cast<std::int64_t>(random_() >> 1));
  return priorities_[index];
}

bool Sample::next_run() {
  run_ = Pct(seeds_(), expected_decisions_);
  return runs_left_-- > 1;
}

}  // namespace tpe::engine
