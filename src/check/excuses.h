// The races that are no failure: those that the user suppresses, those that the program's annotations declare, and
// those that the toolchain makes.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "src/check/shadow.h"
#include "src/check/suppressions.h"

namespace tpe::checking {

struct Range {
  Address start = 0;
  std::size_t size = 0;
};

class Excuses {
 public:
  static constexpr Excuse annotated = 1;
  static constexpr Excuse suppressed = 2;
  static constexpr Excuse in_handler = 3;  // of a signal, which Linux might have given to the other thread

  explicit Excuses(std::vector<Suppression> suppressions) : suppressions_(std::move(suppressions)) {}

  // An access is marked when it is made, or one that is excused could take the place of one that is not.
  Excuse for_site(Site site, const CallTree& calls) {
    return suppressions_.empty() || suppression_for(site, calls) == nullptr ? no_excuse : suppressed;
  }

  // Whether the conflict is to be let pass. A use after the free never is.
  bool excuse(const Access& access, const Conflict& conflict, const CallTree& calls);

  // Memory on which races are benign: until this run ends, or for good.
  void allow_in_this_run(Range range) { benign_.push_back(range); }
  static void allow_for_good(Range range);

  [[nodiscard]] bool has_any() const;

  void begin_run() { benign_.clear(); }

  // What a pass must state.
  [[nodiscard]] const std::set<std::string>& used_suppressions() const { return used_suppressions_; }
  [[nodiscard]] bool has_used_annotation() const { return has_used_annotation_; }
  [[nodiscard]] bool has_suppressions() const { return !suppressions_.empty(); }

 private:
  const Suppression* suppression_for(Site site, const CallTree& calls);
  [[nodiscard]] const Suppression* suppression_for(const std::string& variable) const;
  [[nodiscard]] bool is_benign(const Conflict& conflict) const;

  const std::vector<Suppression> suppressions_;
  IndexMap site_numbers_;
  std::vector<const Suppression*> by_site_;
  std::vector<Range> benign_;
  std::set<std::string> used_suppressions_;
  bool has_used_annotation_ = false;
};

// Whether --coverage counts there.
bool is_coverage_counter(Address address);

}  // namespace tpe::checking
