#include "src/porting/trace.h"

#include <limits>

#include "src/formats/config.h"
#include "src/formats/json.h"
#include "src/formats/names.h"

namespace tpe::audit {
namespace {

using model::Event;
using model::Kind;
using model::Operation;

constexpr int format_version = 1;

// The one list of which event has which members, for both reading and writing.
template <class Codec>
void transcribe(Event& e, Codec& codec) {
  using enum Kind;
  if (is_one_of(e.kind, call, return_, reject, reserve, roll_back, enqueue, hand_off, withdraw, admit)) {
    codec.id("thread", e.thread);
  }
  if (is_one_of(e.kind, call, return_)) codec.choice("op", e.operation, operation_names);
  if (is_one_of(e.kind, reserve, register_, roll_back, hand_off, dequeue, start, interrupt, finish, time_out, retire,
                deregister, give_back, expire)) {
    codec.id("worker", e.worker);
  }
  const bool begins_execute = e.kind == call && e.operation == Operation::execute;
  if (begins_execute ||
      is_one_of(e.kind, reject, enqueue, hand_off, dequeue, withdraw, drain, drop, start, admit, discharge)) {
    codec.id("task", e.task);
  }
  if (e.kind == reserve) codec.optional_id("task", e.task);
  if (begins_execute) codec.optional_integer("priority", e.priority);
  if (e.kind == return_ && (e.operation == Operation::await_idle || e.operation == Operation::await_termination)) {
    codec.flag("result", e.flag);
  }
  if (e.kind == call) codec.optional_flag("own_task", e.flag);
  if (e.kind == advance) codec.optional_flag("drain", e.flag);
  if (e.kind == set_capacity) codec.integer("capacity", e.capacity);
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
  Event event{line.choice<Kind>("event", kind_names)};
  Reader reader{line};
  transcribe(event, reader);
  if (event.kind == Kind::call && event.operation == Operation::execute && event.task == model::no_task) {
    throw BadInput("tasks are numbered from 1");
  }
  return event;
}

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

}  // namespace tpe::audit
