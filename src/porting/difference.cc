#include "src/porting/difference.h"

#include "src/formats/json.h"
#include "src/porting/protocol.h"

namespace tpe::audit {
namespace {

using model::Id;
using model::Phase;
using Verb = model::Command::Verb;

// What a pool does comes before what it counts, since a difference in the first usually drags the second along.
constexpr auto behaviour = names("answer", "state", "pool_size", "queued", "running", "interrupted", "drained");
constexpr auto bookkeeping = names("active", "largest", "completed", "rejected", "tasks", "terminated_calls");

// Of the model's branches, those that tell one use of a request from another. The first that was taken is used.
constexpr auto telling_branches =
    names("reject as shut down", "discard oldest, with none to drop", "reject as saturated", "hand off",
          "rescue at count 0", "enqueue", "grow past core", "core worker beside an idle one", "core worker",
          "throw, replaced", "throw, not replaced", "core times out", "time out", "core outlasts keep-alive",
          "sizes out of range", "core above maximum", "raised core starts a worker", "retire above maximum",
          "prestart refused", "remove refused", "shut down again");

std::string circumstances_of(const model::Settled& pool) {
  const auto* branch = std::ranges::find_first_of(telling_branches, pool.branches);
  if (branch == telling_branches.end()) return "";
  const bool is_taken_at_once = *branch == "enqueue" && pool.state.queue.empty();
  return " (" + std::string(*branch) + (is_taken_at_once ? " for an idle worker)" : ")");
}

std::string how_it_differs(const Json& expected, const Json& actual) {
  if (actual.is_string()) return "is " + actual.get<std::string>();
  if (actual.is_number()) return actual > expected ? "higher" : "lower";
  return actual.size() == expected.size() ? "differs" : actual.size() > expected.size() ? "longer" : "shorter";
}

// The queue as it was, with the new task if there is one, less the tasks that the reply shows elsewhere.
std::optional<model::State> with_queue_of(const Difference& difference, const model::State& before) {
  const model::Figures& actual = difference.actual;
  model::State state = difference.sequence.latest.state;
  const auto fits = [&] {
    const auto take_out = [&state](Id task) {
      if (const auto entry = state.rank_of.extract(task)) state.queue.erase(entry.mapped());
    };
    std::ranges::for_each(actual.running, take_out);
    std::ranges::for_each(actual.drained, take_out);
    return std::cmp_equal(state.queue.size(), actual.queued);
  };
  if (fits()) return state;
  state.queue = before.queue;
  state.rank_of = before.rank_of;
  if (fits()) return state;

  if (difference.sequence.steps.empty()) return std::nullopt;
  const model::Command& command = difference.sequence.steps.back().command;
  if (command.verb != Verb::execute) return std::nullopt;
  state.enqueue(command.task, command.priority);
  return fits() ? std::optional(state) : std::nullopt;
}

void take_workers_from(const model::Figures& actual, model::Settled& pool) {
  pool.state.workers.clear();
  for (const Id task : actual.running) {
    pool.state.workers[++pool.workers_made] = {
        .phase = Phase::running, .task = task, .interrupted = actual.interrupted.contains(task)};
  }
  while (pool.state.pool_size() < actual.pool_size) pool.state.workers[++pool.workers_made] = {.phase = Phase::idle};
  // An event with no effect, so that the idle workers have seen the pool as it is now.
  pool.state = model::step(std::move(pool.state), {.kind = model::Kind::interrupt}).state;
}

// The model takes the next command only from a pool in which it would itself have nothing left to do.
bool is_settled(const model::Settled& pool) {
  model::Settled probe = pool;
  try {
    probe = model::apply(std::move(probe), {.verb = Verb::remove, .task = model::no_task});
  } catch (const std::logic_error&) {
    return false;
  }
  return probe.branches.size() == 1 && probe.figures.pool_size == pool.figures.pool_size;
}

}  // namespace

std::string Difference::name() const {
  const Json wanted = to_json(expected());
  const Json got = to_json(actual);
  const auto differs = [&](std::string_view key) { return wanted[std::string(key)] != got[std::string(key)]; };
  std::string text = sequence.steps.empty() ? "new" : name_in(command_names, sequence.steps.back().command.verb);
  const auto* figure = std::ranges::find_if(behaviour, differs);
  if (figure == behaviour.end()) {
    figure = std::ranges::find_if(bookkeeping, differs);
  } else {
    text += circumstances_of(sequence.latest);
  }
  const std::string key(*figure);
  return text + ": " + key + " " + how_it_differs(wanted[key], got[key]);
}

std::optional<model::Settled> Difference::as_the_port_has_it(const model::Settled& before) const {
  constexpr int most_workers = 1000;
  const std::optional<model::State> state = with_queue_of(*this, before.state);
  if (!state || actual.pool_size > most_workers || actual.running.contains(model::no_task)) return std::nullopt;
  model::Settled pool = sequence.latest;
  pool.state = *state;
  pool.state.run_state = actual.state;
  pool.figures = actual;
  if (actual.answer != expected().answer && !sequence.steps.empty()) {
    const Verb verb = sequence.steps.back().command.verb;
    const bool sets_sizes = verb == Verb::resize || verb == Verb::set_core || verb == Verb::core_timeout;
    if (sets_sizes && actual.answer == model::Answer::ok) return std::nullopt;  // sizes that the model cannot have
    pool.state.config = before.state.config;
  }
  take_workers_from(actual, pool);
  return is_settled(pool) ? std::optional(pool) : std::nullopt;
}

std::set<std::string> load_accepted(const std::string& path) try {
  const Json json = parse_json_file(path);
  Fields fields(json, "the file");
  fields.require_version(1);
  std::set<std::string> accepted;
  for (const Json& name : fields.list("accept")) {
    if (!name.is_string()) throw BadInput("\"accept\" must list the names of differences, as --keep-going prints them");
    accepted.insert(name.get<std::string>());
  }
  fields.refuse_other_keys();
  return accepted;
} catch (const BadInput& error) {
  throw BadInput(to_line(path) + ": " + error.what());
}

}  // namespace tpe::audit
