// What the program's own code saw and did in one run, in order. The library reports none of it.
#pragma once

#include <cstdint>

#include "model/composition/program.h"

namespace tpe::model::composition {

#define TPE_ENDINGS(each) each(value) each(failure) each(interrupted) each(rejected) each(cancelled) each(timed_out)
TPE_NAMED_ENUM(How, how_names, TPE_ENDINGS)

// How a future or a body ended. A value and a failure name the work that they came from.
struct Ending {
  How how = How::value;
  int origin = nothing;

  auto operator<=>(const Ending&) const = default;
};

enum class Happening : std::uint8_t {
  stepped,         // the main thread is about to take a step: work, verb
  refused,         // work: the call that was to make it threw, so a failed promise stands in for it
  made,            // work: or else it has returned
  offered,         // work, ending: its promise is about to be set
  cancel_won,      // work: the cancel of the latest step returned true
  began,           // work, number: the request id that its body sees
  saw_interrupt,   // work
  ended,           // work, ending: its body did
  captures_gone,   // work
  observed,        // work, ending: somebody has read its future
  not_done,        // work: the main thread gave up waiting for it
  reported,        // ending: on_error got a body's failure
  rounds_alive,    // work, number: how many rounds of its loop have their captures, in the last
  joined,          // ending: a join of the scope is over
  closed,          // number: its close has returned that
  scope_gone,      // its destructor has returned
  shut_out,        // work: the scope has refused what this body submitted, as closed
  at_rest,         // no other thread can move
  timers_pending,  // number: at that rest
  threads,         // number: at that rest, how many the pool has
  tasks_queued,    // number: and how many tasks wait
  most_threads,    // number: and the most that it has had
  quiet,           // number: all work has had time to end, and this many futures still hold memory
  over,            // number: the same, once the pool and the scheduler are gone
};

struct Event {
  Happening what = Happening::at_rest;
  int work = nothing;
  Ending ending{};
  int number = 0;
  Verb verb = Verb::rest;
  Time time{};
};

}  // namespace tpe::model::composition
