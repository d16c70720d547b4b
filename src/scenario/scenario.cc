#include "src/scenario/scenario.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <map>
#include <sstream>

#include "src/formats/config.h"
#include "src/formats/json.h"
#include "src/formats/names.h"

namespace tpe::audit {
namespace {

using Verb = Op::Verb;
using Body = TaskSpec::Body;

constexpr int format_version = 1;
constexpr auto verb_names =
    names("execute", "submit", "invoke_all", "invoke_any", "collect", "get", "cancel", "remove", "release", "purge",
          "resize", "core_timeout", "prestart", "shutdown", "shutdown_now", "await_idle", "await_termination", "close");
constexpr auto policy_names = names("abort", "caller_runs", "discard", "discard_oldest", "block", "block_timed");
constexpr auto switch_names = names("off", "on");

bool may_be_timed(const Op& op) { return op.verb >= Verb::await_idle || op.is_batch(); }

class CallParser {
 public:
  explicit CallParser(const std::string& text) {
    constexpr std::size_t longest_call = 400;
    if (text.size() > longest_call) throw BadInput("a call has at most " + std::to_string(longest_call) + " bytes");
    std::istringstream in(text);
    for (std::string word; in >> word;) words_.push_back(word);
  }

  Op whole_call() {
    Op op = call();
    if (!words_.empty()) throw BadInput("did not expect " + in_quotes(words_.front()));
    return op;
  }

 private:
  Op call() {
    Op op{static_cast<Verb>(index_of(word("a verb"), verb_names, "the verb"))};
    if (may_be_timed(op)) op.flag = skip("timed");
    if (op.creates_tasks()) op.tasks.push_back(task());
    while (op.is_batch() && skip("and")) op.tasks.push_back(task());
    if (op.has_target()) op.target = name();
    if (op.verb == Verb::cancel) op.flag = skip("interrupt");
    if (op.verb == Verb::core_timeout) op.flag = index_of(word("on or off"), switch_names, "core_timeout") == 1;
    if (op.verb == Verb::resize) {
      op.core = number("the core size");
      op.maximum = number("the maximum size");
    }
    return op;
  }

  TaskSpec task() {
    TaskSpec spec{name()};
    if (skip("priority")) spec.priority = number("a priority");
    if (skip("blocks")) {
      spec.body = Body::blocks;
    } else if (skip("throws")) {
      spec.body = Body::throws;
    } else if (skip("calls")) {
      spec.body = Body::calls;
      spec.call = std::make_shared<Op>(call());
    }
    return spec;
  }

  // Names go into lanes, diagrams and shell commands as they are, so they are plain.
  std::string name() {
    constexpr std::size_t longest_name = 16;
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    std::string text = word("a task's name");
    if (text.size() > longest_name || !std::ranges::all_of(text, is_plain) || text == "timed") {
      throw BadInput("a task's name is 1 to 16 ASCII letters, digits or _, other than timed; not " + in_quotes(text));
    }
    return text;
  }

  int number(const std::string& what) {
    const std::string text = word(what);
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) {
      throw BadInput(what + " must be a whole number, not " + in_quotes(text));
    }
    return value;
  }

  std::string word(const std::string& what) {
    if (words_.empty()) throw BadInput(what + " is missing");
    std::string first = words_.front();
    words_.pop_front();
    return first;
  }

  bool skip(std::string_view keyword) {
    if (words_.empty() || words_.front() != keyword) return false;
    words_.pop_front();
    return true;
  }

