// The model's input: the effects that an executor commits, in the order it commits them. Reads, lost swaps, locks and
// wake-ups leave no event.
#pragma once

#include <cstdint>

namespace tpe::model {

using Id = std::uint64_t;  // of a thread, a worker or a task
inline constexpr Id no_task = 0;

enum class RunState { running, shutdown, stop, tidying, terminated };
enum class Reason { saturated, shut_down, no_thread };

// `execute` is one attempt to have a task accepted, without the rejection policy. `add_helper` adds a worker with no
// first task. `await_room` is a policy's wait, around its attempts.
enum class Operation { execute, shutdown, shutdown_now, add_helper, await_room, await_idle, await_termination, close };

struct Sizes {
  int core = 0;
  int maximum = 1;
  bool core_times_out = false;

  [[nodiscard]] int kept_when_idle() const { return core_times_out ? 0 : core; }
  bool operator==(const Sizes&) const = default;
};

enum class Kind {
  call,         // thread, operation; for execute, task and priority
  return_,      // thread, operation; for await_idle and await_termination, flag: the result
  reject,       // thread, task, reason
  reserve,      // thread, worker, task if it has a first one: the count rises
  register_,    // worker
  roll_back,    // thread, worker, flag: no thread could be started: the count falls
  enqueue,      // thread, task
  hand_off,     // thread, task, worker: a synchronous queue's enqueue and dequeue in one
  dequeue,      // worker, task
  withdraw,     // thread, task: execute takes its own task back
  drain,        // task: shutdown_now takes a task
  drop,         // task: anyone else takes one
  start,        // worker, task, flag: it starts interrupted
  interrupt,    // worker: by the pool
  finish,       // worker, flag: the task or a hook threw
  time_out,     // worker
  retire,       // worker: the count falls
  deregister,   // worker
  reconfigure,  // sizes
  advance,      // state: shutdown or stop
  tidy,
  terminate,
};

struct Event {
  Kind kind = Kind::call;
  Id thread = 0;
  Id worker = 0;
  Id task = no_task;
  Operation operation = Operation::execute;
  int priority = 0;
  bool flag = false;
  Reason reason = Reason::saturated;
  RunState state = RunState::running;
  Sizes sizes{};
};

}  // namespace tpe::model
