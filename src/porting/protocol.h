// The settled mode's commands and figures as JSON. docs/port/conformance.md describes the protocol.
#pragma once

#include <string>

#include "model/settled.h"
#include "src/formats/json_fwd.h"
#include "src/formats/text.h"

namespace tpe::audit {

inline constexpr int protocol_version = 1;
inline constexpr int stepping_version = 1;

inline constexpr auto command_names = names("execute", "finish", "throw", "expire", "resize", "set_core",
                                            "core_timeout", "remove", "prestart", "shutdown", "shutdown_now");
inline constexpr auto settled_policy_names = names("abort", "caller_runs", "discard", "discard_oldest");

// The request "new" builds a pool. The model's pool starts as this returns it.
Json new_pool_request(const model::Settled& pool);
model::Settled read_new_pool(Fields& request);

Json to_json(const model::Command& command);
model::Command read_command(Fields& request);

Json to_json(const model::Figures& figures);
model::Figures read_figures(const Json& reply);

// On one line, for messages.
std::string to_text(const model::Command& command);
std::string to_text(const model::Figures& figures);

}  // namespace tpe::audit
