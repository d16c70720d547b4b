// What happened in one run, in a form that is cheap enough to keep for every run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "src/check/call_tree.h"
#include "tpe/check.h"

namespace tpe::checking {

// Something that a thread can do. Each primitive defines its own. In the texts, @ stands for the object, or for the
// thread that `value` numbers if there is no object, # for the value, and $ for the memory order.
struct Action {
  const char* done;
  const char* awaited = "";
  const char* noun = "";  // what its object is called
  bool is_aside = false;  // it is done to the thread, and is shown even inside a call that is folded away
};

struct Step {
  const Action* action = nullptr;
  Site site{};
  std::int64_t value = 0;
  Address object = 0;
  std::uint16_t thread = 0;
  bool is_waiting = false;  // it could not be done yet

  // For an atomic operation: whether it reads and whether it writes, and with how strong an order.
  enum class Order : std::uint8_t { none, relaxed, strong };
  Order load = Order::none;
  Order store = Order::none;
  std::uint8_t order_as_written = 0;
};

struct Finding {
  // One line of the explanation: the step, or else the text, and then where.
  struct Remark {
    Step step;
    std::string text{};
  };

  check::Failure failure = check::Failure::none;
  std::string headline;
  std::vector<Remark> remarks{};
  std::string advice{};
  std::vector<Remark> causes{};  // which follow the advice

  // Of a conflict: how much of the trace came before the first of its two accesses.
  std::optional<std::size_t> steps_before_first{};
};

}  // namespace tpe::checking
