// Decides which schedules to run, and what their outcomes add up to.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "src/check/report.h"
#include "src/check/run.h"
#include "src/check/second_core.h"
#include "src/engine/explore.h"

namespace tpe::checking {

// What the thread that supervises may read and write while the search goes on.
struct Status {
  static constexpr int no_bound = -1;
  static constexpr int at_random = -2;

  std::atomic<Alarm> alarm = Alarm::none;
  std::atomic<std::uint64_t> schedules = 0;
  std::atomic<int> bound = no_bound;
};

class Explorer {
 public:
  Explorer(const check::detail::Program& program, const check::Options& options, std::vector<Suppression> suppressions,
           Status& status);

  check::Report search();
  check::Report sample();

  // Half of the time goes on the search. If that is not enough, the rest goes on random schedules.
  check::Report search_then_sample();

  check::Report replay(const engine::Schedule& schedule);

  // What the runs have reached, which every kind of report ends with.
  void add_labels(check::Report& report) const;

 private:
  // Runs what the strategy has, for as long as there is no report and `goes_on` agrees.
  engine::Ending run_all(engine::Strategy& strategy, const std::function<bool()>& goes_on = [] { return true; });
  void run_once(engine::Strategy& strategy);

  // Those that return a bool return false when there is a report.
  bool run_default_until_it_repeats(int times);
  bool search_up_to(int stale_reads, int preemptions);
  bool search_within(int bound);
  [[nodiscard]] bool can_reverse_races() const;
  engine::Ending search_with_no_bound();
  engine::Ending search_with_bound(int bound);
  bool follow_up(engine::Search& search);
  [[nodiscard]] bool wants_second_core(std::int64_t steps_so_far) const;
  void search_as_copy(engine::Search& search, SecondCore::News& news);
  void take_in(const SecondCore::News& news);
  [[nodiscard]] bool has_one_schedule() const;
  [[nodiscard]] bool has_repeated() const;
  bool begin_again();

  void run_at_random(std::uint64_t runs);

  void report_failure();
  void look_for_fewer_preemptions();
  void search_for_simpler_failure();
  check::Report unrepeatable(const std::string& how);

  Status& status_;
  Effort effort_;
  Limits limits_;
  engine::Meter meter_;
  Run run_;
  Outcome latest_;
  std::optional<check::Report> report_;
  std::optional<engine::Fingerprint> default_end_state_;
  int surprises_ = 0;
  bool has_left_threads_ = false;       // in some run
  bool has_just_left_threads_ = false;  // and the latest was the first of those
  int most_stale_reads_ = 0;            // in one run
};

}  // namespace tpe::checking
