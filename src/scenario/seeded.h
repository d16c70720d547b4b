#pragma once

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <unordered_map>

namespace tpe::audit {

// Runs a RapidCheck property on exactly `cases` cases from `seed`, whatever the environment says. Returns RapidCheck's
// account of the shrunk failure, if there is one.
template <class Property>
std::optional<std::string> check_seeded(const std::string& name, std::uint64_t seed, int cases, Property property) {
  rc::detail::TestParams params;
  params.seed = seed;
  params.maxSuccess = cases;
  rc::detail::TestListenerAdapter silent;
  const std::unordered_map<std::string, rc::detail::Reproduce> no_replays;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{name, name}, params, silent, no_replays);
  if (result.is<rc::detail::SuccessResult>()) return std::nullopt;
  std::ostringstream account;
  rc::detail::printResultMessage(result, account);
  return account.str();
}

// From `least` to `most`, whatever the size of the case, shrinking towards `least`. Only inside a generator.
inline int pick(int least, int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)); }

inline bool one_in(int times) { return pick(1, times) == times; }

}  // namespace tpe::audit
