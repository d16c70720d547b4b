// The words that files and reports use for enums, in the enums' order.
#pragma once

#include <array>
#include <string_view>

#include "model/event.h"

namespace tpe::audit {

template <class... Text>
constexpr auto names(Text... text) {
  return std::array{std::string_view(text)...};
}

using model::kind_names;
using model::operation_names;
using model::reason_names;
using model::state_names;

}  // namespace tpe::audit
