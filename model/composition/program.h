// A program that uses what is built on top of the executor: one pool, one scheduler, one scope, one strand, a graph of
// futures, and the steps that its main thread takes.
#pragma once

#include <chrono>
#include <vector>

#include "model/named_enum.h"

namespace tpe::model::composition {

// clang-format off
#define TPE_PRESETS(each)                        \
  each(single_thread)                            \
  each(fixed_pool)   /* two threads */           \
  each(stealing_pool) /* two threads */          \
  each(cached_pool)                              \
  each(bounded_pool) /* one thread, one slot */  \
  each(tight_server) /* server_pool(1, 0) */     \
  each(small_server) /* server_pool(2, 1) */     \
  each(large_server) /* server_pool(8, 100) */

#define TPE_POLICIES(each) each(abort) each(caller_runs) each(discard) each(discard_oldest) each(block)

// Each makes a future whose result is the work's own number, or that of its input if it has no body.
#define TPE_MAKERS(each)                                                                                 \
  each(submit)                                                                                           \
  each(then)                                                                                             \
  each(coroutine)        /* it awaits its input, or else a timer */                                      \
  each(promise)          /* it has no body */                                                            \
  each(timer)                                                                                            \
  each(on_done)          /* its callback runs the body, and sets a promise */                            \
  each(when_all)         /* with a continuation, which reads every input */                              \
  each(when_any)         /* with a continuation, which reads the winner and drops the rest */            \
  each(loop)             /* continuations that return continuations; the last runs the body */           \
  each(coroutine_lambda) /* given to submit or a timer; it hops, and its future is unwrapped */          \
  each(series)           /* it has no result, and is cancelled at the end */                             \
  each(handler)          /* posted as Asio's are; it runs the body, and sets a promise */                \
  each(scoped)           /* submitted to the scope */                                                    \
  each(adopt)            /* by the scope; it has no body */                                              \
  each(collect)          /* with a continuation, which reads every result */                             \
  each(within)           /* it has no body */                                                            \
  each(share)            /* one branch of its input, beside another that is cancelled; it has no body */ \
  each(strand_submit)                                                                                    \
  each(strand_execute)   /* it runs the body, and sets a promise */

#define TPE_BODIES(each)                                                     \
  each(returns)                                                              \
  each(throws)                                                               \
  each(sleeps)             /* until it is interrupted, or for a long time */ \
  each(sleeps_and_settles) /* then, however it woke, it sets a promise */    \
  each(waits_for_subtask)                                                    \
  each(runs_subtask)       /* by get_or_run */                               \
  each(runs_parallel_for)                                                    \
  each(invokes_any)                                                          \
  each(submits_to_scope) /* only a scoped one */

#define TPE_VERBS(each)                                                       \
  each(make)                                                                  \
  each(rest)  /* until no other thread can move */                            \
  each(pause) /* until the timers are due, and then a rest */                 \
  each(get)   /* it first sets the promises beneath */                        \
  each(get_or_run)                                                            \
  each(drop)                                                                  \
  each(cancel)                                                                \
  each(interrupt) /* cancel(true) */                                          \
  each(set_value)                                                             \
  each(set_exception)                                                         \
  each(shutdown)                                                              \
  each(shutdown_now)                                                          \
  each(drain)                                                                 \
  each(destroy_scheduler)                                                     \
  each(destroy_pool)                                                          \
  each(join) /* this and the next first set the promises beneath the scope */ \
  each(join_async)                                                            \
  each(close_scope)                                                           \
  each(cancel_scope)                                                          \
  each(destroy_scope)
// clang-format on

TPE_NAMED_ENUM(Preset, preset_names, TPE_PRESETS)
TPE_NAMED_ENUM(Policy, policy_names, TPE_POLICIES)
TPE_NAMED_ENUM(Maker, maker_names, TPE_MAKERS)
TPE_NAMED_ENUM(Body, body_names, TPE_BODIES)
TPE_NAMED_ENUM(Verb, verb_names, TPE_VERBS)

struct Setup {
  Preset preset = Preset::single_thread;
  Policy policy = Policy::abort;
  bool decorates = false;
  bool has_server_flags = false;  // on a preset that lacks them: all but the growth
  bool expires = false;           // sooner than a sleeping body wakes
  bool has_slow_hook = false;     // after_execute
  bool lacks_threads = false;     // one start may fail
  int scope_limit = 0;            // none
  bool scope_keeps_going = false;

  [[nodiscard]] bool is_server() const { return preset >= Preset::tight_server; }
  [[nodiscard]] bool reports_errors() const { return is_server() || has_server_flags; }
  [[nodiscard]] bool is_small() const { return preset >= Preset::bounded_pool && preset <= Preset::small_server; }
  [[nodiscard]] int server_threads() const {
    return preset == Preset::tight_server ? 1 : preset == Preset::small_server ? 2 : 8;
  }
};

inline constexpr int nothing = -1;

// A piece of work is named by its place in the program's list, and consumes the futures of its inputs.
struct Work {
  Maker maker = Maker::submit;
  Body body = Body::returns;
  std::vector<int> inputs{};
  int promise = nothing;          // that its body sets
  bool has_slow_capture = false;  // whose destructor sleeps
  bool hops_first = false;  // of a coroutine. Its lambda goes to submit and not a timer. A series or a piece is one.
  bool hops_last = false;   // of a coroutine. A series has a fixed delay, and a scoped piece uses try_submit.

  [[nodiscard]] bool passes_input_on() const {
    return maker == Maker::adopt || maker == Maker::within || maker == Maker::share;
  }
  [[nodiscard]] bool has_body() const { return maker != Maker::promise && !passes_input_on(); }
  [[nodiscard]] bool is_in_scope() const { return maker == Maker::scoped || maker == Maker::adopt; }
  [[nodiscard]] bool is_in_strand() const { return maker == Maker::strand_submit || maker == Maker::strand_execute; }
};

struct Step {
  Verb verb = Verb::rest;
  int work = nothing;
};

struct Program {
  Setup setup{};
  std::vector<Work> works{};
  std::vector<Step> steps{};

  [[nodiscard]] const Work& operator[](int work) const { return works.at(static_cast<std::size_t>(work)); }
};

using Time = std::chrono::nanoseconds;  // virtual, since the start of the run

// Both are longer than a timer's delay, and shorter than a body's sleep.
inline constexpr Time time_limit = std::chrono::seconds(3);
inline constexpr Time grace = std::chrono::seconds(4);

inline constexpr int rounds_in_loop = 14;
inline constexpr int most_rounds_alive = 11;  // the first nine, the last, and the one that made it

}  // namespace tpe::model::composition
