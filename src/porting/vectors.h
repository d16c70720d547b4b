#pragma once

#include <istream>
#include <string>
#include <vector>

#include "src/porting/sequence.h"

namespace tpe::audit {

// The text of spec/vectors.jsonl. Throws std::logic_error if it would miss a branch of the settled mode.
std::string generate_vectors();

// Throws BadInput, naming the line, also if what the file expects is not what the model does.
std::vector<Sequence> read_vectors(std::istream& in);

}  // namespace tpe::audit
