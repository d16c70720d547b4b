// A scenario, as the stepping protocol gives it to a port. docs/port/races.md describes the protocol.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/state.h"
#include "src/porting/hello.h"
#include "src/scenario/scenario.h"

namespace tpe::audit {

// The protocol cannot express a scenario, or the adapter lacks what it needs. The message names that.
class CannotRun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class AdapterLacks : public CannotRun {
 public:
  explicit AdapterLacks(const std::string& lacked) : CannotRun(lacked + ", which the adapter lacks"), lack(lacked) {}

  std::string lack;
};

struct Program {
  struct Call {
    Op::Verb verb = Op::Verb::execute;
    std::string text;
    model::Id task = model::no_task;
    model::Sizes sizes{};  // the members that resize or core_timeout sets
  };

  // Throws CannotRun.
  Program(Scenario from, const Hello& hello);

  // The scenario's own threads come first, and these after them. The last resort is a shutdown_now, for tasks that are
  // left queued because no thread could be started.
  [[nodiscard]] std::size_t setup_thread() const { return scenario.threads.size(); }
  [[nodiscard]] std::size_t clean_up_thread() const { return setup_thread() + 1; }
  [[nodiscard]] std::size_t last_resort_thread() const { return setup_thread() + 2; }
  [[nodiscard]] std::size_t thread_count() const { return setup_thread() + 3; }

  Scenario scenario;
  std::vector<Call> calls;              // by id
  std::vector<std::string> task_names;  // by number, less 1
  std::string request;                  // `race`, without its turns
};

}  // namespace tpe::audit
