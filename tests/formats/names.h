// The words that files and reports use for the model's enums, in the enums' order.
#pragma once

#include <array>
#include <string_view>

namespace tpe::testing {

template <class... Text>
constexpr auto names(Text... text) {
  return std::array{std::string_view(text)...};
}

inline constexpr auto state_names = names("running", "shutdown", "stop", "tidying", "terminated");
inline constexpr auto reason_names = names("saturated", "shut_down", "no_thread");
inline constexpr auto operation_names = names("execute", "shutdown", "shutdown_now", "add_helper", "await_room",
                                              "await_idle", "await_termination", "close");
inline constexpr auto kind_names =
    names("call", "return", "reject", "reserve", "register", "roll_back", "enqueue", "hand_off", "dequeue", "withdraw",
          "drain", "drop", "start", "interrupt", "finish", "time_out", "retire", "deregister", "reconfigure", "advance",
          "tidy", "terminate");

}  // namespace tpe::testing
