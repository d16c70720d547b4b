#include "src/porting/protocol.h"

#include <limits>
#include <utility>

#include "src/formats/config.h"
#include "src/formats/json.h"

namespace tpe::audit {
namespace {

using model::Figures;
using Verb = model::Command::Verb;
using Limits = std::numeric_limits<int>;

constexpr auto answer_names = names("ok", "refused", "ran_on_caller");

constexpr std::array counters{
    std::pair{"pool_size", &Figures::pool_size}, std::pair{"active", &Figures::active},
    std::pair{"largest", &Figures::largest},     std::pair{"queued", &Figures::queued},
    std::pair{"tasks", &Figures::tasks},         std::pair{"completed", &Figures::completed},
    std::pair{"rejected", &Figures::rejected},   std::pair{"terminated_calls", &Figures::terminated_calls}};

bool names_task(Verb verb) { return verb <= Verb::throw_ || verb == Verb::remove; }

template <class Container>
Container read_tasks(Fields& fields, const std::string& key) {
  Container tasks;
  for (const Json& task : fields.list(key)) {
    if (!task.is_number_unsigned()) throw BadInput('"' + key + "\" must be a list of task numbers");
    tasks.insert(tasks.end(), task.get<model::Id>());
  }
  if (tasks.size() != fields.list(key).size()) throw BadInput('"' + key + "\" lists a task twice");
  return tasks;
}

}  // namespace

Json new_pool_request(const model::Settled& pool) {
  Json request{{"op", "new"}};
  request.update(to_json(pool.state.config));
  request["policy"] = name_in(settled_policy_names, pool.policy);
  return request;
}

model::Settled read_new_pool(Fields& request) {
  if (request.text("op") != "new") throw BadInput("a sequence begins with the request \"new\"");
  return {{read_config(request)}, request.choice<model::Policy>("policy", settled_policy_names)};
}

Json to_json(const model::Command& command) {
  Json json{{"op", name_in(command_names, command.verb)}};
  if (names_task(command.verb)) json["task"] = command.task;
  if (command.verb == Verb::execute && command.priority != 0) json["priority"] = command.priority;
  if (command.verb == Verb::resize || command.verb == Verb::set_core) json["core"] = command.core;
  if (command.verb == Verb::resize) json["maximum"] = command.maximum;
  if (command.verb == Verb::core_timeout) json["allow"] = command.allow;
  return json;
}

model::Command read_command(Fields& request) {
  model::Command command{request.choice<Verb>("op", command_names)};
  const Verb verb = command.verb;
  if (names_task(verb)) command.task = static_cast<model::Id>(request.integer("task", 1, Limits::max()));
  if (verb == Verb::execute) command.priority = request.integer("priority", Limits::min(), Limits::max(), 0);
  if (verb == Verb::resize || verb == Verb::set_core)
    command.core = request.integer("core", Limits::min(), Limits::max());
  if (verb == Verb::resize) command.maximum = request.integer("maximum", Limits::min(), Limits::max());
  if (verb == Verb::core_timeout) command.allow = request.flag("allow");
  return command;
}

Json to_json(const Figures& figures) {
  Json json{{"answer", name_in(answer_names, figures.answer)}, {"state", name_in(model::state_names, figures.state)}};
  for (const auto& [key, member] : counters) json[key] = figures.*member;
  json["running"] = figures.running;
  json["interrupted"] = figures.interrupted;
  json["drained"] = figures.drained;
  return json;
}

Figures read_figures(const Json& reply) {
  Fields fields(reply, "the reply");
  Figures figures{fields.choice<model::Answer>("answer", answer_names),
                  fields.choice<model::RunState>("state", model::state_names)};
  for (const auto& [key, member] : counters) figures.*member = fields.integer(key, Limits::min(), Limits::max());
  figures.running = read_tasks<std::set<model::Id>>(fields, "running");
  figures.interrupted = read_tasks<std::set<model::Id>>(fields, "interrupted");
  figures.drained = read_tasks<std::vector<model::Id>>(fields, "drained");
  return figures;
}

std::string to_text(const model::Command& command) { return to_line(to_json(command)); }
std::string to_text(const Figures& figures) { return to_line(to_json(figures)); }

}  // namespace tpe::audit
