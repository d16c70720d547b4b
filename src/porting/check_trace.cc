#include <algorithm>
#include <deque>
#include <fstream>
#include <iostream>
#include <map>
#include <unordered_map>

#include "src/formats/json.h"
#include "src/judge/render.h"
#include "src/porting/concerned.h"
#include "src/porting/kit.h"
#include "src/porting/trace.h"

namespace tpe::audit {
namespace {

using enum model::Kind;

constexpr std::size_t latest_events_shown = 24;

// The model's work for each event grows with these, so a bound on them keeps a check linear in the events.
constexpr std::size_t most_workers_and_calls = 4096;

// A trace does not say who made the other events.
std::string lane_of(const model::Event& event) {
  if (event.has(model::member::thread)) return "thread " + std::to_string(event.thread);
  return event.has(model::member::acts) ? "w" + std::to_string(event.worker) : "pool";
}

std::size_t place_in(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

std::string text_in_trace(const model::Event& event) {
  const std::string task = event.task == model::no_task ? "" : "task " + std::to_string(event.task);
  if (!event.has(model::member::operation)) return audit::text_of(event, task);
  return (event.kind == call ? "> " : "< ") + std::string(name_of(event.operation)) + (task.empty() ? "" : " " + task);
}

// Keeps as much of a long trace as it takes to show what led to a failure: the latest events, and the latest event of
// each task and worker that is still in the pool.
class TraceLanes {
 public:
  void add(std::size_t line_number, const model::Event& event) {
    latest_.push_back({line_number, event});
    if (latest_.size() <= latest_events_shown) return;
    set_aside(latest_.front());
    latest_.pop_front();
  }

  // Each row begins with its line's number.
  [[nodiscard]] std::string leading_to(const Concerned& concerned) const {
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

    engine::Lanes lanes{.margin_name = "line"};
    for (const auto& [line_number, event] : shown) {
      lanes.rows.push_back({place_in(lanes.names, lane_of(event)), text_in_trace(event), std::to_string(line_number)});
    }
    return lanes.text(engine::Lanes::Style::ruled);
  }

 private:
  struct Entry {
    std::size_t line_number = 0;
    model::Event event;
  };

  void set_aside(const Entry& entry) {
    const model::Event& event = entry.event;
    if (event.task != model::no_task) earlier_of_task_[event.task] = entry;
    if (event.shape().fate > model::Fate::queued) earlier_of_task_.erase(event.task);
    if (event.has(model::member::worker)) earlier_of_worker_[event.worker] = entry;
    if (event.has(model::member::ends)) earlier_of_worker_.erase(event.worker);
  }

  std::deque<Entry> latest_;
  std::unordered_map<model::Id, Entry> earlier_of_task_;
  std::unordered_map<model::Id, Entry> earlier_of_worker_;
};

struct Finding {
  ExitCode result = ExitCode::passed;
  std::string text;
  std::string lanes{};
};

class TraceCheck {
 public:
  explicit TraceCheck(std::istream& in) : lines_(in) {}

  Finding run() try {
    const std::optional<Json> header = lines_.next();
    if (!header) throw BadInput("the trace is empty");
    Judge judge(read_trace_header(*header));
    while (const std::optional<Json> json = lines_.next()) {
      Fields line(*json, "an event");
      if (line.text("event") == "end") return end(judge.state());
      if (line.text("event") == "rest") {
        take_in_rest(judge, line.flag("final", false));
      } else {
        take_in(judge, read_event(line));
      }
      if (judge.violation()) return violated(*json, judge);
      ++events_;
    }
    throw BadInput("the trace is cut off: its last line must be " + std::string(trace_end));
  } catch (const BadInput& error) {
    throw lines_.located(error);
  }

 private:
  void take_in(Judge& judge, const model::Event& event) {
    lanes_.add(lines_.line_number(), event);
    has_done_anything_ |=
        event.kind == reserve || event.kind == enqueue || event.kind == reject || event.kind == advance;
    if (event.kind == start) ++tasks_started_;
    if (!event.has(model::member::operation) && !first_unjudged_line_) first_unjudged_line_ = lines_.line_number();
    if (event.kind == call) ++calls_opened_since_rest_[event.thread];
    if (const auto open = calls_opened_since_rest_.find(event.thread);
        event.kind == return_ && open != calls_opened_since_rest_.end()) {
      if (--open->second == 0) calls_opened_since_rest_.erase(open);
    }

    judge.take_in(event);
    if (judge.state().workers.size() + judge.state().calls.size() > most_workers_and_calls) {
      throw BadInput("past the limit of " + std::to_string(most_workers_and_calls) + " workers and open calls at once");
    }
  }

  void take_in_rest(Judge& judge, bool is_final) {
    first_unjudged_line_.reset();
    calls_opened_since_rest_.clear();
    judge.take_in_rest(is_final ? model::Rest::final : model::Rest::time_outs_pending);
  }

  // Guards cannot see an omission, such as a stranded task. Only a rest can.
  Finding end(const model::State& state) {
    if (lines_.next()) throw BadInput("there is more after the end event");
    const auto unfinished = [](const std::string& why) {
      return Finding{ExitCode::unfinished, "UNFINISHED: " + why + "\n"};
    };
    const std::string advice = R"( Wait until nothing can move, then log {"event":"rest"} before the end.)";
    if (!has_done_anything_) return unfinished("the trace has no task, worker or shutdown, so nothing was checked.");
    if (first_unjudged_line_) {
      return unfinished("no rest follows the effects from line " + std::to_string(*first_unjudged_line_) +
                        " on, so a stranded task or a hang would go unseen." + advice);
    }
    if (!calls_opened_since_rest_.empty()) {
      return unfinished("a call that began after the last rest has not returned, and may be hung." + advice);
    }
    const bool has_terminated = state.run_state == model::RunState::terminated;
    return {ExitCode::passed, "PASSED: the model accepts all " + std::to_string(events_) + " events, in which " +
                                  counted(tasks_started_, "task") + " started" +
                                  (has_terminated ? " and the pool terminated.\n" : ". The pool did not terminate.\n")};
  }

  Finding violated(const Json& line, const Judge& judge) const {
    const Concerned concerned = concerned_in(judge, [](model::Id task) { return std::to_string(task); });
    return {ExitCode::violated,
            "line " + std::to_string(lines_.line_number()) + ": " + to_line(line) + "\nVIOLATED " +
                text_of(judge.violation().value()) + "\nIt concerns " + concerned.text + ".\n",
            "\n" + lanes_.leading_to(concerned)};
  }

  JsonLines lines_;
  TraceLanes lanes_;
  std::size_t events_ = 0;
  std::size_t tasks_started_ = 0;
  bool has_done_anything_ = false;
  std::optional<std::size_t> first_unjudged_line_;
  std::map<model::Id, int> calls_opened_since_rest_;  // by thread, and still open
};

Finding check_file(const std::string& path) {
  if (path == "-") return TraceCheck(std::cin).run();
  std::ifstream file(path, std::ios::binary);
  if (!file) throw BadInput("cannot open " + to_line(path));
  return TraceCheck(file).run();
}

// A stress test can leave thousands of files, so only those that did not pass are listed, and only one has its lanes.
ExitCode check_several(const std::vector<std::string>& files, std::ostream& out) {
  using enum ExitCode;
  std::map<ExitCode, int> counts;
  for (const std::string& path : files) {
    Finding finding;
    try {
      finding = check_file(path);
    } catch (const BadInput& error) {
      finding = {bad_input, error.what() + std::string("\n")};
    }
    const bool is_first = ++counts[finding.result] == 1;
    if (finding.result == passed) continue;
    out << to_line(path) << ": " << finding.text << (is_first ? finding.lanes : "") << '\n' << std::flush;
  }
  const ExitCode worst = counts[violated] > 0     ? violated
                         : counts[bad_input] > 0  ? bad_input
                         : counts[unfinished] > 0 ? unfinished
                                                  : passed;
  out << (worst == passed     ? "PASSED"
          : worst == violated ? "FAILED"
                              : "UNFINISHED")
      << ": of " << files.size() << " traces, " << counts[passed] << " passed, " << counts[violated]
      << " broke a rule, " << counts[unfinished] << " were unfinished and " << counts[bad_input]
      << " could not be read.\n";
  return worst;
}

}  // namespace

ExitCode check_traces(const std::vector<std::string>& files, std::ostream& out) {
  if (files.size() != 1) return check_several(files, out);
  const Finding finding = check_file(files.front());
  out << finding.text << finding.lanes;
  return finding.result;
}

}  // namespace tpe::audit
