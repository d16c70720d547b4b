#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "src/formats/json_fwd.h"
#include "src/porting/difference.h"
#include "src/porting/hello.h"

namespace tpe::audit {

// Gives an adapter one sequence at a time, and compares each reply with the model's.
class Comparer {
 public:
  struct Result {
    std::vector<Difference> differences;
    std::set<std::string> exercised;  // the capabilities that were put to use, and agreed
    bool was_cut_short = false;       // by a difference that the model could not follow
  };

  enum class Deviations { left_out, sent };  // the commands at which the adapter says that it differs

  // A sequence ends at a difference unless `goes_past` holds for its name.
  Comparer(Adapter& adapter, const Hello& hello, std::function<bool(const std::string&)> goes_past)
      : adapter_(adapter), hello_(hello), goes_past_(std::move(goes_past)) {}

  // Leaves out a command that makes no sense there, or whose reply this adapter is not held to.
  bool append_if_fair(Sequence& sequence, const model::Command& command,
                      Deviations deviations = Deviations::left_out) const;

  [[nodiscard]] bool is_declared_deviation(const Sequence::Step& step) const {
    return step.deviation && hello_.deviations.contains(*step.deviation);
  }

  [[nodiscard]] bool goes_past(const std::string& name) const { return goes_past_(name); }

  // Throws AdapterFailure.
  Result compare(const model::Settled& pool, std::span<const model::Command> commands,
                 Deviations deviations = Deviations::left_out);

  [[nodiscard]] const std::vector<std::string>& latest_requests() const { return requests_; }

 private:
  model::Figures ask(const Json& request, const model::Figures& expected, const std::set<std::string>& ignored);

  Adapter& adapter_;
  const Hello& hello_;
  const std::function<bool(const std::string&)> goes_past_;
  std::vector<std::string> requests_;
};

struct Shrunk {
  Difference difference;
  std::string why_stopped;  // empty if no one or two commands can be left out
};

// A shorter way to a difference of the same name, or to any that would end the run, within a bound on the requests
// and the time.
Shrunk shrink(Comparer& comparer, Difference difference);

}  // namespace tpe::audit
