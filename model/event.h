// The model's input: the effects that an executor commits, in the order it commits them. Reads, lost swaps, locks and
// wake-ups leave no event.
#pragma once

#include <cstdint>

#include "model/named_enum.h"

namespace tpe::model {

using Id = std::uint64_t;  // of a thread, a worker or a task
inline constexpr Id no_task = 0;

#define TPE_RUN_STATES(each) each(running) each(shutdown) each(stop) each(tidying) each(terminated)
TPE_NAMED_ENUM(RunState, state_names, TPE_RUN_STATES)

#define TPE_REASONS(each) each(saturated) each(shut_down) each(no_thread)
TPE_NAMED_ENUM(Reason, reason_names, TPE_REASONS)

// `execute` is one attempt to have a task accepted, without the rejection policy. `add_helper` adds a worker with no
// first task. `await_room` is a policy's wait, around its attempts.
// clang-format off
#define TPE_OPERATIONS(each) \
  each(execute)              \
  each(shutdown)             \
  each(shutdown_now)         \
  each(add_helper)           \
  each(await_room)           \
  each(await_idle)           \
  each(await_termination)    \
  each(close)
// clang-format on
TPE_NAMED_ENUM(Operation, operation_names, TPE_OPERATIONS)

struct Sizes {
  int core = 0;
  int maximum = 1;
  bool core_times_out = false;

  [[nodiscard]] int kept_when_idle() const { return core_times_out ? 0 : core; }
  bool operator==(const Sizes&) const = default;
};

// clang-format off
#define TPE_KINDS(each)                                                                                \
  each(call)         /* thread, operation; for execute, task and priority; flag: by a task of the pool */ \
  each(return_)      /* thread, operation; for await_idle and await_termination, flag: the result */   \
  each(reject)       /* thread, task, reason */                                                        \
  each(reserve)      /* thread, worker, task if it has a first one: the count rises */                 \
  each(register_)    /* worker */                                                                      \
  each(roll_back)    /* thread, worker, flag: no thread could be started: the count falls */           \
  each(enqueue)      /* thread, task */                                                                \
  each(hand_off)     /* thread, task, worker: a synchronous queue's enqueue and dequeue in one */      \
  each(dequeue)      /* worker, task */                                                                \
  each(withdraw)     /* thread, task: execute takes its own task back */                               \
  each(drain)        /* task: shutdown_now takes a task */                                             \
  each(drop)         /* task: anyone else takes one */                                                 \
  each(start)        /* worker, task, flag: it starts interrupted */                                   \
  each(interrupt)    /* worker: by the pool */                                                         \
  each(finish)       /* worker, flag: the task or a hook threw */                                      \
  each(time_out)     /* worker */                                                                      \
  each(retire)       /* worker: the count falls */                                                     \
  each(deregister)   /* worker */                                                                      \
  each(give_back)    /* worker: its thread never came, and its first task may be offered again */      \
  each(admit)        /* thread, task: under threads_first, it counts as unfinished */                  \
  each(discharge)    /* task: it no longer does */                                                     \
  each(expire)       /* worker: its task has waited too long to start */                               \
  each(set_capacity) /* capacity */                                                                    \
  each(reconfigure)  /* sizes */                                                                       \
  each(advance)      /* state: shutdown or stop; flag: by drain */                                     \
  each(tidy)                                                                                           \
  each(terminate)
// clang-format on
TPE_NAMED_ENUM(Kind, kind_names, TPE_KINDS)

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
  int capacity = 0;
};

}  // namespace tpe::model
