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

}  // namespace

bool Sequence::append(const model::Command& command) {
  if (!is_allowed(latest, command)) return false;
  latest = model::apply(std::move(latest), command);
  std::set<std::string> step_needs{std::string(command_names.at(static_cast<std::size_t>(command.verb)))};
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
  std::set<std::string> all{queue_name(initial.state.config),
                            std::string(settled_policy_names.at(static_cast<std::size_t>(initial.policy)))};
  if (initial.state.config.sizes.core_times_out) all.insert("core_timeout");
  if (initial.state.config.threads_first) all.insert("threads_first");
  return all;
}

std::vector<std::string_view> capabilities() {
  std::vector<std::string_view> all{"interrupts", "unbounded", "bounded", "synchronous", "prioritized", "lifo"};
  all.insert(all.end(), settled_policy_names.begin(), settled_policy_names.end());
  all.insert(all.end(), command_names.begin(), command_names.end());
  return all;
}

}  // namespace tpe::audit
