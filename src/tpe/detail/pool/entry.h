// What comes before the algorithm in every call from outside: the test for a fork, and `decorate`.
#pragma once

#include <memory>

#include "tpe/detail/pool/pool.h"

namespace TPE_NAMESPACE::detail {

// In the child of a fork, the pool's threads are gone, and its locks may be held for ever. Calls go to an empty,
// terminated pool instead. Throws std::logic_error if the pool belongs to another copy of the library.
TPE_OUT_OF_LINE [[gnu::cold]] std::shared_ptr<Pool> stand_in_for(const Pool& pool);

inline bool is_usable(const Pool& pool) { return pool.origin.is_this_library() && pool.origin.is_this_process(); }

void decorate(Pool& pool, Task& task);
bool try_to_execute(Pool& pool, Task& task);  // counts a refusal

void decorate_and_execute(Pool& pool, Task& task);
bool decorate_and_try_to_execute(Pool& pool, Task& task);

}  // namespace TPE_NAMESPACE::detail
