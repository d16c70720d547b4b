// The public API, but for coroutine.h, asio.h and check.h.
#pragma once

#if __has_include(<version>)
#include <version>
#endif

#if __cplusplus < 202002L
#error "tpe needs C++20: compile with -std=c++20 (in Bazel, --cxxopt=-std=c++20)"
#elif !defined(__cpp_exceptions)
#error "tpe needs exceptions: it reports rejections, cancels and interrupts with them"
#elif defined(_LIBCPP_VERSION) && !defined(__cpp_lib_jthread)
#error "tpe needs std::stop_token: with libc++ 19, compile with -fexperimental-library"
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
#include "tpe/shared_future.h"
#include "tpe/stats.h"
#include "tpe/strand.h"
#include "tpe/task.h"
#include "tpe/task_scope.h"
#include "tpe/this_task.h"
#include "tpe/thread.h"
#include "tpe/thread_pool_executor.h"
#include "tpe/when.h"

#endif
