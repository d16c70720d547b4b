#include "src/porting/trace.h"

#include <limits>

#include "src/formats/config.h"
#include "src/formats/json.h"

namespace tpe::audit {
namespace {

using model::Event;
using model::Kind;
using model::Operation;

constexpr int format_version = 1;

// For both reading and writing.
template <class Codec>
void transcribe(Event& e, Codec& codec) {
  using namespace model::member;
  if (e.has(thread)) codec.id("thread", e.thread);
  if (e.kind == Kind::start) codec.optional_id("thread", e.thread);  // a stealing queue's order depends on it
  if (e.has(operation)) codec.choice("op", e.operation, model::operation_names);
  if (e.has(worker)) codec.id("worker", e.worker);
  const bool begins_execute = e.kind == Kind::call && e.operation == Operation::execute;
  const bool is_a_wait = e.operation == Operation::await_idle || e.operation == Operation::await_termination;
  if (e.has(task) || begins_execute) codec.id("task", e.task);
  if (e.has(first_task)) codec.optional_id("task", e.task);
  if (begins_execute) codec.optional_integer("priority", e.priority);
  if (e.kind == Kind::return_ && is_a_wait) codec.flag("result", e.result);
  if (e.kind == Kind::call) codec.optional_flag("own_task", e.is_from_own_task);
  if (e.has(capacity)) codec.integer("capacity", e.capacity);
  if (e.has(reason)) codec.choice("reason", e.reason, model::reason_names);
  if (e.has(had_no_thread)) codec.flag("failed", e.had_no_thread);
  if (e.has(is_interrupted)) codec.flag("interrupted", e.is_interrupted);
  if (e.has(threw)) codec.flag("threw", e.threw);
  if (e.has(state)) {
    codec.optional_flag("drain", e.drains);
    codec.choice("state", e.state, model::state_names);
  }
  if (e.has(sizes)) {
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
  void optional_flag(const char* key, bool value) {
    if (value) flag(key, value);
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
  void optional_flag(const char* key, bool& value) { value = fields.flag(key, false); }
  void optional_integer(const char* key, int& value) { value = fields.integer(key, Limits::min(), Limits::max(), 0); }
};

}  // namespace

model::Config read_trace_header(const Json& json) {
  Fields header(json, "the first line");
  header.require_version(format_version);
  Fields pool(header.value("pool"), "\"pool\"");
  const model::Config config = read_config(pool);
  pool.refuse_other_keys();
  return config;
}

Event read_event(Fields& line) {
  Event event{line.choice<Kind>("event", model::kind_names)};
  Reader reader{line};
  transcribe(event, reader);
  if (event.kind == Kind::call && event.operation == Operation::execute && event.task == model::no_task) {
    throw BadInput("tasks are numbered from 1");
  }
  return event;
}

void print_trace(std::ostream& out, const model::Config& config, const History& history, bool has_come_to_rest) {
  out << to_line({{"version", format_version}, {"pool", to_json(config)}}) << '\n';
  for (const History::Line& line : history.lines) {
    if (!line.event) continue;
    Event event = *line.event;
    if (event.kind == Kind::start && config.order != model::Order::stealing) event.thread = 0;
    Writer writer{{{"event", name_in(model::kind_names, event.kind)}}};
    transcribe(event, writer);
    out << to_line(writer.json) << '\n';
  }
  if (has_come_to_rest) out << R"({"event":"rest","final":true})" << '\n';
  out << trace_end << '\n';
}

}  // namespace tpe::audit
