// The generated programs for what is built on top of the executor. The audit runs this as a process of its own, since
// tpe::check needs the library instrumented, and the audit has it on the simulated platform.
#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>
#include <rapidcheck/gen/Container.h>
#include <rapidcheck/gen/Numeric.h>
#include <rapidcheck/gen/Transform.h>
#include <rapidcheck/shrinkable/Operations.h>

#include <algorithm>
#include <iostream>
#include <stdexcept>

#include "src/composition/genes.h"
#include "src/composition/player.h"
#include "src/formats/exit_code.h"
#include "src/formats/text.h"
#include "tpe/check.h"

namespace tpe::composition {
namespace {

using audit::ExitCode;
using model::composition::Program;

constexpr const char* usage = R"(usage: search SEED PROGRAMS [FAILURES]   stops at one distinct failure, or at that many
       replay PROGRAM SCHEDULE           as a failure prints it)";

constexpr int schedules_per_program = 3;
constexpr int schedules_while_shrinking = 24;
constexpr int most_steps = 24;

struct Counterexample {
  Genes genes;
  check::Report report;
};

struct Findings {
  std::uint64_t runs = 0;
  std::array<std::uint64_t, model::composition::property_names.size()> runs_that_tested{};
  std::vector<Counterexample> counterexamples;  // one for each distinct failure
  bool was_cut_off = false;
};

// The first line of the report, without its place in the source.
std::string headline_of(const check::Report& report) {
  const std::string& text = report.explanation;
  return text.substr(0, std::min(text.find('\n'), text.find(" (")));
}

void play_and_judge(const Program& program, Findings& findings) {
  const auto [violation, tested] = play(program);
  for (std::size_t i = 0; i < tested.size(); ++i) findings.runs_that_tested.at(i) += tested[i] ? 1 : 0;
  if (!violation) return;
  const std::string work = violation->work < 0 ? "" : " (#" + std::to_string(violation->work) + ")";
  check::expect(false, std::string(name_of(violation->property)) + ": " + std::string(violation->rule) + work);
}

check::Report sample(const Genes& genes, std::uint64_t seed, int schedules, Findings& findings) {
  const Program program = program_from(genes);
  return check::explore(
      [&] { play_and_judge(program, findings); },
      {.random_runs = schedules, .seed = seed, .spawn_failures = program.setup.lacks_threads ? 1 : 0});
}

rc::Gen<Genes> any_genes() {
  const auto gene = rc::gen::container<Gene>(rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 256)));
  return rc::gen::apply(
      [](const Gene& setup, Genes steps) {
        steps.insert(steps.begin(), setup);
        return steps;
      },
      gene, rc::gen::container<Genes>(gene));
}

Counterexample shrink(const rc::Shrinkable<Genes>& genes, std::uint64_t seed, const check::Report& first) {
  Counterexample smallest{genes.value(), first};
  const auto fails_alike = [&](const Genes& smaller) {
    Findings uncounted;
    check::Report report = sample(smaller, seed, schedules_while_shrinking, uncounted);
    if (headline_of(report) != headline_of(first)) return false;
    smallest = {smaller, std::move(report)};
    return true;
  };
  rc::shrinkable::findLocalMin(genes, fails_alike);
  return smallest;
}

// Generates programs, runs each under random schedules, and shrinks the ones that fail. It stops at that many distinct
// failures.
Findings search(std::uint64_t seed, int programs, std::size_t most_failures) {
  Findings findings;
  const rc::Gen<Genes> generator = any_genes();
  rc::Random random(seed);
  for (int i = 0; i < programs && findings.counterexamples.size() < most_failures; ++i) {
    const rc::Shrinkable<Genes> genes = generator(random.split(), (most_steps / 2) + (i % ((most_steps / 2) + 1)));
    const std::uint64_t schedule_seed = random.split().next();
    const check::Report report = sample(genes.value(), schedule_seed, schedules_per_program, findings);
    findings.runs += report.schedules;
    findings.was_cut_off |= report.verdict == check::Verdict::cut_off;
    const auto is_alike = [&](const Counterexample& known) { return headline_of(known.report) == headline_of(report); };
    if (report.verdict == check::Verdict::failed && std::ranges::none_of(findings.counterexamples, is_alike)) {
      findings.counterexamples.push_back(shrink(genes, schedule_seed, report));
    }
  }
  return findings;
}

check::Report replay(const Genes& genes, std::string_view schedule) {
  const Program program = program_from(genes);
  Findings uncounted;
  return check::replay([&] { play_and_judge(program, uncounted); }, schedule);
}

template <class Number>
Number argument_in(std::string_view text) {
  if (const auto number = audit::number_in<Number>(text)) return *number;
  throw std::invalid_argument(usage);
}

void print(const Counterexample& found) {
  std::cout << "Program\n"
            << describe(program_from(found.genes)) << headline_of(found.report)
            << "\nReplay: ./bazelw run //src/composition -- replay " << to_text(found.genes) << " '"
            << found.report.schedule << "'\n";
}

// The audit reads the lines that begin with "tested".
ExitCode report(const Findings& findings) {
  for (std::size_t i = 0; i < findings.runs_that_tested.size(); ++i) {
    std::cout << "tested " << model::composition::property_names.at(i) << ' ' << findings.runs_that_tested.at(i)
              << '\n';
  }
  std::cout << "tested (runs) " << findings.runs << '\n';
  std::ranges::for_each(findings.counterexamples, print);
  if (!findings.counterexamples.empty()) return ExitCode::violated;
  if (!findings.was_cut_off && std::ranges::count(findings.runs_that_tested, 0U) == 0) return ExitCode::passed;
  std::cout << "UNFINISHED: a run was cut off, or a property was never tested\n";
  return ExitCode::unfinished;
}

ExitCode run(const std::vector<std::string_view>& words) try {
  if (words.size() == 3 && words[0] == "replay") {
    const Genes genes = genes_from(words[1]);
    const check::Report replayed = replay(genes, words[2]);
    std::cout << "Program\n" << describe(program_from(genes)) << replayed;
    return replayed.passed() ? ExitCode::passed : ExitCode::violated;
  }
  if (words.size() < 3 || words.size() > 4 || words[0] != "search") throw std::invalid_argument(usage);
  return report(search(argument_in<std::uint64_t>(words[1]), argument_in<int>(words[2]),
                       words.size() == 4 ? argument_in<std::size_t>(words[3]) : 1));
} catch (const std::invalid_argument& error) {
  std::cerr << error.what() << '\n';
  return ExitCode::bad_input;
}

}  // namespace
}  // namespace tpe::composition

int main(int argc, char** argv) { return static_cast<int>(tpe::composition::run({argv + 1, argv + argc})); }
