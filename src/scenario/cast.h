// The tasks of a scenario. Like the player, it is compiled for both platforms.
#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <string>

#include "src/scenario/scenario.h"
#include "tpe/detail/sync/signal.h"
#include "tpe/tpe.h"

namespace tpe::audit {

struct Role {
  Role(const TaskSpec& task_spec, Op::Verb made_by, model::Id model_id)
      : spec(task_spec), maker(made_by), id(model_id) {}

  void await_release(detail::OnInterrupt on_interrupt) {
    detail::Deadline never(forever);
    released.await([this] { return is_released.load(); }, never, on_interrupt);
  }

  void release() {
    is_released.store(true);
    released.notify();
  }

  const TaskSpec& spec;
  const Op::Verb maker;
  const model::Id id;

  Task task;  // of an execute: made at the start, so that any thread can name it
  TaskId task_id;
  Future<model::Id> future;
  detail::Atomic<bool> has_future{false};
  detail::Atomic<bool> is_released{false};
  detail::Signal released;

  // Only the thread that it names acts on it, so it needs no place in the schedule.
  std::atomic<const void*> lingering_thread = nullptr;
};

struct Cast : std::deque<Role> {
  explicit Cast(const Scenario& scenario) {
    for (const Op* op : all_ops(scenario)) {
      for (const TaskSpec& spec : op->tasks) emplace_back(spec, op->verb, size() + 1);
    }
  }

  Role& named(const std::string& name) {
    return *std::ranges::find_if(*this, [&](const Role& role) { return role.spec.name == name; });
  }
};

}  // namespace tpe::audit
