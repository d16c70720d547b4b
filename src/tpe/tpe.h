// The public API, but for coroutine.h, asio.h and check.h.
#pragma once

#if __cplusplus < 202002L
#error "tpe needs C++20: compile with -std=c++20 (in Bazel, --cxxopt=-std=c++20)"
#else

#include "tpe/completion_service.h"
#include "tpe/continuation.h"
#include "tpe/duration.h"
#include "tpe/errors.h"
#include "tpe/future.h"
#include "tpe/invoke.h"
#include "tpe/metrics.h"
#include "tpe/options.h"
#include "tpe/parallel_for.h"
#include "tpe/prometheus.h"
#include "tpe/promise.h"
#include "tpe/queue.h"
#include "tpe/rejection.h"
#include "tpe/scheduler.h"
#include "tpe/stats.h"
#include "tpe/task.h"
#include "tpe/this_task.h"
#include "tpe/thread.h"
#include "tpe/thread_pool_executor.h"
#include "tpe/when.h"

#endif
