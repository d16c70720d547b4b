// Shutting a pool down, waiting for it, and joining its threads. Inside the pool, these only shut it down. JDK: close.
#pragma once

#include <vector>

#include "tpe/duration.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

class Pool;

std::vector<Task> shutdown_now(Pool& pool);
void close(Pool& pool);
void drain(Pool& pool);  // lets the pool's own tasks go on submitting
std::vector<Task> close(Pool& pool, Duration grace);

}  // namespace TPE_NAMESPACE::detail
