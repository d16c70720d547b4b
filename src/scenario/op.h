// The calls that a scenario makes, and their text. docs/assurance/audit.md describes the language.
#pragma once

#include <string>
#include <vector>

namespace tpe::audit {

struct Op;

struct TaskSpec {
  enum class Body {
    returns,
    blocks,  // until it is released or interrupted
    throws,
    calls,
    holds,    // until it is released, deaf to interrupts
    lingers,  // it returns, and then its thread's exit waits until it is released
  };

  explicit TaskSpec(std::string task_name);

  std::string name;
  Body body = Body::returns;
  int priority = 0;
  std::vector<Op> calls;  // if the body is `calls`

  [[nodiscard]] bool waits_for_release() const { return body == Body::blocks || body >= Body::holds; }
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
    capacity,
    prestart,
    drain,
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
  int capacity = 1;

  [[nodiscard]] bool creates_tasks() const { return verb <= Verb::collect; }
  [[nodiscard]] bool is_batch() const { return creates_tasks() && verb >= Verb::invoke_all; }
  [[nodiscard]] bool has_target() const { return verb >= Verb::get && verb <= Verb::release; }
};

// Throws BadInput.
Op parse_op(const std::string& text);

std::string to_text(const Op& op);

// Without its tasks' bodies, to keep lanes and outcomes narrow.
std::string brief_text(Op op);

}  // namespace tpe::audit
