// What an audit found, as text and as JSON.
#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "src/audit/side_checks.h"
#include "src/formats/exit_code.h"
#include "src/scenario/explore.h"

namespace tpe::audit {

struct Report {
  // One way of running programs, and what it put to the test.
  struct Method {
    std::string name;
    std::uint64_t runs = 0;
    Tally tally{};
  };

  struct Explored {
    Scenario scenario;
    std::optional<int> preemptions;  // none for PCT
    Exploration exploration;
  };

  struct Witness {
    const Claim* claim;
    std::optional<Counterexample> run;
  };

  std::uint64_t seed = 0;
  bool is_whole_audit = false;  // which must test every property of the pool
  std::vector<Method> methods{};
  std::vector<Explored> scenarios{};
  std::vector<Witness> witnesses{};
  std::optional<Counterexample> counterexample{};
  std::optional<SideCheck> at_rest{};
  std::optional<SideCheck> compositions{};

  [[nodiscard]] bool has_violation() const;
  [[nodiscard]] std::vector<model::Property> untested_properties() const;

  // Why a report with no counterexample is still no pass. Empty if it is one.
  [[nodiscard]] std::string shortfall() const;

  [[nodiscard]] ExitCode exit_code() const;
};

enum class Detail { summary, outcomes };

void print_text(std::ostream& out, const Report& report, Detail detail);
void print_json(std::ostream& out, const Report& report);

// The program, its lanes, and the command that replays it.
void print_run(std::ostream& out, const Counterexample& run, const Claim* claim = nullptr);

std::string verdict_line(const RunResult& result, const Claim* claim);

}  // namespace tpe::audit
