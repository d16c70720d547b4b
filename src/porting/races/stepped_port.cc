#include "src/porting/races/stepped_port.h"

#include "src/porting/adapter.h"
#include "src/porting/trace.h"

namespace tpe::audit {
namespace {

constexpr auto how_names = names("go", "time_out", "fail");
constexpr auto note_names = names("perform", "answer", "run");
constexpr int most_threads = 1000;

// Written by hand, since a search sends millions.
std::string text_of(Turn turn) {
  return "[" + std::to_string(turn.thread) + ",\"" + name_in(how_names, turn.how) + "\"]";
}

void require_task(model::Id task, const Program& program) {
  if (task > program.task_names.size()) throw BadInput("this scenario has no task " + std::to_string(task));
}

Note read_note(Fields& fields, const Program& program) {
  Note note{fields.choice<Note::Kind>("event", note_names)};
  const bool is_run = note.kind == Note::Kind::run;
  note.number = static_cast<std::size_t>(is_run ? fields.integer("task", 1, static_cast<int>(program.task_names.size()))
                                                : fields.integer("id", 0, static_cast<int>(program.calls.size()) - 1));
  if (note.kind == Note::Kind::answer) {
    note.is_refused = fields.choice<int>("answer", names("ok", "refused", "ran_on_caller")) == 1;
  }
  return note;
}

std::variant<model::Event, Note> read_event_or_note(Json json, const Program& program) {
  Fields fields(json, "an event");
  if (std::ranges::count(note_names, fields.text("event")) > 0) return read_note(fields, program);
  json["thread"] = 0U;  // whichever has the turn
  const model::Event event = read_event(fields);
  require_task(event.task, program);
  return event;
}

Reply read_reply(const Json& json, const Program& program) {
  Fields fields(json, "the reply");
  Reply reply;
  for (const Json& event : fields.list("events")) reply.events.push_back(read_event_or_note(event, program));
  reply.point.kind = fields.choice<Point::Kind>("point", Point::kind_names);
  if (reply.point.kind != Point::Kind::end) reply.point.at = fields.text("at");
  reply.point.object = std::hash<std::string>()(reply.point.at);
  for (const Json& thread : fields.list("ready")) {
    if (!thread.is_number_unsigned() || thread >= most_threads) throw BadInput("\"ready\" must list thread numbers");
    reply.ready.push_back(thread);
  }
  reply.digest = std::hash<std::string>()(json["events"].dump() + reply.point.text());
  return reply;
}

}  // namespace

std::string Point::text() const {
  const std::string quoted = in_quotes(at);
  const std::string word = kind == Kind::start ? "start" : name_in(kind_names, kind);
  return at.empty() ? word : word + " " + quoted;
}

const Reply& SteppedPort::take(Turn turn) {
  if (position_ == path_.size() && position_ > 0) {
    send(R"({"op":"step","turns":[)", turn);
    receive_from(turn);
  } else if (path_.empty() || path_[position_].turn != turn) {
    start_again_and_take(turn);
  }
  return path_[position_++].reply->second;
}

void SteppedPort::start_again_and_take(Turn turn) {
  path_.resize(position_);
  std::string request = program_.request.substr(0, program_.request.size() - 1) + R"(,"turns":[)";
  for (const Step& step : path_) request += text_of(step.turn) + ",";
  send(std::move(request), turn);
  for (const Step& step : path_) {
    const Known::value_type& again = receive();
    if (&again == step.reply) continue;
    const auto safe = [](const std::string& line) { return shortened(to_line(JsonLines::parse_line(line)), 400); };
    throw AdapterFailure("the same turns must give the same replies, but turn " +
                         std::to_string(&step - path_.data() + 1) + " gave\n  " + safe(step.reply->first) +
                         "\nand then\n  " + safe(again.first) +
                         "\nLook for an address, a clock, a hash table's order or a thread that runs out of turn");
  }
  receive_from(turn);
}

void SteppedPort::send(std::string request, Turn last) {
  adapter_.send(std::move(request) + text_of(last) + R"(],"ahead":)" + std::to_string(turns_ahead_) + "}");
}

// The reply to that turn, and to each that the port has taken ahead.
void SteppedPort::receive_from(Turn turn) {
  path_.push_back({turn, &receive()});
  for (int i = 0; i < turns_ahead_ && std::ranges::count(path_.back().reply->second.ready, turn.thread) > 0; ++i) {
    path_.push_back({{turn.thread}, &receive()});
  }
}

const SteppedPort::Known::value_type& SteppedPort::receive() try {
  std::string line(adapter_.receive());
  if (const auto found = known_.find(line); found != known_.end()) return *found;
  Reply reply = read_reply(JsonLines::parse_line(line), program_);
  return *known_.emplace(std::move(line), std::move(reply)).first;
} catch (const BadInput& error) {
  throw AdapterFailure(std::string("its reply is unusable: ") + error.what());
}

}  // namespace tpe::audit
