#pragma once

#include <nlohmann/json_fwd.hpp>
#include <stdexcept>

namespace tpe::audit {

using Json = nlohmann::ordered_json;
class Fields;

// Something is wrong with what the user gave us, not with the pool.
class BadInput : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace tpe::audit
