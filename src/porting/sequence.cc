#include "src/porting/sequence.h"

#include <utility>

#include "src/formats/config.h"
#include "src/porting/protocol.h"

namespace tpe::audit {
namespace {

using Verb = model::Command::Verb;

std::optional<int> deviation_shown_by(const model::Command& command, const model::Settled& after) {
  if (after.branches.contains("discard oldest, with none to drop")) return 2;
  if (command.verb == Verb::execute && after.state.config.sizes.maximum == 1 << 29) return 6;
  if (command.verb == Verb::set_core && after.branches.contains("core above maximum")) return 7;
  return std::nullopt;
}

// The same pool, those a step smaller, and one that starts at the final sizes.
std::vector<model::Config> same_and_smaller_pools(const Sequence& sequence) {
  const model::Config& initial = sequence.initial.state.config;
  const auto& [sizes, order, capacity, threads_first] = initial;
  const int less_core = std::max(sizes.core - 1, 0);
  std::vector<model::Config> pools{initial};
  for (const model::Sizes& other : {model::Sizes{less_core, sizes.maximum, sizes.core_times_out},
                                    model::Sizes{less_core, std::max(sizes.maximum - 1, 1), sizes.core_times_out},
                                    sequence.latest.state.config.sizes}) {
    if (other != sizes) pools.emplace_back(initial).sizes = other;
  }
  if (capacity > 1 && capacity != model::unlimited) pools.emplace_back(initial).capacity = capacity - 1;
  return pools;
}

}  // namespace

bool Sequence::append(const model::Command& command) {
  if (!is_allowed(latest, command)) return false;
  latest = model::apply(std::move(latest), command);
  std::set<std::string> step_needs{name_in(command_names, command.verb)};
  if (!latest.figures.interrupted.empty()) step_needs.insert("interrupts");
  steps.push_back({command, latest.figures, step_needs, deviation_shown_by(command, latest)});
  return true;
}

std::vector<model::Command> Sequence::commands() const {
  std::vector<model::Command> all;
  all.reserve(steps.size());
  for (const Step& step : steps) all.push_back(step.command);
  return all;
}

std::set<std::string> Sequence::needs() const {
  std::set<std::string> all{queue_name(initial.state.config), name_in(settled_policy_names, initial.policy)};
  if (initial.state.config.sizes.core_times_out) all.insert("core_timeout");
  if (initial.state.config.threads_first) all.insert("threads_first");
  return all;
}

std::vector<model::Command> Cut::commands_of(const Sequence& sequence) const {
  std::vector<model::Command> kept;
  for (std::size_t i = 0; i < sequence.steps.size(); ++i) {
    if ((i < first || i >= first + count) && i != also) kept.push_back(sequence.steps[i].command);
  }
  return kept;
}

std::vector<Cut> cuts_of(const Sequence& sequence, std::size_t most) {
  const std::vector<model::Config> pools = same_and_smaller_pools(sequence);
  const std::size_t length = sequence.steps.size();
  std::vector<Cut> cuts;
  for (std::size_t count = length / 2; count > 2; count /= 2) {
    for (std::size_t first = 0; first + count <= length; first += count) cuts.push_back({pools.front(), first, count});
  }
  for (std::size_t first = 0; first < length; ++first) {
    for (const model::Config& pool : pools) cuts.push_back({pool, first});
  }
  for (std::size_t gap = 1; gap < length && cuts.size() < most; ++gap) {
    for (std::size_t first = 0; first + gap < length; ++first) cuts.push_back({pools.front(), first, 1, first + gap});
  }
  return cuts;
}

std::vector<std::string_view> capabilities() {
  std::vector<std::string_view> all{"interrupts", "unbounded", "bounded", "synchronous", "prioritized", "lifo"};
  all.insert(all.end(), settled_policy_names.begin(), settled_policy_names.end());
  all.insert(all.end(), command_names.begin(), command_names.end());
  return all;
}

}  // namespace tpe::audit
