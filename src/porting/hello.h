#pragma once

#include <optional>
#include <set>
#include <string>

namespace tpe::audit {

class Adapter;

// What an adapter says of itself.
struct Hello {
  std::string name;
  std::set<std::string> lacks{};          // requests, queues, policies and interrupts
  std::set<std::string> lacks_figures{};  // members of a reply
  std::set<int> deviations{};             // where it behaves as the JDK does
  bool has_threads_first = false;         // which no adapter is taken to have unless it says so
  bool can_step = false;                  // it speaks the stepping protocol

  // One of `needs` that it lacks.
  [[nodiscard]] std::optional<std::string> lacked(const std::set<std::string>& needs) const;
};

// Throws BadInput: a command that cannot say hello is no adapter.
Hello greet(Adapter& adapter);

}  // namespace tpe::audit
