#include "src/engine/fiber.h"

#include <cxxabi.h>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <utility>
#include <vector>

#include "src/engine/thread_pointer.h"

namespace tpe::engine {
namespace {

namespace context = boost::context;

std::vector<context::stack_context> spare_stacks;

context::stack_context take_stack() {
  constexpr std::size_t stack_size = std::size_t{256} * 1024;
  if (spare_stacks.empty()) return context::protected_fixedsize_stack(stack_size).allocate();
  const context::stack_context stack = spare_stacks.back();
  spare_stacks.pop_back();
  return stack;
}

context::stack_context as_context(std::span<std::byte> memory) {
  context::stack_context stack;
  stack.size = memory.size();
  stack.sp = memory.data() + memory.size();
  return stack;
}

struct BorrowedStack {
  context::stack_context stack;
  [[nodiscard]] context::stack_context allocate() const { return stack; }
  void deallocate(context::stack_context& /*stack*/) const noexcept {}
};

}  // namespace

// The runtime keeps this for each thread (Itanium C++ ABI, 2.2.2), and a fiber may be suspended inside a handler.
struct ExceptionState {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

static void swap_with_threads(ExceptionState& state) {
  std::swap(state, *reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals()));
}

struct Fiber::Context {
  explicit Context(Home given) : home(given), stack(home.stack.empty() ? take_stack() : as_context(home.stack)) {}

  Home home;
  context::stack_context stack;
  context::fiber fiber;
  context::fiber host;
  ExceptionState exceptions;
};

Fiber::Fiber(std::function<void()> body, Home home) : context_(std::make_unique<Context>(home)) {
  context_->fiber = context::fiber(std::allocator_arg, BorrowedStack{context_->stack},
                                   [this, body = std::move(body)](context::fiber&& host) mutable {
                                     context_->host = std::move(host);
                                     std::exchange(body, nullptr)();
                                     has_ended_ = true;
                                     return std::move(context_->host);
                                   });
}

Fiber::~Fiber() {
  // Overwriting the handles, instead of destroying them, is what skips the unwinding.
  std::construct_at(&context_->fiber);
  std::construct_at(&context_->host);
  if (context_->home.stack.empty()) spare_stacks.push_back(context_->stack);
}

void Fiber::resume() {
  if (context_->home.thread_pointer != nullptr) {
    void* const hosts = thread_pointer();
    set_thread_pointer(context_->home.thread_pointer);
    context_->fiber = std::move(context_->fiber).resume();
    set_thread_pointer(hosts);
    return;
  }
  swap_with_threads(context_->exceptions);
  context_->fiber = std::move(context_->fiber).resume();
  swap_with_threads(context_->exceptions);
}

void Fiber::suspend() { context_->host = std::move(context_->host).resume(); }

}  // namespace tpe::engine
