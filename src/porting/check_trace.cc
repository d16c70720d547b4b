#include "src/porting/check_trace.h"

#include <fstream>
#include <iostream>
#include <map>
#include <utility>

#include "model/step.h"
#include "src/formats/json.h"
#include "src/porting/concerned.h"
#include "src/porting/trace.h"
#include "src/porting/trace_lanes.h"

namespace tpe::audit {
namespace {

using enum model::Kind;

// The model's work for each event grows with these, so a bound on them keeps a check linear in the events.
constexpr std::size_t most_workers_and_calls = 4096;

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
    state_.config = read_trace_header(*header);
    while (const std::optional<Json> json = lines_.next()) {
      Fields line(*json, "an event");
      if (line.text("event") == "end") return end();
      const auto event = line.text("event") == "rest" ? std::nullopt : std::optional(read_event(line));
      const model::Verdict verdict = event ? step(*event) : rest(line.flag("final", false));
      if (verdict.violation) return violated(*json, event, *verdict.violation);
      ++events_;
    }
    throw BadInput("the trace is cut off: its last line must be " + trace_end());
  } catch (const BadInput& error) {
    throw lines_.located(error);
  }

 private:
  model::Verdict step(const model::Event& event) {
    lanes_.add(lines_.line_number(), event);
    has_done_anything_ |= is_one_of(event.kind, reserve, enqueue, reject, advance);
    if (event.kind == start) ++tasks_started_;
    if (!is_one_of(event.kind, call, return_) && !first_unjudged_line_) first_unjudged_line_ = lines_.line_number();
    if (event.kind == call) ++calls_opened_since_rest_[event.thread];
    if (const auto open = calls_opened_since_rest_.find(event.thread);
        event.kind == return_ && open != calls_opened_since_rest_.end()) {
      if (--open->second == 0) calls_opened_since_rest_.erase(open);
    }

    model::Step next = model::step(std::move(state_), event);
    state_ = std::move(next.state);
    if (state_.workers.size() + state_.calls.size() > most_workers_and_calls) {
      throw BadInput("past the limit of " + std::to_string(most_workers_and_calls) + " workers and open calls at once");
    }
    return next.verdict;
  }

  model::Verdict rest(bool is_final) {
    first_unjudged_line_.reset();
    calls_opened_since_rest_.clear();
    return model::obligations(state_, is_final ? model::Rest::final : model::Rest::time_outs_pending);
  }

  // Guards cannot see an omission, such as a stranded task. Only a rest can.
  Finding end() {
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
    const bool has_terminated = state_.run_state == model::RunState::terminated;
    return {ExitCode::passed, "PASSED: the model accepts all " + std::to_string(events_) + " events, in which " +
                                  counted(tasks_started_, "task") + " started" +
                                  (has_terminated ? " and the pool terminated.\n" : ". The pool did not terminate.\n")};
  }

  Finding violated(const Json& line, const std::optional<model::Event>& event,
                   const model::Violation& violation) const {
    const Concerned concerned =
        concerned_in(violation.property, event, state_, [](model::Id task) { return std::to_string(task); });
    return {ExitCode::violated,
            "line " + std::to_string(lines_.line_number()) + ": " + to_line(line) + "\nVIOLATED " +
                std::string(model::name_of(violation.property)) + ": " + std::string(violation.rule) +
                "\nIt concerns " + concerned.text + ".\n",
            "\n" + lanes_.leading_to(concerned)};
  }

  JsonLines lines_;
  model::State state_{};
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
