#include "src/porting/races/program.h"

#include "src/formats/json.h"
#include "src/porting/protocol.h"

namespace tpe::audit {
namespace {

using Body = TaskSpec::Body;

// Naming what is known, so that whatever the scenario language gains is skipped and never silently ignored.
void require_only(const Json& object, Names known) {
  for (const auto& item : object.items()) {
    if (std::ranges::count(known, item.key()) == 0) throw CannotRun(item.key());
  }
}

class Translator {
 public:
  Translator(Program& program, const Hello& hello) : program_(program), scenario_(program.scenario), hello_(hello) {}

  Json request() {
    Json json{{"op", "race"}};
    json.update(pool());
    std::vector<Op> clean_up;
    for (const Op* op : all_ops(scenario_)) {
      for (const TaskSpec& task : op->tasks) {
        program_.task_names.push_back(task.name);
        if (task.body == Body::blocks) clean_up.push_back({.verb = Op::Verb::release, .target = task.name});
      }
    }
    clean_up.push_back({Op::Verb::shutdown});
    for (const std::vector<Op>& thread : scenario_.threads) json["threads"].push_back(calls(thread));
    json["threads"].push_back(calls(scenario_.setup));
    json["threads"].push_back(calls(clean_up));
    json["threads"].push_back(
        calls(std::vector<Op>(scenario_.faults.spawn_failures > 0 ? 1 : 0, {Op::Verb::shutdown_now})));
    return json;
  }

 private:
  [[nodiscard]] Json pool() const {
    const Json json = to_json(scenario_);
    require_only(json, names("version", "name", "about", "pool", "faults", "setup", "threads"));
    require_only(json.value("faults", Json::object()), names("spawn_failures"));
    const Json& pool = json["pool"];
    require_only(pool, names("core", "maximum", "core_timeout", "queue", "capacity", "policy"));
    const std::string policy = pool["policy"];
    if (scenario_.config.order == model::Order::any) throw CannotRun("a custom queue");
    if (scenario_.config.order == model::Order::stealing) throw CannotRun("a stealing queue");
    if (std::ranges::count(settled_policy_names, policy) == 0) throw CannotRun("a blocking policy");
    if (policy == "discard_oldest" && hello_.deviations.contains(2))
      throw AdapterLacks("discard_oldest without deviation 2");
    need(policy);
    need(pool["queue"]);
    if (scenario_.config.sizes.core_times_out) need("core_timeout");
    return pool;
  }

  Json calls(std::span<const Op> ops) {
    Json list = Json::array();
    for (const Op& op : ops) list.push_back(call(op));
    return list;
  }

  Json call(const Op& op) {
    const std::string text = to_text(op);
    const std::string verb = text.substr(0, text.find(' '));
    const std::string& task = op.tasks.empty() ? op.target : op.tasks.front().name;
    Json json{{"id", program_.calls.size()}, {"op", op.verb == Op::Verb::release ? "finish" : verb}};
    if (!task.empty()) json["task"] = number_of(task);
    program_.calls.push_back(
        {op.verb, brief_text(op), json.value("task", model::no_task), {op.core, op.maximum, op.flag}});
    switch (op.verb) {
      case Op::Verb::execute: json.update(body_of(op.tasks.front())); break;
      case Op::Verb::resize: json.update({{"core", op.core}, {"maximum", op.maximum}}); break;
      case Op::Verb::core_timeout: json["allow"] = op.flag; break;
      case Op::Verb::await_termination: json["timed"] = op.flag; break;
      case Op::Verb::shutdown_now: need("interrupts"); break;
      case Op::Verb::release:
      case Op::Verb::remove:
      case Op::Verb::prestart:
      case Op::Verb::shutdown: break;
      default: throw CannotRun(verb);
    }
    need(json["op"]);
    return json;
  }

  Json body_of(const TaskSpec& task) {
    const bool returns = task.body == Body::returns || task.body == Body::calls;
    if (!returns && task.body != Body::blocks && task.body != Body::throws)
      throw CannotRun("a task that holds or lingers");
    const char* body = returns ? "returns" : task.body == Body::blocks ? "blocks" : "throws";
    if (task.body == Body::throws) need("throw");
    return {{"priority", task.priority}, {"calls", calls(task.calls)}, {"body", body}};
  }

  [[nodiscard]] model::Id number_of(const std::string& task) const {
    return static_cast<model::Id>(std::ranges::find(program_.task_names, task) - program_.task_names.begin()) + 1;
  }

  void need(const std::string& capability) const {
    if (hello_.lacks.contains(capability)) throw AdapterLacks(capability);
  }

  Program& program_;
  const Scenario& scenario_;
  const Hello& hello_;
};

}  // namespace

Program::Program(Scenario from, const Hello& hello) : scenario(std::move(from)) {
  request = to_line(Translator(*this, hello).request());
}

}  // namespace tpe::audit
