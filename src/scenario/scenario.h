// A small concurrent program over one pool. docs/audit.md describes its file format.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/state.h"
#include "src/formats/json_fwd.h"
#include "src/sim/simulation.h"

namespace tpe::audit {

struct Op;

struct TaskSpec {
  enum class Body { returns, blocks, throws, calls };  // a task that blocks waits to be released or interrupted

  std::string name;
  Body body = Body::returns;
  int priority = 0;
  std::shared_ptr<const Op> call{};  // if the body is `calls`
};

struct Op {
  enum class Verb {
    execute,
    submit,
    invoke_all,
    invoke_any,
    collect,  // submits its tasks to a CompletionService, takes one and destroys the service
    get,
    cancel,
    remove,
    release,
    purge,
    resize,
    core_timeout,
    prestart,
    shutdown,
    shutdown_now,
    await_idle,
    await_termination,
    close,
  };

  Verb verb = Verb::shutdown;
  std::vector<TaskSpec> tasks{};  // that it creates
  std::string target{};           // the task that it acts on
  int core = 0;
  int maximum = 1;
  bool flag = false;  // cancel: with interrupt; core_timeout: on; the waits and invoke_*: timed

  [[nodiscard]] bool creates_tasks() const { return verb <= Verb::collect; }
  [[nodiscard]] bool is_batch() const { return creates_tasks() && verb >= Verb::invoke_all; }
  [[nodiscard]] bool has_target() const { return verb >= Verb::get && verb <= Verb::release; }

  // From inside a task, these could wait for the task itself.
  [[nodiscard]] bool waits_for_tasks() const { return is_batch() || verb == Verb::get || verb == Verb::await_idle; }
};

struct Scenario {
  enum class Policy { abort, caller_runs, discard, discard_oldest, block, block_timed };

  static constexpr std::size_t most_threads = 8;
  static constexpr std::size_t most_calls = 64;

  std::string name;
  std::string about;
  model::Config config{};
  Policy policy = Policy::abort;
  bool zero_keep_alive = false;
  sim::Faults faults{};
  std::vector<Op> setup{};  // made before the threads start; the pool comes to rest after each
  std::vector<std::vector<Op>> threads{};
};

// Every call, including those that tasks make, in the order written.
std::vector<const Op*> all_ops(const Scenario& scenario);

// These throw BadInput.
void validate(const Scenario& scenario);
Scenario scenario_from(const Json& json);
Scenario parse_scenario(std::string_view json);

std::string to_text(const Op& op);
Json to_json(const Scenario& scenario);

// The pool, then a line for each thread.
std::string to_text(const Scenario& scenario);

}  // namespace tpe::audit
