// A generated program is a list of small numbers. Every list is some program, and smaller numbers and shorter lists
// make simpler ones, so RapidCheck can shrink it without knowing the language.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/composition/program.h"

namespace tpe::composition {

using Gene = std::array<std::uint8_t, 5>;  // the first of a program is its setup, and each other is one step
using Genes = std::vector<Gene>;

model::composition::Program program_from(const Genes& genes);

std::string to_text(const Genes& genes);
Genes genes_from(std::string_view text);  // throws std::invalid_argument

// For people.
std::string describe(const model::composition::Program& program);

}  // namespace tpe::composition
