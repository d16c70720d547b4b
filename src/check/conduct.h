// Sets a search going under supervision.
#pragma once

#include <functional>
#include <string>

#include "src/check/explorer.h"
#include "src/check/schedule_text.h"

namespace tpe::checking {

// The part of the search that Bazel has given this process, unless the options name one.
check::Options with_bazels_shard(check::Options options);

// The options that a schedule was found with, and the suppressions and the seed of those given.
check::Options options_for_replay(const Limits& limits, const check::Options& given);

// Throws std::invalid_argument, which names the option.
void validate(const check::Options& options);

check::Report conduct(const check::detail::Program& program, const check::Options& options,
                      const std::function<check::Report(Explorer&)>& plan,
                      const std::function<void(const std::string&)>& print_progress);

}  // namespace tpe::checking
