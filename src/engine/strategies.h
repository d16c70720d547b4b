#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "src/engine/strategy.h"

namespace tpe::engine {

// The decisions, counted from 0, at which a run did not take the first option, and the option it took.
using Schedule = std::map<std::size_t, std::size_t>;

// "12:1,40:2", or "-" for none. Parsing throws std::invalid_argument.
std::string to_text(const Schedule& schedule);
Schedule parse_schedule(const std::string& text);

// The schedules that lack one of its choices, the latest first, and at most that many.
std::vector<Schedule> shorter_than(const Schedule& schedule, std::size_t most);

class Recorder final : public Strategy {
 public:
  explicit Recorder(Strategy& recorded) : recorded_(recorded) {}
  std::size_t choose(std::span<const Option> options, const Subject& subject) override;
  [[nodiscard]] bool is_finished() const override { return recorded_.is_finished(); }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }

 private:
  Strategy& recorded_;
  Schedule schedule_;
  std::size_t decisions_ = 0;
};

// Takes the first option where the schedule names one that does not exist, so compare a recording with the original.
class Replay final : public Strategy {
 public:
  explicit Replay(Schedule schedule) : schedule_(std::move(schedule)) {}
  std::size_t choose(std::span<const Option> options, const Subject& subject) override;

 private:
  Schedule schedule_;
  std::size_t decisions_ = 0;
};

// A schedule that fits any program, so that it can be generated, and shrunk, apart from one.
struct LooseSchedule {
  std::map<std::size_t, std::size_t> switches;  // at this decision, this option, modulo the number on offer
  std::set<std::size_t> failing_spawns;         // counted from 0
};

class FollowLoosely final : public Strategy {
 public:
  explicit FollowLoosely(const LooseSchedule& schedule) : schedule_(schedule) {}
  std::size_t choose(std::span<const Option> options, const Subject& subject) override;

 private:
  const LooseSchedule& schedule_;
  std::size_t decisions_ = 0;
  std::size_t spawns_ = 0;
};

// Probabilistic concurrency testing (Burckhardt et al., ASPLOS 2010): threads have random priorities, the highest that
// can run does, and at depth - 1 random decisions the running thread drops to the lowest. A thread's time-outs and
// spurious wake-ups compete with a priority of their own, and a spawn that may fail does so half the time.
class Pct final : public Strategy {
 public:
  Pct(std::uint64_t seed, int depth, std::size_t expected_decisions);

  // At a depth from 1 to 5 that the seed picks.
  Pct(std::uint64_t seed, std::size_t expected_decisions)
      : Pct(seed, static_cast<int>(seed % 5) + 1, expected_decisions) {}

  std::size_t choose(std::span<const Option> options, const Subject& subject) override;

 private:
  std::int64_t& priority_of(const Option& option);

  std::mt19937_64 random_;
  std::set<std::size_t> change_points_;
  std::vector<std::int64_t> priorities_;
  std::int64_t lowest_ = 0;
  std::size_t decisions_ = 0;
};

// That many runs by PCT, each with a seed of its own.
class Sample final : public Strategy {
 public:
  Sample(std::uint64_t seed, std::uint64_t runs, std::size_t expected_decisions)
      : seeds_(seed), runs_left_(runs), expected_decisions_(expected_decisions), run_(seeds_(), expected_decisions) {}

  std::size_t choose(std::span<const Option> options, const Subject& subject) override {
    return run_.choose(options, subject);
  }
  bool next_run() override;
  void expect_decisions(std::size_t count) { expected_decisions_ = std::max(expected_decisions_, count); }

 private:
  std::mt19937_64 seeds_;
  std::uint64_t runs_left_;
  std::size_t expected_decisions_;
  Pct run_;
};

}  // namespace tpe::engine
