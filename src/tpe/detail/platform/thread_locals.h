#pragma once

#include <cstdint>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE::detail {

class Acting;
class CallbackScope;
class CoroutinePart;
class Duty;
class Wrapping;
class Run;
class UserCode;
struct Seat;
struct Worker;

// All that the library keeps for each thread. It has no destructor, so it is still valid while the thread's other
// thread-locals, or the program's statics, are being destroyed.
struct ThreadLocals {
  Run* run = nullptr;                 // the innermost task running here
  UserCode* user_code = nullptr;      // the innermost hook or destructor that a pool is calling here
  Worker* worker = nullptr;           // the worker that this thread runs, until the thread is about to end
  std::uint64_t worker_of = 0;        // the serial number of the pool that started this thread
  CallbackScope* callback = nullptr;  // the innermost callback of a future that is running here
  Duty* duty = nullptr;               // of the worker that this thread runs, if its pool grows with demand
  Wrapping* wrapping = nullptr;       // the innermost wrapper that `decorate` has put around a submitted task
  CoroutinePart* part = nullptr;      // the innermost coroutine that the library has resumed here
  Seat* seat = nullptr;               // of the worker that this thread runs, at its pool's queue
  Acting* acting = nullptr;           // the innermost code here that may be a task of a TaskScope
  bool gives_way = false;             // what it submits now is to wait behind its worker's own tasks
};

}  // namespace TPE_NAMESPACE::detail
