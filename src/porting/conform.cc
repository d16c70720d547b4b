#include "src/porting/conform.h"

#include <fstream>
#include <iomanip>
#include <sstream>

#include "src/porting/adapter.h"
#include "src/porting/commands.h"
#include "src/porting/protocol.h"
#include "src/porting/vectors.h"

namespace tpe::audit {
namespace {

// What an adapter says of itself.
struct Hello {
  std::string name;
  std::set<std::string> lacks;
  std::set<int> deviations;  // where it behaves as the JDK does

  [[nodiscard]] std::optional<std::string> lacked(const std::set<std::string>& needs) const {
    const auto found = std::ranges::find_first_of(needs, lacks);
    return found == needs.end() ? std::nullopt : std::optional(*found);
  }

  [[nodiscard]] bool deviates_at(const Sequence::Step& step) const {
    return step.deviation && deviations.contains(*step.deviation);
  }
};

Hello greet(Adapter& adapter) try {
  const Json reply = adapter.ask({{"op", "hello"}, {"version", protocol_version}});
  Fields fields(reply, "the reply");
  fields.require_version(protocol_version);
  Hello hello{fields.text("name", "the adapter"), {}, {}};
  for (const Json& lack : fields.offers("lacks") ? fields.list("lacks") : Json::array()) {
    const std::string word = lack.is_string() ? lack.get<std::string>() : to_line(lack);
    index_of(word, capabilities(), "each of \"lacks\"");
    hello.lacks.insert(word);
  }
  for (const Json& number : fields.offers("deviations") ? fields.list("deviations") : Json::array()) {
    if (number != 2 && number != 6 && number != 7) throw BadInput("each of \"deviations\" must be 2, 6 or 7");
    hello.deviations.insert(number.get<int>());
  }
  fields.refuse_other_keys();
  return hello;
} catch (const std::exception& error) {
  throw BadInput(std::string("at hello: ") + error.what());
}

std::vector<Sequence> load_vectors(const std::string& path) {
  if (path.empty()) {
    std::istringstream builtin(generate_vectors());
    return read_vectors(builtin);
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw BadInput("cannot open " + path);
  return read_vectors(file);
}

// A sequence, cut at the first reply that is not the model's.
struct Disagreement {
  Sequence sequence;
  model::Figures actual;
};

class Session {
 public:
  Session(const ConformOptions& options, std::ostream& out)
      : out_(out), adapter_(options.command, options.timeout_seconds), hello_(greet(adapter_)) {}

  ExitCode run(const std::vector<Sequence>& vectors, const ConformOptions& options) {
    out_ << "Checking " << in_quotes(hello_.name) << '\n';
    try {
      if (!std::ranges::all_of(vectors, [this](const Sequence& vector) { return check_vector(vector); })) {
        return ExitCode::violated;
      }
      const int passed_vectors = summarize("vectors");
      rc::Random random(options.seed);
      for (int i = 0; i < options.sequences; ++i) {
        if (!check(generate(random.split()))) return ExitCode::violated;
      }
      const bool checked_any =
          summarize("generated sequences (seed " + std::to_string(options.seed) + ")") + passed_vectors > 0;
      out_ << (checked_any ? "PASSED\n" : "UNFINISHED: nothing was compared\n");
      return checked_any ? ExitCode::passed : ExitCode::unfinished;
    } catch (const AdapterFailure& failure) {
      print_requests();
      out_ << "FAILED: " << failure.what() << '\n';
      return ExitCode::violated;
    }
  }

 private:
  bool check_vector(const Sequence& vector) {
    if (is_skipped(vector)) {
      out_ << "  skipped: " << in_quotes(vector.name) << '\n';
      return true;
    }
    const auto deviant = std::ranges::find_if(vector.steps, [this](const auto& s) { return hello_.deviates_at(s); });
    if (deviant == vector.steps.end()) return check(vector);

    const std::optional<Disagreement> found = compare(vector);
    const auto steps_to_deviation = static_cast<std::size_t>(deviant - vector.steps.begin()) + 1;
    if (found && found->sequence.steps.size() < steps_to_deviation) return fail(*found);
    const bool differs = found && found->sequence.steps.size() == steps_to_deviation;
    out_ << (differs ? "  differs as declared, deviation "
                     : "FAILED: it agrees with the model, but declares deviation ")
         << deviant->deviation.value_or(0) << ": " << in_quotes(vector.name) << '\n';
    ++deviated_;
    return differs;
  }

  bool is_skipped(const Sequence& sequence) {
    std::set<std::string> needs = sequence.needs();
    for (const Sequence::Step& step : sequence.steps) needs.insert(step.needs.begin(), step.needs.end());
    const std::optional<std::string> lacked = hello_.lacked(needs);
    if (lacked) ++skipped_[*lacked];
    return lacked.has_value();
  }

  bool check(const Sequence& sequence) {
    if (is_skipped(sequence)) return true;
    if (const std::optional<Disagreement> found = compare(sequence)) return fail(*found);
    ++agreed_;
    return true;
  }

  // Leaves out a command that makes no sense there, or whose reply this adapter is not held to.
  void append_if_fair(Sequence& sequence, const model::Command& command) const {
    const model::Settled before = sequence.latest;
    if (!sequence.append(command)) return;
    if (!hello_.lacked(sequence.steps.back().needs) && !hello_.deviates_at(sequence.steps.back())) return;
    sequence.steps.pop_back();
    sequence.latest = before;
  }

  [[nodiscard]] Sequence generate(const rc::Random& random) const {
    const auto sequences = rc::gen::exec([this] {
      Sequence sequence{"", pick_settled_pool()};
      for (int i = pick(5, 30); i > 0; --i) append_if_fair(sequence, pick_command(sequence.latest));
      return sequence;
    });
    return sequences(random, rc::kNominalSize).value();
  }

  std::optional<Disagreement> compare(const Sequence& sequence) {
    requests_.clear();
    Disagreement found{{sequence.name, sequence.initial}, ask(new_pool_request(sequence.initial))};
    for (const Sequence::Step& step : sequence.steps) {
      if (found.actual != found.sequence.latest.figures) break;
      found.sequence.append(step.command);
      found.actual = ask(to_json(step.command));
    }
    return found.actual == found.sequence.latest.figures ? std::nullopt : std::optional(std::move(found));
  }

  model::Figures ask(const Json& request) try {
    requests_.push_back(to_line(request));
    return read_figures(adapter_.ask(request));
  } catch (const BadInput& error) {
    throw AdapterFailure(std::string("its reply is unusable: ") + error.what());
  }

  // ---- Shrinking ----

  // Without any one or two commands, on the same pool, one a step smaller, or one that starts at the final sizes.
  [[nodiscard]] std::vector<Sequence> shorter_than(const Sequence& sequence) const {
    std::vector<model::Settled> pools(4, sequence.initial);
    const auto& [sizes, order, capacity] = sequence.initial.state.config;
    pools[1].state.config.sizes.core = std::max(sizes.core - 1, 0);
    pools[2].state.config.sizes = {std::max(sizes.core - 1, 0), std::max(sizes.maximum - 1, 1), sizes.core_times_out};
    if (capacity > 1 && capacity != model::unlimited) pools[3].state.config.capacity = capacity - 1;

    pools.push_back(sequence.initial);
    pools.back().state.config.sizes = sequence.latest.state.config.sizes;

    std::vector<Sequence> candidates;
    const std::size_t length = sequence.steps.size();
    for (std::size_t gap = 0; gap < length; ++gap) {
      for (std::size_t first = 0; first + gap < length; ++first) {
        for (const model::Settled& pool : std::span(pools).first(gap == 0 ? pools.size() : 1)) {
          Sequence& candidate = candidates.emplace_back(Sequence{sequence.name, pool});
          for (std::size_t i = 0; i < length; ++i) {
            if (i != first && i != first + gap) append_if_fair(candidate, sequence.steps[i].command);
          }
        }
      }
    }
    return candidates;
  }

  Disagreement shrink(Disagreement found) {
    const auto adopt = [&](const Sequence& candidate) {
      std::optional<Disagreement> smaller = compare(candidate);
      if (smaller) found = *smaller;
      return smaller.has_value();
    };
    try {
      while (std::ranges::any_of(shorter_than(found.sequence), adopt)) {
      }
    } catch (const AdapterFailure& failure) {
      out_ << "Shrinking stopped early: " << failure.what() << '\n';
    }
    return found;
  }

  // ---- Reporting ----

  bool fail(const Disagreement& found) {
    const auto [sequence, actual] = shrink(found);
    requests_ = {to_line(new_pool_request(sequence.initial))};
    for (const Sequence::Step& step : sequence.steps) requests_.push_back(to_text(step.command));
    print_requests();
    const Json wanted = to_json(sequence.latest.figures);
    const Json got = to_json(actual);
    out_ << std::left << std::setw(20) << "After the last" << std::setw(16) << "expected" << "actual\n";
    for (const auto& item : wanted.items()) {
      out_ << "  " << std::setw(18) << item.key() << std::setw(15) << to_line(item.value()) << ' '
           << to_line(got[item.key()]) << (item.value() == got[item.key()] ? "\n" : "   <--\n");
    }
    out_ << "FAILED: it disagrees with the model after " << sequence.steps.size() << " command(s)\n";
    return false;
  }

  void print_requests() {
    out_ << "Requests\n";
    for (const std::string& request : requests_) out_ << "  " << request << '\n';
  }

  // Returns how many agreed, and starts the counts afresh.
  int summarize(const std::string& what) {
    out_ << what << ": " << agreed_ << " agree";
    if (deviated_ > 0) out_ << ", " << std::exchange(deviated_, 0) << " differ as declared";
    for (const auto& [lack, count] : std::exchange(skipped_, {}))
      out_ << ", " << count << " skipped for lack of " << lack;
    out_ << '\n' << std::flush;
    return std::exchange(agreed_, 0);
  }

  std::ostream& out_;
  Adapter adapter_;
  const Hello hello_;
  std::vector<std::string> requests_;  // of the latest sequence
  int agreed_ = 0;
  int deviated_ = 0;
  std::map<std::string, int> skipped_;
};

}  // namespace

ExitCode conform(const ConformOptions& options, std::ostream& out) {
  const std::vector<Sequence> vectors = load_vectors(options.vectors_file);
  return Session(options, out).run(vectors, options);
}

}  // namespace tpe::audit
