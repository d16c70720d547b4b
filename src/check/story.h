// A failed run in words: what was found, and one lane for each thread, in terms of the user's own lines.
#pragma once

#include <span>
#include <string>

#include "src/check/call_tree.h"
#include "src/check/trace.h"

namespace tpe::checking {

struct Story {
  std::string remarks;
  std::string causes;
  std::string lanes;
};

Story tell_story(const Finding& finding, std::span<const Step> trace, const CallTree& calls);

}  // namespace tpe::checking
