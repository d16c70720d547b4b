// Puts a second core to work on a long search, in a copy of this process. The copy only saves this one time: it tells
// which states it has finished, and ends in silence at a failure or at any effect outside a run. This process then
// comes there itself, so the verdict, the schedule and what the body records are the same as without it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>

#include "src/check/run.h"
#include "src/engine/search.h"

namespace tpe::checking {

class SecondCore {
 public:
  // What a pass must know of the copy's runs. It is written before the states that they finish.
  struct News {
    std::uint64_t schedules;
    Caveats caveats;
    int most_stale_reads;
    bool has_met_bound;
  };

  static bool exists();

  // Only the copy calls `go_on`. If no process can be made, nothing changes.
  SecondCore(engine::Search& search, const std::function<void(News&)>& go_on);
  ~SecondCore();
  SecondCore(const SecondCore&) = delete;
  SecondCore& operator=(const SecondCore&) = delete;

  News stop();

  // In the copy, since it was last asked.
  static bool has_printed();

 private:
  struct Shared;

  Shared* shared_ = nullptr;
  pid_t copy_ = -1;
};

}  // namespace tpe::checking
