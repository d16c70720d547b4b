#include <fstream>
#include <map>
#include <sstream>

#include "src/porting/adapter.h"
#include "src/porting/commands.h"
#include "src/porting/comparer.h"
#include "src/porting/kit.h"
#include "src/porting/protocol.h"
#include "src/porting/vectors.h"

namespace tpe::audit {
namespace {

std::vector<Sequence> load_vectors(const std::string& path) {
  if (path.empty()) {
    std::istringstream builtin(generate_vectors());
    return read_vectors(builtin);
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw BadInput("cannot open " + to_line(path));
  return read_vectors(file);
}

enum class Rows { all, differing };

void print_figures(std::ostream& out, const Difference& difference, Rows rows) {
  const Json wanted = to_json(difference.expected());
  const Json got = to_json(difference.actual);
  out << padded("After the last", 20) << padded("expected", 16) << "actual\n";
  for (const auto& [key, value] : wanted.items()) {
    if (rows == Rows::differing && value == got[key]) continue;
    out << "  " << padded(key, 18) << padded(to_line(value), 15) << ' ' << to_line(got[key])
        << (value == got[key] ? "\n" : "   <--\n");
  }
}

// "queued 100, not 99; tasks 3, not 2"
std::string in_brief(const Difference& difference) {
  const Json wanted = to_json(difference.expected());
  const Json got = to_json(difference.actual);
  std::vector<std::string> parts;
  for (const auto& [key, value] : wanted.items()) {
    if (value != got[key]) parts.push_back(key + " " + to_line(got[key]) + ", not " + to_line(value));
  }
  return joined(parts, "; ");
}

void print_requests(std::ostream& out, const std::vector<std::string>& requests) {
  out << "Requests\n";
  for (const std::string& request : requests) out << "  " << request << '\n';
}

std::vector<std::string> requests_of(const Sequence& sequence) {
  std::vector<std::string> requests{to_line(new_pool_request(sequence.initial))};
  for (const Sequence::Step& step : sequence.steps) requests.push_back(to_text(step.command));
  return requests;
}

// What became of the vectors, or of the generated sequences.
struct Counts {
  int agreed = 0;
  int deviated = 0;
  int differed = 0;
  int cut_short = 0;
  std::map<std::string, int> skipped;

  void print(std::ostream& out, const std::string& what) const {
    out << what << ": " << agreed << " agree";
    if (deviated > 0) out << ", " << deviated << " differ as declared";
    if (differed > 0) out << ", " << differed << " differ";
    if (cut_short > 0) out << " (" << cut_short << " cut short where the model could not follow)";
    for (const auto& [lack, count] : skipped) out << ", " << count << " skipped for lack of " << lack;
    out << '\n' << std::flush;
  }
};

class Session {
 public:
  Session(const ConformOptions& options, std::set<std::string> accepted, std::ostream& out)
      : options_(options),
        accepted_(std::move(accepted)),
        out_(out),
        adapter_(options.command, options.timeout_seconds),
        hello_(greet(adapter_)),
        comparer_(adapter_, hello_,
                  [this](const std::string& name) { return options_.keep_going || accepted_.contains(name); }) {}

  ExitCode run(const std::vector<Sequence>& vectors) try {
    out_ << "Checking " << in_quotes(hello_.name) << '\n' << std::flush;
    for (const Sequence& vector : vectors) {
      check_vector(vector);
      if (must_stop()) return ExitCode::violated;
    }
    std::exchange(counts_, {}).print(out_, "vectors");
    rc::Random random(options_.seed);
    for (int i = 1; i <= options_.sequences; ++i) {
      check_generated(generate(random.split()), "generated sequence " + std::to_string(i));
      if (must_stop()) return ExitCode::violated;
    }
    counts_.print(out_, "generated sequences (seed " + std::to_string(options_.seed) + ")");
    return conclude();
  } catch (const AdapterFailure& failure) {
    print_requests(out_, comparer_.latest_requests());
    out_ << "FAILED: " << failure.what() << '\n';
    return ExitCode::violated;
  }

 private:
  [[nodiscard]] bool must_stop() const { return !failures_.empty() && !options_.keep_going; }

  [[nodiscard]] Sequence generate(const rc::Random& random) const {
    const auto sequences = rc::gen::exec([this] {
      model::Settled pool = pick_settled_pool();
      pool.state.config.threads_first = hello_.has_threads_first && one_in(4);
      Sequence sequence{"", pool};
      for (int i = pick(5, 30); i > 0; --i) comparer_.append_if_fair(sequence, pick_command(sequence.latest));
      return sequence;
    });
    return sequences(random, rc::kNominalSize).value();
  }

  void check_generated(const Sequence& sequence, const std::string& label) {
    if (!is_skipped(sequence)) take_in(comparer_.compare(sequence.initial, sequence.commands()), label);
  }

  void check_vector(const Sequence& vector) {
    const std::string label = in_quotes(vector.name);
    if (is_skipped(vector)) {
      out_ << "  skipped: " << label << '\n';
      return;
    }
    const auto deviant =
        std::ranges::find_if(vector.steps, [this](const auto& s) { return comparer_.is_declared_deviation(s); });
    Comparer::Result result = comparer_.compare(vector.initial, vector.commands(), Comparer::Deviations::sent);
    const bool has_deviated = !result.differences.empty() && !result.differences.back().sequence.steps.empty() &&
                              comparer_.is_declared_deviation(result.differences.back().sequence.steps.back());
    if (has_deviated) {
      out_ << "  differs as declared, deviation "
           << result.differences.back().sequence.steps.back().deviation.value_or(0) << ": " << label << '\n';
      ++counts_.deviated;
      result.differences.pop_back();
      if (!result.differences.empty()) report_new(result.differences, label);
    } else if (deviant != vector.steps.end() && result.differences.empty()) {
      failures_.push_back("it agrees with the model, but declares deviation " +
                          std::to_string(deviant->deviation.value_or(0)));
      out_ << "FAILED: " << failures_.back() << ": " << label << '\n';
    } else {
      take_in(result, label);
    }
  }

  bool is_skipped(const Sequence& sequence) {
    std::set<std::string> needs = sequence.needs();
    for (const Sequence::Step& step : sequence.steps) needs.insert(step.needs.begin(), step.needs.end());
    const std::optional<std::string> lacked = hello_.lacked(needs);
    if (lacked) ++counts_.skipped[*lacked];
    return lacked.has_value();
  }

  void take_in(const Comparer::Result& result, const std::string& label) {
    ++(result.differences.empty() ? counts_.agreed : counts_.differed);
    if (result.was_cut_short) ++counts_.cut_short;
    exercised_.insert(result.exercised.begin(), result.exercised.end());
    report_new(result.differences, label);
  }

  void report_new(const std::vector<Difference>& differences, const std::string& label) {
    for (const Difference& difference : differences) {
      const std::string name = difference.name();
      if (!seen_.insert(name).second) continue;
      if (accepted_.contains(name)) {
        out_ << "  accepted: " << to_line(name) << ", first in " << label << '\n';
      } else {
        failures_.push_back(to_line(name) + ", first in " + label);
        report(difference, label);
      }
    }
  }

  // The difference itself comes first, since shrinking takes time.
  void report(const Difference& difference, const std::string& label) {
    out_ << "Difference " << to_line(difference.name()) << "\n  at command " << difference.sequence.steps.size()
         << " of " << label << ": " << in_brief(difference) << '\n'
         << std::flush;
    const auto [shortest, why_stopped] = shrink(comparer_, difference);
    if (!why_stopped.empty()) out_ << "Shrinking stopped early: " << why_stopped << '\n';
    print_requests(out_, requests_of(shortest.sequence));
    print_figures(out_, shortest, options_.keep_going ? Rows::differing : Rows::all);
    if (options_.keep_going) {
      out_ << '\n';
    } else {
      out_ << "FAILED: it disagrees with the model after " << shortest.sequence.steps.size() << " command(s)\n";
    }
  }

  ExitCode conclude() {
    for (const std::string& name : accepted_) {
      if (!seen_.contains(name)) out_ << "  accepted, but never seen: " << to_line(name) << '\n';
    }
    if (!failures_.empty()) {
      out_ << "FAILED: " << counted(failures_.size(), "distinct difference") << '\n';
      for (const std::string& failure : failures_) out_ << "  " << failure << '\n';
      return ExitCode::violated;
    }
    if (!exercised_.contains("execute") || !exercised_.contains("shutdown")) {
      out_ << "UNFINISHED: a pass needs an execute that runs a task, and a shutdown after one. This run had no such "
           << (exercised_.contains("execute") ? "shutdown" : "execute") << ".\n";
      return ExitCode::unfinished;
    }
    const std::vector<std::string> omissions = left_out();
    out_ << "PASSED" << (omissions.empty() ? "" : ", leaving out: ") << joined(omissions) << '\n';
    return ExitCode::passed;
  }

  // Whether the adapter lacks it or no sequence came to it.
  [[nodiscard]] std::vector<std::string> left_out() const {
    std::vector<std::string> all;
    for (const std::string_view capability : capabilities()) {
      if (!exercised_.contains(std::string(capability))) all.emplace_back(capability);
    }
    if (hello_.has_threads_first && !exercised_.contains("threads_first")) all.emplace_back("threads_first");
    for (const std::string& figure : hello_.lacks_figures) all.push_back("the figure " + figure);
    for (const int deviation : hello_.deviations) all.push_back("deviation " + std::to_string(deviation));
    if (!seen_.empty()) all.push_back(counted(seen_.size(), "accepted difference"));
    return all;
  }

  const ConformOptions& options_;
  const std::set<std::string> accepted_;
  std::ostream& out_;
  Adapter adapter_;
  const Hello hello_;
  Comparer comparer_;

  Counts counts_;
  std::set<std::string> exercised_;
  std::set<std::string> seen_;  // the names of differences
  std::vector<std::string> failures_;
};

}  // namespace

ExitCode conform(const ConformOptions& options, std::ostream& out) {
  const std::vector<Sequence> vectors = load_vectors(options.vectors_file);
  auto accepted = options.accepted_file.empty() ? std::set<std::string>() : load_accepted(options.accepted_file);
  return Session(options, std::move(accepted), out).run(vectors);
}

}  // namespace tpe::audit
