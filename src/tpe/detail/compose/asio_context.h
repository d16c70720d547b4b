// Where a pool's Asio services live: its strands' queues, its timers and sockets, and the thread that Asio starts for
// those. It is all in a header, since the library is built without Boost.
#pragma once

// clang-format off
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <thread>
#include <utility>
// clang-format on

#include <boost/asio/execution_context.hpp>
#include <boost/asio/io_context.hpp>

#include "tpe/detail/compose/handlers.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE::detail {

// Asio lets nobody use a context while it is shut down, and expects it to outlive all that was made from it. Ours is
// shared by executors that may be used at any time, and let go of on any thread. So its end has two rules:
//
// - The services are shut down only while nobody else is inside them: neither Asio's thread, nor a strand's caller.
// - It is not destroyed by the call that drops the last executor, since Asio may still be using it there.
class AsioContext final : public boost::asio::execution_context,
                          public Handlers::Services,
                          public std::enable_shared_from_this<AsioContext> {
 public:
  // While a thread is inside one of the context's strands, or is shutting them down.
  class Visit {
   public:
    explicit Visit(const AsioContext& context) noexcept : context_(context) { innermost = this; }
    ~Visit() { innermost = outer_; }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

    static bool is_under_way(const AsioContext& context) noexcept {
      const Visit* visit = innermost;
      while (visit != nullptr && &visit->context_ != &context) visit = visit->outer_;
      return visit != nullptr;
    }

   private:
    static inline thread_local const Visit* innermost = nullptr;

    const AsioContext& context_;
    const Visit* const outer_ = innermost;
  };

  static std::shared_ptr<AsioContext> of(ThreadPoolExecutor& pool) {
    const std::shared_ptr<Handlers> handlers = Handlers::of(PoolRef(pool));
    std::shared_ptr<Services> kept = handlers->keep_first(nullptr);
    if (!kept) kept = handlers->keep_first(std::shared_ptr<AsioContext>(new AsioContext(handlers), retire));
    return std::static_pointer_cast<AsioContext>(kept);
  }

  const std::shared_ptr<Handlers> handlers;
  std::shared_mutex strands_lock;  // shared by their callers

 private:
  using Scheduler = boost::asio::detail::io_context_impl;

  explicit AsioContext(std::shared_ptr<Handlers> of_pool) : handlers(std::move(of_pool)) {}

  // Null until there is a timer or a socket.
  Scheduler* scheduler() {
    return boost::asio::has_service<Scheduler>(*this) ? &boost::asio::use_service<Scheduler>(*this) : nullptr;
  }

  // A thread cannot wait for itself to leave. If no other can be started, the work is left undone, which only leaks.
  template <class Work>
  void from_outside(Work work) noexcept {
    const bool is_inside = Visit::is_under_way(*this) || (scheduler() != nullptr && scheduler()->can_dispatch());
    if (!is_inside) return work();
    try {
      std::thread(std::move(work)).detach();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  // It destroys the handlers that strands and timers still hold, which may well hold executors.
  void shut_down_services() override {
    from_outside([self = shared_from_this()] {
      self->stop_asios_thread();
      const std::lock_guard lock(self->strands_lock);
      const Visit visit(*self);
      self->shutdown();
    });
  }

  // By itself Asio does this last, after it has emptied the timers' queue with no lock.
  void stop_asios_thread() {
    if (scheduler() != nullptr) scheduler()->shutdown();
  }

  // A strand that is assigned to drops its executor first, and then its queue, which is ours. So each thread keeps the
  // last context that it retired, until it retires another or ends.
  static void retire(AsioContext* context) noexcept {
    static thread_local bool has_thread_ended = false;
    struct Retired {
      ~Retired() { has_thread_ended = true; }
      std::unique_ptr<AsioContext> context;
    };
    context->from_outside([context] {
      context->stop_asios_thread();
      if (has_thread_ended) return delete context;
      static thread_local Retired retired;
      retired.context.reset(context);
    });
  }
};

// A plain allocator. The one that a strand is given keeps the context from being shut down, and its copies do not.
template <class T>
class StrandAllocator {
 public:
  using value_type = T;

  explicit StrandAllocator(std::shared_ptr<AsioContext> context) : context_(std::move(context)) {
    if (!AsioContext::Visit::is_under_way(*context_)) lock_ = std::shared_lock(context_->strands_lock);
    visit_.emplace(*context_);
  }

  StrandAllocator(const StrandAllocator& /*other*/) noexcept {}
  StrandAllocator& operator=(const StrandAllocator&) = delete;
  template <class U>
  StrandAllocator(const StrandAllocator<U>& /*other*/) noexcept {}  // NOLINT(google-explicit-constructor)

  T* allocate(std::size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* memory, std::size_t count) noexcept { std::allocator<T>().deallocate(memory, count); }
  friend bool operator==(const StrandAllocator& /*a*/, const StrandAllocator& /*b*/) noexcept { return true; }

 private:
  std::shared_ptr<AsioContext> context_;
  std::shared_lock<std::shared_mutex> lock_;
  std::optional<AsioContext::Visit> visit_;
};

}  // namespace TPE_NAMESPACE::detail
