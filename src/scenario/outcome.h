// Where a scenario's threads left things, once nothing more could happen.
#pragma once

#include <string>
#include <vector>

#include "model/event.h"
#include "src/formats/text.h"

namespace tpe::audit {

enum class TaskFate {
  unsubmitted,
  blocked,  // its caller is still inside the policy, waiting for room
  queued,
  running,
  ran,
  ran_on_its_caller,
  cancelled,
  cancelled_while_running,
  rejected,  // its execute threw
  drained,
  dropped,  // removed from the queue, or discarded by the policy
};

inline constexpr auto fate_names = names("unsubmitted", "blocked", "queued", "running", "ran", "ran on its caller",
                                         "cancelled", "cancelled while running", "rejected", "drained", "dropped");

struct Outcome {
  struct Task {
    std::string name;
    TaskFate fate;
  };

  struct Waiter {
    std::string name;  // of a thread or a task
    std::string call;
    std::size_t thread = 0;
  };

  model::RunState state = model::RunState::running;
  int count = 0;
  std::vector<Task> tasks{};
  std::vector<Waiter> waiters{};

  // "running, count 1; A running, B queued; T1 waits in get B"
  [[nodiscard]] std::string text() const {
    std::string text = std::string(model::name_of(state)) + ", count " + std::to_string(count);
    for (const Task& task : tasks) {
      text.append(&task == tasks.data() ? "; " : ", ").append(task.name).append(" ");
      text += fate_names.at(static_cast<std::size_t>(task.fate));
    }
    for (const Waiter& waiter : waiters) text += "; " + waiter.name + " waits in " + waiter.call;
    return text;
  }
};

}  // namespace tpe::audit
