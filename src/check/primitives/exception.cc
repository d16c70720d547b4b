// Exceptions that escape, and the hidden reference count of those that threads share.
#include <cxxabi.h>

#include <cstring>
#include <exception>
#include <typeinfo>

#include "src/check/primitives/primitives.h"
#include "src/check/program/whole_program.h"
#include "src/check/real.h"
#include "src/check/symbols.h"

namespace tpe::checking {
namespace {

constexpr Action throws{"throws"};

std::terminate_handler owners_handler = nullptr;

std::string describe_current_exception() {
  std::string type = demangled(abi::__cxa_current_exception_type()->name());
  try {
    throw;
  } catch (const std::exception& exception) {
    return type + ": " + exception.what();
  } catch (...) {
    return type;
  }
}

[[noreturn]] void fail_by_exception(const Call& call, const std::string& what_happened) {
  const Thread& self = call.thread();
  Finding finding{check::Failure::exception, what_happened + describe_current_exception()};
  if (self.latest_throw.pc != 0)
    finding.remarks.push_back({{.site = self.latest_throw, .thread = self.index}, "last throws"});
  Call::run().fail(std::move(finding));
}

[[noreturn]] void on_terminate() {
  if (const Call call; call) {
    if (abi::__cxa_current_exception_type() != nullptr) fail_by_exception(call, "std::terminate was called, with ");
    const char* const advice = "Was a std::thread destroyed, or assigned to, before it was joined?";
    if (call.thread().latest_throw.pc == 0 || std::uncaught_exceptions() == 0) {
      call.fail(check::Failure::exception, "std::terminate was called", "calls it", advice);
    }
    const Step thrown{.site = call.thread().latest_throw, .thread = call.thread().index};
    Call::run().fail({check::Failure::exception,
                      "std::terminate was called while an exception unwound the stack",
                      {{thrown, "throws"}},
                      advice});
  }
  owners_handler();
  std::abort();
}

// The C++ library counts an exception's references with atomics that are not seen. Whoever lets go last destroys it,
// after all that the others did with it. The others come after nothing.
void let_go_of(Call& call, const void* exception) {
  if (exception == nullptr) return;
  constexpr std::size_t header_size = 128;  // of __cxa_refcounted_exception, which begins with the count
  const int* const references = static_cast<const int*>(exception) - (header_size / sizeof(int));
  Object& count = Call::run().object_at(references);
  call.write(count);
  if (*references == 1) call.thread().acquire(count.released);
  call.thread().release(count.released);
}

const void* object_of(const std::exception_ptr& pointer) {
  const void* object = nullptr;
  std::memcpy(static_cast<void*>(&object), static_cast<const void*>(&pointer), sizeof object);
  return object;
}

}  // namespace

void* call_thread_function(void* (*function)(void*), void* argument) {
  try {
    return function(argument);
  } catch (...) {
    const Call call;
    if (std::exchange(call.thread().is_exiting, false)) return call.thread().result;
    fail_by_exception(call, call.thread().index != 0   ? "a thread threw "
                            : whole_program != nullptr ? "main threw "
                                                       : "the body threw ");
  }
}

BorrowedTerminateHandler::BorrowedTerminateHandler() { owners_handler = std::set_terminate(on_terminate); }
BorrowedTerminateHandler::~BorrowedTerminateHandler() { std::set_terminate(owners_handler); }

void on_throw(void* exception, std::type_info* type, void (*destroy)(void*)) asm("__cxa_throw");
void on_throw(void* exception, std::type_info* type, void (*destroy)(void*)) {
  if (Call call; call) {
    call.thread().latest_throw = call.site();
    call.tell(throws);
  }
  TPE_REAL_NAMED(on_throw, "__cxa_throw", nullptr)(exception, type, destroy);
}

// The exception may have come through C, which does not report the functions that it leaves.
void* on_begin_catch(void* exception) asm("__cxa_begin_catch");
void* on_begin_catch(void* exception) {
  if (Call call; call) call.leave_all_below(call.stack_pointer());
  return TPE_REAL_NAMED(on_begin_catch, "__cxa_begin_catch", nullptr)(exception);
}

void on_end_catch() asm("__cxa_end_catch");
void on_end_catch() {
  if (Call call; call) {
    const void* const exception = object_of(std::current_exception());
    let_go_of(call, exception);
  }
  TPE_REAL_NAMED(on_end_catch, "__cxa_end_catch", nullptr)();
}

#define TPE_EXCEPTION_PTR_RELEASE "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv"
void on_release(std::exception_ptr* pointer) asm(TPE_EXCEPTION_PTR_RELEASE);
void on_release(std::exception_ptr* pointer) {
  if (Call call; call) let_go_of(call, object_of(*pointer));
  TPE_REAL_NAMED(on_release, TPE_EXCEPTION_PTR_RELEASE, nullptr)(pointer);
}

}  // namespace tpe::checking
