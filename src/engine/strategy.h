// The choices that make up a run, and who makes them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "src/engine/fingerprint.h"

namespace tpe::engine {

using ThreadIndex = std::size_t;

struct Option {
  enum class Move { run, time_out, wake_spuriously, start_thread, fail_to_start, pick };
  Move move = Move::run;
  ThreadIndex thread = 0;
  bool preempts = false;        // it takes the processor from a thread that could go on
  bool is_out_of_turn = false;  // for a thread that has given way. It preempts, so that a bound keeps it fair

  [[nodiscard]] bool is_within_step() const { return move >= Move::start_thread; }
};

// Whatever is being scheduled.
class Subject {
 public:
  virtual ~Subject() = default;

  // Equal for runs whose threads have each seen the same things, and that therefore have the same futures.
  [[nodiscard]] virtual Fingerprint fingerprint() const = 0;
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  // There are at least two options. The first never preempts, and is no fault if that can be helped.
  virtual std::size_t choose(std::span<const Option> options, const Subject& subject) = 0;

  // Whether the rest of this run can show nothing new. It then takes the first option, and need not be asked.
  [[nodiscard]] virtual bool is_finished() const { return false; }

  // After a run: gets ready for another, or returns false if it has no more.
  virtual bool next_run() { return false; }

  // Before a run: the first decision, counted from 0, at which it will differ from the run before, if that is known.
  [[nodiscard]] virtual std::optional<std::size_t> first_change() const { return std::nullopt; }
};

}  // namespace tpe::engine
