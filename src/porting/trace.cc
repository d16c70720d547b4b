#include "src/porting/trace.h"

#include <limits>
#include <utility>

#include "model/step.h"
#include "src/formats/config.h"
#include "src/formats/json.h"
#include "src/formats/names.h"

namespace tpe::audit {
namespace {

using model::Event;
using model::Kind;
using model::Operation;

constexpr int format_version = 1;

// The model's work for each event grows with these, so a bound on them keeps a check linear in the events.
constexpr std::size_t most_workers_and_calls = 4096;

template <class... Kinds>
bool is_one_of(Kind kind, Kinds... kinds) {
  return ((kind == kinds) || ...);
}

// The one list of which event has which members, for both reading and writing.
template <class Codec>
void transcribe(Event& e, Codec& codec) {
  using enum Kind;
  if (is_one_of(e.kind, call, return_, reject, reserve, roll_back, enqueue, hand_off, withdraw)) {
    codec.id("thread", e.thread);
  }
  if (is_one_of(e.kind, call, return_)) codec.choice("op", e.operation, operation_names);
  if (is_one_of(e.kind, reserve, register_, roll_back, hand_off, dequeue, start, interrupt, finish, time_out, retire,
                deregister)) {
    codec.id("worker", e.worker);
  }
  const bool begins_execute = e.kind == call && e.operation == Operation::execute;
  if (begins_execute || is_one_of(e.kind, reject, enqueue, hand_off, dequeue, withdraw, drain, drop, start)) {
    codec.id("task", e.task);
  }
  if (e.kind == reserve) codec.optional_id("task", e.task);
  if (begins_execute) codec.optional_integer("priority", e.priority);
  if (e.kind == return_ && (e.operation == Operation::await_idle || e.operation == Operation::await_termination)) {
    codec.flag("result", e.flag);
  }
  if (e.kind == reject) codec.choice("reason", e.reason, reason_names);
  if (e.kind == roll_back) codec.flag("failed", e.flag);
  if (e.kind == start) codec.flag("interrupted", e.flag);
  if (e.kind == finish) codec.flag("threw", e.flag);
  if (e.kind == advance) codec.choice("state", e.state, state_names);
  if (e.kind == reconfigure) {
    codec.integer("core", e.sizes.core);
    codec.integer("maximum", e.sizes.maximum);
    codec.flag("core_timeout", e.sizes.core_times_out);
  }
}

struct Writer {
  Json json;

  void id(const char* key, model::Id value) { json[key] = value; }
  void integer(const char* key, int value) { json[key] = value; }
  void flag(const char* key, bool value) { json[key] = value; }
  void choice(const char* key, auto value, Names words) { json[key] = name_in(words, value); }
  void optional_id(const char* key, model::Id value) {
    if (value != model::no_task) id(key, value);
  }
  void optional_integer(const char* key, int value) {
    if (value != 0) integer(key, value);
  }
};

struct Reader {
  using Limits = std::numeric_limits<int>;
  Fields& fields;

  void id(const char* key, model::Id& value) { value = fields.natural(key); }
  void integer(const char* key, int& value) { value = fields.integer(key, Limits::min(), Limits::max()); }
  void flag(const char* key, bool& value) { value = fields.flag(key); }
  template <class Enum>
  void choice(const char* key, Enum& value, Names words) {
    value = fields.choice<Enum>(key, words);
  }
  void optional_id(const char* key, model::Id& value) { value = fields.natural(key, model::no_task); }
  void optional_integer(const char* key, int& value) { value = fields.integer(key, Limits::min(), Limits::max(), 0); }
};

model::Config read_header(const std::optional<Json>& json) {
  if (!json) throw BadInput("the trace is empty");
  Fields header(*json, "the first line");
  header.require_version(format_version);
  Fields pool(header.value("pool"), "\"pool\"");
  const model::Config config = read_config(pool);
  pool.refuse_other_keys();
  return config;
}

model::Verdict judge(model::State& state, Fields& line) {
  if (line.text("event") == "rest") {
    return model::obligations(state, line.flag("final", false) ? model::Rest::final : model::Rest::time_outs_pending);
  }
  Event event{line.choice<Kind>("event", kind_names)};
  Reader reader{line};
  transcribe(event, reader);
  if (event.kind == Kind::call && event.operation == Operation::execute && event.task == model::no_task) {
    throw BadInput("tasks are numbered from 1");
  }
  model::Step next = model::step(std::move(state), event);
  state = std::move(next.state);
  if (state.workers.size() + state.calls.size() > most_workers_and_calls) {
    throw BadInput("past the limit of " + std::to_string(most_workers_and_calls) + " workers and open calls at once");
  }
  return next.verdict;
}

ExitCode check_lines(JsonLines& lines, std::ostream& out) {
  model::State state{read_header(lines.next())};
  std::size_t events = 0;
  while (const std::optional<Json> json = lines.next()) {
    Fields line(*json, "an event");
    if (line.text("event") == "end") {
      if (lines.next()) throw BadInput("there is more after the end event");
      out << (events == 0 ? "UNFINISHED: the trace has " : "PASSED: the model accepts all ") << events << " events.\n";
      return events == 0 ? ExitCode::unfinished : ExitCode::passed;
    }
    if (const auto violation = judge(state, line).violation) {
      out << "line " << lines.line_number() << ": " << to_line(*json) << "\nVIOLATED "
          << model::name_of(violation->property) << ": " << violation->rule << '\n';
      return ExitCode::violated;
    }
    ++events;
  }
  throw BadInput("the trace is cut off: its last line must be " + trace_end());
}

}  // namespace

std::string trace_header(const model::Config& config) {
  return to_line({{"version", format_version}, {"pool", to_json(config)}});
}

std::string trace_line(const Event& event) {
  Writer writer{{{"event", name_in(kind_names, event.kind)}}};
  Event copy = event;
  transcribe(copy, writer);
  return to_line(writer.json);
}

std::string trace_rest() { return R"({"event":"rest","final":true})"; }
std::string trace_end() { return R"({"event":"end"})"; }

ExitCode check_trace(std::istream& in, std::ostream& out) {
  JsonLines lines(in);
  try {
    return check_lines(lines, out);
  } catch (const BadInput& error) {
    throw lines.located(error);
  }
}

}  // namespace tpe::audit
