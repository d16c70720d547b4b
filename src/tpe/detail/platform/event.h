// What the library tells the checks where an effect commits. On the real platform, reporting compiles to nothing.
// No shared access may come between an effect and its report, or the checks would see the two apart.
#pragma once

#include <cstdint>

namespace tpe::detail {

enum class Effect {
  call,
  return_,
  reject,
  reserve,
  register_,
  roll_back,
  enqueue,
  hand_off,
  dequeue,
  withdraw,
  drain,
  drop,
  start,
  interrupt,
  finish,
  time_out,
  retire,
  deregister,
  reconfigure,
  advance,
  tidy,
  terminate,
};

enum class Operation { execute, shutdown, shutdown_now, add_helper, await_room, await_idle, await_termination, close };

using WorkerId = std::uint64_t;

struct Event {
  Effect effect;
  WorkerId worker = 0;
  std::uint64_t task = 0;
  Operation operation = Operation::execute;  // call and return
  // call: the priority; return: the wait's result; reject: the reason; advance: the state; roll_back and finish: 1
  // for a failure
  int value = 0;
};

}  // namespace tpe::detail