  std::deque<std::string> words_;
};

std::vector<Op> read_calls(const Json& list, const std::string& where) {
  if (!list.is_array()) throw BadInput(where + R"( must be a list of calls, such as ["execute A", "shutdown"])");
  std::vector<Op> ops;
  for (const Json& entry : list) {
    const std::string place = where + ", call " + std::to_string(ops.size() + 1);
    if (!entry.is_string()) throw BadInput(place + " must be a string, such as \"execute A\"");
    try {
      ops.push_back(CallParser(entry.get<std::string>()).whole_call());
    } catch (const BadInput& error) {
      throw BadInput(place + ", " + in_quotes(entry.get<std::string>()) + ": " + error.what());
    }
  }
  return ops;
}

void read_pool(const Json& json, Scenario& scenario) {
  Fields pool(json, "\"pool\"");
  scenario.config = read_config(pool);
  scenario.policy = pool.choice<Scenario::Policy>("policy", policy_names, Scenario::Policy::abort);
  scenario.zero_keep_alive = pool.flag("zero_keep_alive", false);
  pool.refuse_other_keys();
}

sim::Faults read_faults(const Json& json) {
  Fields fields(json, "\"faults\"");
  const sim::Faults faults{fields.integer("spawn_failures", 0, 99, 0), fields.integer("spurious_wakes", 0, 99, 0)};
  fields.refuse_other_keys();
  return faults;
}

void collect_ops(std::span<const Op> ops, std::vector<const Op*>& all) {
  for (const Op& op : ops) {
    all.push_back(&op);
    for (const TaskSpec& task : op.tasks) {
      if (task.call) collect_ops({task.call.get(), 1}, all);
    }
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
  if (op.verb == Verb::core_timeout && op.flag && scenario.zero_keep_alive) refuse("keep-alive is zero");
  for (const TaskSpec& task : op.tasks) {
    if (task.body == Body::calls && task.call->waits_for_tasks()) refuse("a task may not wait for tasks");
  }
}

Json to_json(const std::vector<Op>& ops) {
  Json list = Json::array();
  for (const Op& op : ops) list.push_back(to_text(op));
  return list;
}

std::string to_text(const TaskSpec& task) {
  std::string text = task.name + (task.priority == 0 ? "" : " priority " + std::to_string(task.priority));
  if (task.body == Body::blocks) text += " blocks";
  if (task.body == Body::throws) text += " throws";
  if (task.body == Body::calls) text += " calls " + to_text(*task.call);
  return text;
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
}

Scenario scenario_from(const Json& json) {
  Fields fields(json, "the scenario");
  fields.require_version(format_version);
  Scenario scenario{fields.text("name", ""), fields.text("about", "")};
  read_pool(fields.value("pool"), scenario);
  if (fields.offers("faults")) scenario.faults = read_faults(fields.value("faults"));
  if (fields.offers("setup")) scenario.setup = read_calls(fields.value("setup"), "setup");
  for (const Json& thread : fields.list("threads")) {
    scenario.threads.push_back(read_calls(thread, "thread " + std::to_string(scenario.threads.size() + 1)));
  }
  fields.refuse_other_keys();
  validate(scenario);
  return scenario;
}

Scenario parse_scenario(std::string_view json) { return scenario_from(parse_json(json)); }

std::string to_text(const Op& op) {
  std::string text = name_in(verb_names, op.verb);
  if (may_be_timed(op) && op.flag) text += " timed";
  for (const TaskSpec& task : op.tasks) text += (&task == op.tasks.data() ? " " : " and ") + to_text(task);
  if (op.has_target()) text += " " + op.target;
  if (op.verb == Verb::cancel && op.flag) text += " interrupt";
  if (op.verb == Verb::core_timeout) text += " " + name_in(switch_names, op.flag);
  if (op.verb == Verb::resize) text += " " + std::to_string(op.core) + " " + std::to_string(op.maximum);
  return text;
}

Json to_json(const Scenario& scenario) {
  Json json{{"version", format_version}};
  if (!scenario.name.empty()) json["name"] = scenario.name;
  if (!scenario.about.empty()) json["about"] = scenario.about;
  json["pool"] = to_json(scenario.config);
  json["pool"]["policy"] = name_in(policy_names, scenario.policy);
  if (scenario.zero_keep_alive) json["pool"]["zero_keep_alive"] = true;
  if (scenario.faults.spawn_failures > 0) json["faults"]["spawn_failures"] = scenario.faults.spawn_failures;
  if (scenario.faults.spurious_wakes > 0) json["faults"]["spurious_wakes"] = scenario.faults.spurious_wakes;
  if (!scenario.setup.empty()) json["setup"] = to_json(scenario.setup);
  for (const auto& thread : scenario.threads) json["threads"].push_back(to_json(thread));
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
  return text;
}

}  // namespace tpe::audit
