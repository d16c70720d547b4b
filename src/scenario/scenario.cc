#include "src/scenario/scenario.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "src/formats/config.h"
#include "src/formats/json.h"

namespace tpe::audit {
namespace {

using Verb = Op::Verb;
using Body = TaskSpec::Body;
using enum Spelling;

constexpr int format_version = 1;
constexpr auto policy_names = names("abort", "caller_runs", "discard", "discard_oldest", "block", "block_timed");

std::vector<Op> read_calls(const Json& list, const std::string& where) {
  if (!list.is_array()) throw BadInput(where + R"( must be a list of calls, such as ["execute A", "shutdown"])");
  std::vector<Op> ops;
  for (const Json& entry : list) {
    const std::string place = where + ", call " + std::to_string(ops.size() + 1);
    if (!entry.is_string()) throw BadInput(place + " must be a string, such as \"execute A\"");
    try {
      ops.push_back(parse_op(entry.get<std::string>()));
    } catch (const BadInput& error) {
      throw BadInput(place + ", " + in_quotes(entry.get<std::string>()) + ": " + error.what());
    }
  }
  return ops;
}

void read_pool(const Json& json, Scenario& scenario) {
  Fields pool(json, "\"pool\"", as_typed);
  scenario.config = read_config(pool);
  scenario.policy = pool.choice<Scenario::Policy>("policy", policy_names, Scenario::Policy::abort);
  scenario.zero_keep_alive = pool.flag("zero_keep_alive", false);
  scenario.removes_on_cancel = pool.flag("remove_on_cancel", false);
  scenario.keeps_worker_on_error = pool.flag("keep_worker_on_error", false);
  pool.refuse_other_keys();
}

void read_faults(const Json& json, Scenario& scenario) {
  Fields fields(json, "\"faults\"", as_typed);
  scenario.faults = {fields.integer("spawn_failures", 0, 99, 0), fields.integer("spurious_wakes", 0, 99, 0)};
  scenario.stacks = fields.integer("stacks", 1, 99, 0);
  scenario.deserters = fields.integer("deserters", 0, 99, 0);
  fields.refuse_other_keys();
}

std::vector<std::string> read_texts(Fields& fields, const std::string& key) {
  std::vector<std::string> texts;
  for (const Json& entry : fields.offers(key) ? fields.list(key) : Json::array()) {
    if (!entry.is_string()) throw BadInput("each entry of \"" + key + "\" must be a string");
    texts.push_back(entry.get<std::string>());
  }
  return texts;
}

// "dropped", or "B rejected". Some fates are several words, and a task may be named like a fate.
Scenario::Ban read_ban(const std::string& text) {
  std::istringstream words(text);
  std::string first;
  std::string rest;
  words >> first;
  for (std::string word; words >> word;) rest += (rest.empty() ? "" : " ") + word;
  const std::string whole = rest.empty() ? first : first + " " + rest;
  const auto is_whole = [&whole](std::string_view fate) { return spells(whole, fate, as_typed); };
  const bool names_task = !rest.empty() && std::ranges::none_of(fate_names, is_whole);
  const std::size_t fate = index_of(names_task ? rest : whole, fate_names, "the fate in \"never\"", as_typed);
  return {names_task ? first : "", static_cast<TaskFate>(fate)};
}

void read_claims(Fields& fields, Scenario& scenario) {
  for (const std::string& word : read_texts(fields, "allow")) {
    index_of(word, names("deadlock"), "each entry of \"allow\"", as_typed);
    scenario.allows_deadlock = true;
  }
  for (const std::string& text : read_texts(fields, "never")) scenario.never.push_back(read_ban(text));
}

void collect_ops(std::span<const Op> ops, std::vector<const Op*>& all) {
  for (const Op& op : ops) {
    all.push_back(&op);
    for (const TaskSpec& task : op.tasks) collect_ops(task.calls, all);
  }
}

using Makers = std::map<std::string, Verb>;

void validate(const Op& op, const Makers& makers, const Scenario& scenario) {
  const auto refuse = [&op](const std::string& why) { throw BadInput(in_quotes(to_text(op)) + ": " + why); };
  if (op.has_target() && !makers.contains(op.target)) refuse("no call creates a task named " + op.target);
  if ((op.verb == Verb::get || op.verb == Verb::cancel) && makers.at(op.target) != Verb::submit) {
    refuse(op.target + " has no future; create it with submit");
  }
  if (op.verb == Verb::remove && makers.at(op.target) > Verb::submit) refuse("a task of a batch cannot be removed");
  if (op.verb == Verb::resize && (op.core < 0 || op.maximum < std::max(op.core, 1))) {
    refuse("sizes need 0 <= core <= maximum and 1 <= maximum");
  }
  if (op.verb == Verb::capacity && (op.capacity < 1 || !can_set_capacity(scenario.config))) {
    refuse("a capacity is at least 1, and a synchronous, a custom or a stealing queue has none to set");
  }
  if (op.verb == Verb::core_timeout && op.flag && scenario.zero_keep_alive) refuse("keep-alive is zero");
  for (const TaskSpec& task : op.tasks) {
    if (task.body == Body::lingers && scenario.stacks > 0) refuse("a task cannot linger while \"stacks\" are limited");
  }
}

Json to_json(const std::vector<Op>& ops) {
  Json list = Json::array();
  for (const Op& op : ops) list.push_back(to_text(op));
  return list;
}

std::string line_for(const std::string& label, const std::vector<Op>& ops) {
  std::string text;
  for (const Op& op : ops) text += (text.empty() ? "" : "; ") + to_text(op);
  return "  " + label + " " + text + "\n";
}

}  // namespace

std::vector<const Op*> all_ops(const Scenario& scenario) {
  std::vector<const Op*> all;
  collect_ops(scenario.setup, all);
  for (const auto& thread : scenario.threads) collect_ops(thread, all);
  return all;
}

void validate(const Scenario& scenario) {
  if (scenario.threads.empty() || scenario.threads.size() > Scenario::most_threads) {
    throw BadInput("a scenario has 1 to " + std::to_string(Scenario::most_threads) + " threads");
  }
  if (scenario.zero_keep_alive && scenario.config.sizes.core_times_out) {
    throw BadInput(R"("core_timeout" and "zero_keep_alive" cannot both be true)");
  }
  const std::vector<const Op*> ops = all_ops(scenario);
  if (ops.size() > Scenario::most_calls) {
    throw BadInput("a scenario has at most " + std::to_string(Scenario::most_calls) + " calls");
  }
  Makers makers;
  for (const Op* op : ops) {
    for (const TaskSpec& task : op->tasks) {
      if (!makers.emplace(task.name, op->verb).second) throw BadInput("two tasks are named " + task.name);
    }
  }
  for (const Op* op : ops) validate(*op, makers, scenario);
  for (const Scenario::Ban& ban : scenario.never) {
    if (!ban.task.empty() && !makers.contains(ban.task)) {
      throw BadInput("\"never\": no call creates a task named " + in_quotes(ban.task));
    }
  }
}

Scenario scenario_from(const Json& json) {
  Fields fields(json, "the scenario", as_typed);
  fields.require_version(format_version);
  Scenario scenario{fields.text("name", ""), fields.text("about", "")};
  read_pool(fields.value("pool"), scenario);
  if (fields.offers("faults")) read_faults(fields.value("faults"), scenario);
  if (fields.offers("setup")) scenario.setup = read_calls(fields.value("setup"), "setup");
  for (const Json& thread : fields.list("threads")) {
    scenario.threads.push_back(read_calls(thread, "thread " + std::to_string(scenario.threads.size() + 1)));
  }
  read_claims(fields, scenario);
  fields.refuse_other_keys();
  validate(scenario);
  return scenario;
}

Scenario parse_scenario(std::string_view json) { return scenario_from(parse_json(json)); }

Json to_json(const Scenario& scenario) {
  Json json{{"version", format_version}};
  if (!scenario.name.empty()) json["name"] = scenario.name;
  if (!scenario.about.empty()) json["about"] = scenario.about;
  json["pool"] = to_json(scenario.config);
  json["pool"]["policy"] = name_in(policy_names, scenario.policy);
  if (scenario.zero_keep_alive) json["pool"]["zero_keep_alive"] = true;
  if (scenario.removes_on_cancel) json["pool"]["remove_on_cancel"] = true;
  if (scenario.keeps_worker_on_error) json["pool"]["keep_worker_on_error"] = true;
  if (scenario.faults.spawn_failures > 0) json["faults"]["spawn_failures"] = scenario.faults.spawn_failures;
  if (scenario.faults.spurious_wakes > 0) json["faults"]["spurious_wakes"] = scenario.faults.spurious_wakes;
  if (scenario.stacks > 0) json["faults"]["stacks"] = scenario.stacks;
  if (scenario.deserters > 0) json["faults"]["deserters"] = scenario.deserters;
  if (!scenario.setup.empty()) json["setup"] = to_json(scenario.setup);
  for (const auto& thread : scenario.threads) json["threads"].push_back(to_json(thread));
  if (scenario.allows_deadlock) json["allow"].push_back("deadlock");
  for (const auto& [task, fate] : scenario.never) {
    json["never"].push_back((task.empty() ? "" : task + " ") + name_in(fate_names, fate));
  }
  return json;
}

std::string to_text(const Scenario& scenario) {
  const Json json = to_json(scenario);
  std::string text = "  pool:  " + to_line(json["pool"]) + "\n";
  if (json.contains("faults")) text += "  up to: " + to_line(json["faults"]) + "\n";
  if (!scenario.setup.empty()) text += line_for("setup:", scenario.setup);
  for (std::size_t i = 0; i < scenario.threads.size(); ++i) {
    text += line_for("T" + std::to_string(i + 1) + ":   ", scenario.threads[i]);
  }
  if (json.contains("never")) text += "  never: " + to_line(json["never"]) + "\n";
  return text;
}

}  // namespace tpe::audit
