#include "src/porting/trace_lanes.h"

#include <algorithm>
#include <iomanip>
#include <map>
#include <sstream>

#include "src/check/render.h"
#include "src/porting/trace.h"

namespace tpe::audit {
namespace {

using enum model::Kind;

constexpr std::size_t latest_events_shown = 24;

bool is_by_a_thread(model::Kind kind) {
  return is_one_of(kind, call, return_, reject, reserve, roll_back, enqueue, hand_off, withdraw);
}

bool is_by_a_worker(model::Kind kind) {
  return is_one_of(kind, dequeue, start, finish, time_out, retire, deregister, give_back);
}

// A trace does not say who made the other events.
std::string lane_of(const model::Event& event) {
  if (is_by_a_thread(event.kind)) return "thread " + std::to_string(event.thread);
  return is_by_a_worker(event.kind) ? "w" + std::to_string(event.worker) : "pool";
}

std::size_t place_in(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

void append(History& history, model::Event event) {
  const std::size_t lane = place_in(history.thread_names, lane_of(event));
  const std::string task = event.task == model::no_task ? "" : "task " + std::to_string(event.task);
  if (is_one_of(event.kind, call, return_)) {
    const std::string operation(model::name_of(event.operation));
    history.lines.push_back(
        {lane, {}, (event.kind == call ? "> " : "< ") + operation + (task.empty() ? "" : " " + task)});
    return;
  }
  if (!task.empty()) event.task = place_in(history.task_names, task) + 1;
  history.lines.push_back({lane, event});
}

}  // namespace

void TraceLanes::add(std::size_t line_number, const model::Event& event) {
  latest_.push_back({line_number, event});
  if (latest_.size() <= latest_events_shown) return;
  set_aside(latest_.front());
  latest_.pop_front();
}

void TraceLanes::set_aside(const Entry& entry) {
  const model::Event& event = entry.event;
  if (event.task != model::no_task) earlier_of_task_[event.task] = entry;
  if (is_one_of(event.kind, start, reject, drain, drop)) earlier_of_task_.erase(event.task);
  if (is_by_a_worker(event.kind) || is_one_of(event.kind, reserve, register_, hand_off)) {
    earlier_of_worker_[event.worker] = entry;
  }
  if (is_one_of(event.kind, roll_back, deregister)) earlier_of_worker_.erase(event.worker);
}

std::string TraceLanes::leading_to(const Concerned& concerned) const {
  std::map<std::size_t, model::Event> shown;
  const auto show_earlier = [&shown](const auto& earlier, const std::vector<model::Id>& ids) {
    for (const model::Id id : ids) {
      if (const auto found = earlier.find(id); found != earlier.end()) {
        shown.emplace(found->second.line_number, found->second.event);
      }
    }
  };
  show_earlier(earlier_of_task_, concerned.tasks);
  show_earlier(earlier_of_worker_, concerned.workers);
  for (const Entry& entry : latest_) shown.emplace(entry.line_number, entry.event);

  History history;
  std::vector<std::string> margins{"line", ""};  // beside the heading and its rule
  for (const auto& [line_number, event] : shown) {
    append(history, event);
    margins.push_back(std::to_string(line_number));
  }
  std::istringstream rows(as_lanes(history));
  std::ostringstream text;
  std::string row;
  for (const std::string& margin : margins) {
    if (std::getline(rows, row)) text << std::setw(8) << margin << row << '\n';
  }
  return text.str();
}

}  // namespace tpe::audit
