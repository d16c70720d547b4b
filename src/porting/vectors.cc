#include "src/porting/vectors.h"

#include <stdexcept>

#include "src/formats/json.h"
#include "src/porting/protocol.h"

namespace tpe::audit {
namespace {

using model::Command;
using model::Order;
using model::Policy;
using model::unlimited;
using Verb = Command::Verb;

constexpr int vectors_version = 1;

struct Story {
  const char* name;
  model::Config config;
  std::vector<Command> commands;
  Policy policy = Policy::abort;
};

// Only the commands are chosen here. What they lead to comes from the model.
std::vector<Story> stories() {
  const auto execute = [](model::Id task, int priority = 0) { return Command{Verb::execute, task, priority}; };
  const auto finish = [](model::Id task) { return Command{Verb::finish, task}; };
  const auto fail = [](model::Id task) { return Command{Verb::throw_, task}; };
  const auto remove = [](model::Id task) { return Command{Verb::remove, task}; };
  const auto resize = [](int core, int maximum) {
    return Command{.verb = Verb::resize, .core = core, .maximum = maximum};
  };
  const auto set_core = [](int core) { return Command{.verb = Verb::set_core, .core = core}; };
  const Command expire{Verb::expire};
  const Command prestart{Verb::prestart};
  const Command shutdown{Verb::shutdown};
  const Command shutdown_now{Verb::shutdown_now};
  const Command core_timeout{.verb = Verb::core_timeout, .allow = true};
  const model::Config one_worker{{1, 1}};
  const model::Config one_slot{{1, 1}, Order::fifo, 1};

  return {
      {"core, then the queue, then growth, then rejection",
       {{1, 2}, Order::fifo, 1},
       {execute(1), execute(2), execute(3), execute(4), finish(1)}},
      {"below core, a task gets a new worker even if one is idle", {{2, 2}}, {prestart, execute(1), prestart}},
      {"with core 0, a queued task gets one worker", {{0, 2}}, {execute(1), execute(2)}},
      {"a synchronous queue takes a task only for a waiting worker",
       {{0, 2}, Order::fifo, 0},
       {execute(1), finish(1), execute(2), execute(3), execute(4)}},
      {"priority first, then age",
       {{1, 1}, Order::priority, unlimited},
       {execute(1), execute(2), execute(3, 1), execute(4, 1), finish(1), finish(3)}},
      {"newest first", {{1, 1}, Order::lifo, unlimited}, {execute(1), execute(2), execute(3), finish(1)}},
      {"keep-alive spares the core", {{1, 2}, Order::fifo, 0}, {execute(1), execute(2), finish(1), finish(2), expire}},
      {"core time-out spares nobody", one_worker, {prestart, core_timeout, expire}},
      {"a worker whose task throws is replaced while there is work",
       one_worker,
       {execute(1), execute(2), execute(3), fail(1), shutdown, fail(2), fail(3)}},
      {"resizing",
       one_worker,
       {execute(1), execute(2), execute(3), resize(2, 2), resize(1, 1), finish(1), resize(2, 1), resize(0, 0),
        set_core(0)}},
      {"remove", one_worker, {execute(1), execute(2), remove(1), remove(2)}},
      {"shutdown runs what is queued",
       one_worker,
       {execute(1), execute(2), shutdown, execute(3), finish(1), finish(2), shutdown}},
      {"shutdown_now interrupts and drains",
       one_worker,
       {execute(1), execute(2), execute(3), shutdown, shutdown_now, finish(1)}},
      {"shutdown_now with nothing to do", one_worker, {prestart, shutdown_now, shutdown}},
      {"caller-runs", one_slot, {execute(1), execute(2), execute(3), shutdown, execute(4)}, Policy::caller_runs},
      {"discard", one_slot, {execute(1), execute(2), execute(3), finish(1)}, Policy::discard},
      {"discard-oldest", one_slot, {execute(1), execute(2), execute(3), finish(1)}, Policy::discard_oldest},
      {"discard-oldest with nothing to discard",
       {{1, 1}, Order::fifo, 0},
       {execute(1), execute(2)},
       Policy::discard_oldest},
      {"a maximum of 2^29", {{0, 1 << 29}, Order::fifo, 0}, {execute(1)}},
      {"core cannot pass the maximum", one_worker, {set_core(2)}},
  };
}

// The figures that differ from those before. An answer other than ok, and a drain, belong to one command.
Json changes(model::Figures before, const model::Figures& after) {
  before.answer = model::Answer::ok;
  before.drained.clear();
  const Json old_values = to_json(before);
  const Json new_values = to_json(after);
  Json changed = Json::object();
  for (const auto& item : new_values.items()) {
    if (item.value() != old_values[item.key()]) changed[item.key()] = item.value();
  }
  return changed;
}

// Takes the step, and returns its line.
Json line_for(Sequence& sequence, const Command& command) {
  const model::Figures before = sequence.latest.figures;
  if (!sequence.append(command)) throw BadInput(to_text(command) + " is not possible at this point");
  Json line{{"send", to_json(command)}, {"changes", changes(before, sequence.latest.figures)}};
  if (const auto deviation = sequence.steps.back().deviation) line["deviation"] = *deviation;
  return line;
}

void read_line(const Json& json, std::vector<Sequence>& sequences) {
  Fields line(json, "a vector's line");
  Fields request(line.value("send"), "\"send\"");
  if (line.has("case") || sequences.empty()) {
    sequences.push_back({line.text("case"), read_new_pool(request)});
  } else {
    const Json expected = line_for(sequences.back(), read_command(request))["changes"];
    if (nlohmann::json(expected) != nlohmann::json(line.value("changes"))) {  // whatever the order of the keys
      throw BadInput("the model disagrees: its changes are " + to_line(expected));
    }
  }
  request.refuse_other_keys();
}

}  // namespace

std::string generate_vectors() {
  std::string text = to_line({{"version", vectors_version}}) + "\n";
  std::set<std::string_view> missed = model::all_branches();
  for (const Story& story : stories()) {
    Sequence sequence{story.name, {{story.config}, story.policy}};
    text += "\n" + to_line({{"case", story.name}, {"send", new_pool_request(sequence.initial)}}) + "\n";
    for (const Command& command : story.commands) {
      text += to_line(line_for(sequence, command)) + "\n";
      for (const std::string_view branch : sequence.latest.branches) missed.erase(branch);
    }
  }
  if (!missed.empty()) throw std::logic_error("no vector takes the branch: " + std::string(*missed.begin()));
  return text;
}

std::vector<Sequence> read_vectors(std::istream& in) {
  JsonLines lines(in);
  try {
    Fields(lines.next().value_or(Json::object()), "the first line").require_version(vectors_version);
    std::vector<Sequence> sequences;
    while (const std::optional<Json> json = lines.next()) read_line(*json, sequences);
    return sequences;
  } catch (const BadInput& error) {
    throw lines.located(error);
  }
}

}  // namespace tpe::audit
