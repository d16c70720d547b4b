#include "src/scenario/op.h"

#include <algorithm>
#include <deque>
#include <sstream>
#include <utility>

#include "src/formats/json.h"

namespace tpe::audit {
namespace {

using Verb = Op::Verb;
using Body = TaskSpec::Body;
using enum Spelling;

constexpr auto verb_names = names("execute", "submit", "invoke_all", "invoke_any", "collect", "get", "cancel", "remove",
                                  "release", "purge", "resize", "core_timeout", "capacity", "prestart", "drain",
                                  "shutdown", "shutdown_now", "await_idle", "await_termination", "close");
constexpr auto body_names = names("returns", "blocks", "throws", "calls", "holds", "lingers");
constexpr auto may_follow_a_name =
    names("priority", "blocks", "throws", "calls", "holds", "lingers", "and", "then", ")");
constexpr auto switch_names = names("off", "on");

bool may_be_timed(const Op& op) { return op.verb >= Verb::await_idle || op.is_batch(); }

class CallParser {
 public:
  explicit CallParser(const std::string& text) {
    constexpr std::size_t longest_call = 400;
    if (text.size() > longest_call) throw BadInput("a call has at most " + std::to_string(longest_call) + " bytes");
    std::string spaced;
    for (const char c : text) spaced += c == '(' || c == ')' ? std::string{' ', c, ' '} : std::string{c};
    std::istringstream in(spaced);
    for (std::string word; in >> word;) words_.push_back(word);
  }

  Op whole_call() {
    Op op = call();
    if (!words_.empty()) throw BadInput("did not expect " + in_quotes(words_.front()));
    return op;
  }

 private:
  Op call() {
    if (!skip("(")) return bare_call();
    Op op = bare_call();
    if (!skip(")")) throw BadInput("a ) is missing");
    return op;
  }

  Op bare_call() {
    Op op{static_cast<Verb>(index_of(word("a verb"), verb_names, "the verb", as_typed))};
    if (may_be_timed(op) && !(op.is_batch() && is_at_a_task())) op.flag = skip("timed");
    if (op.creates_tasks()) op.tasks.push_back(task());
    while (op.is_batch() && skip("and")) op.tasks.push_back(task());
    if (op.has_target()) op.target = name();
    if (op.verb == Verb::cancel) op.flag = skip("interrupt");
    if (op.verb == Verb::core_timeout)
      op.flag = index_of(word("on or off"), switch_names, "core_timeout", as_typed) == 1;
    if (op.verb == Verb::capacity) op.capacity = number("the capacity");
    if (op.verb == Verb::resize) {
      op.core = number("the core size");
      op.maximum = number("the maximum size");
    }
    return op;
  }

  // A task may be named "Timed". Only what follows it tells that from the keyword.
  [[nodiscard]] bool is_at_a_task() const {
    if (words_.empty() || words_.front() == "timed") return false;
    return words_.size() == 1 || std::ranges::count(may_follow_a_name, words_[1]) > 0;
  }

  TaskSpec task() {
    TaskSpec spec{name()};
    if (skip("priority")) spec.priority = number("a priority");
    for (const Body body : {Body::blocks, Body::throws, Body::calls, Body::holds, Body::lingers}) {
      if (spec.body == Body::returns && skip(name_in(body_names, body))) spec.body = body;
    }
    while (spec.body == Body::calls && (spec.calls.empty() || skip("then"))) spec.calls.push_back(call());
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
    if (const std::optional<int> value = number_in<int>(text)) return *value;
    throw BadInput(what + " must be a whole number, not " + in_quotes(text));
  }

  std::string word(const std::string& what) {
    if (words_.empty()) throw BadInput(what + " is missing");
    std::string first = words_.front();
    words_.pop_front();
    return first;
  }

  bool skip(std::string_view keyword) {
    if (words_.empty() || !spells(words_.front(), keyword, as_typed)) return false;
    words_.pop_front();
    return true;
  }

  std::deque<std::string> words_;
};

// Whether an `and` or a `then` after this call would be read as part of it.
bool is_open_ended(const Op& op) {
  return op.is_batch() || std::ranges::any_of(op.tasks, [](const TaskSpec& task) { return !task.calls.empty(); });
}

std::string to_text(const TaskSpec& task, const Op& maker) {
  std::string text = task.name + (task.priority == 0 ? "" : " priority " + std::to_string(task.priority));
  if (task.body != Body::returns) text += " " + name_in(body_names, task.body);
  for (const Op& call : task.calls) {
    const bool needs_brackets = is_open_ended(call) && (task.calls.size() > 1 || maker.is_batch());
    text += &call == task.calls.data() ? " " : " then ";
    text += needs_brackets ? "(" + to_text(call) + ")" : to_text(call);
  }
  return text;
}

}  // namespace

TaskSpec::TaskSpec(std::string task_name) : name(std::move(task_name)) {}

Op parse_op(const std::string& text) { return CallParser(text).whole_call(); }

std::string to_text(const Op& op) {
  std::string text = name_in(verb_names, op.verb);
  if (may_be_timed(op) && op.flag) text += " timed";
  for (const TaskSpec& task : op.tasks) text += (&task == op.tasks.data() ? " " : " and ") + to_text(task, op);
  if (op.has_target()) text += " " + op.target;
  if (op.verb == Verb::cancel && op.flag) text += " interrupt";
  if (op.verb == Verb::core_timeout) text += " " + name_in(switch_names, op.flag);
  if (op.verb == Verb::capacity) text += " " + std::to_string(op.capacity);
  if (op.verb == Verb::resize) text += " " + std::to_string(op.core) + " " + std::to_string(op.maximum);
  return text;
}

std::string brief_text(Op op) {
  for (TaskSpec& task : op.tasks) task = TaskSpec(task.name);
  return to_text(op);
}

}  // namespace tpe::audit
