// The settled mode: one command at a time, each followed by everything that the pool does of its own accord. There are
// no races left, so the figures are exact. Tasks are gated: each runs until a command ends it.
#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "model/step.h"

namespace tpe::model {

enum class Policy { abort, caller_runs, discard, discard_oldest };

struct Command {
  enum class Verb {
    execute,       // task, priority
    finish,        // task, which must be running
    throw_,        // task, which must be running
    expire,        // every timed wait times out
    resize,        // core, maximum
    set_core,      // core
    core_timeout,  // allow
    remove,        // task
    prestart,
    shutdown,
    shutdown_now,
  };

  Verb verb = Verb::execute;
  Id task = no_task;
  int priority = 0;
  int core = 0;
  int maximum = 0;
  bool allow = false;
};

// `refused` is an exception from execute or a setter, or false from remove or prestart.
enum class Answer { ok, refused, ran_on_caller };

// Which idle worker takes a task is not determined, so nothing here names a worker.
struct Figures {
  Answer answer = Answer::ok;
  RunState state = RunState::running;
  int pool_size = 0;
  int active = 0;
  int largest = 0;
  int queued = 0;
  int tasks = 0;
  int completed = 0;
  int rejected = 0;
  int terminated_calls = 0;
  std::set<Id> running{};
  std::set<Id> interrupted{};  // of those running
  std::vector<Id> drained{};   // by this command

  bool operator==(const Figures&) const = default;
};

struct Settled {
  State state;
  Policy policy = Policy::abort;
  Id workers_made = 0;
  Figures figures{};                      // after the latest command
  std::set<std::string_view> branches{};  // of the algorithm, that the latest command took
};

// The names in Settled::branches. A set of sequences that takes them all has made every transition of this mode.
const std::set<std::string_view>& all_branches();

bool is_allowed(const Settled& pool, const Command& command);

// Pure. Every effect goes through `step`, and this throws std::logic_error if that refuses one.
Settled apply(Settled pool, const Command& command);

}  // namespace tpe::model
