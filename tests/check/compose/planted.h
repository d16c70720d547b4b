// Included ahead of the mutated library, so that any one mutant can be switched on without compiling again.
#pragma once

namespace tpe::testing {

bool is_planted(const char* mutant) noexcept;

}  // namespace tpe::testing
