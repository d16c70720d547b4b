// Lets Boost.Asio run its handlers on a pool. Only this header needs Boost, 1.74 or later; tpe.h does not include it.
#pragma once

// clang-format off
#include <memory>
#include <utility>  // before Asio 1.74, which uses it and does not include it
// clang-format on

#include <boost/asio/execution.hpp>
#include <boost/asio/execution_context.hpp>

#include "tpe/detail/compose/handlers.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {

// An executor for post, strands, co_spawn and any_io_executor. Asio assumes that a posted handler runs, so this never
// calls the rejection policy: a handler that the pool refuses or drops waits for room, and `close` waits for it. After
// `close` or `shutdown_now`, handlers are destroyed unrun, as by a context that has been shut down. A handler's
// exception goes to on_error. The executor, and a strand on it, may outlive the pool.
class AsioExecutor {
 public:
  explicit AsioExecutor(ThreadPoolExecutor& pool)
      : context_(std::static_pointer_cast<Context>(detail::Handlers::of(detail::PoolRef(pool), Context::make))) {}

  // There is no move, since Asio goes on using executors that it has moved from.
  AsioExecutor(const AsioExecutor&) noexcept = default;
  AsioExecutor& operator=(const AsioExecutor&) noexcept = default;

  template <class Handler>
  void execute(Handler&& handler) const {
    const std::shared_ptr<Context> context = context_;  // the handler may destroy this executor before we return
    context->post([kept = std::forward<Handler>(handler)]() mutable { std::move(kept)(); });
  }

  [[nodiscard]] boost::asio::execution_context& query(boost::asio::execution::context_t /*property*/) const noexcept {
    return *context_;
  }

  static constexpr boost::asio::execution::blocking_t query(boost::asio::execution::blocking_t /*property*/) noexcept {
    return boost::asio::execution::blocking_t::never;
  }

  [[nodiscard]] AsioExecutor require(boost::asio::execution::blocking_t::never_t /*property*/) const noexcept {
    return *this;
  }

  // Executors of one pool are equal.
  friend bool operator==(const AsioExecutor&, const AsioExecutor&) noexcept = default;

 private:
  struct Context final : boost::asio::execution_context, detail::Handlers {
    using Handlers::Handlers;
    static std::shared_ptr<Handlers> make(const detail::PoolRef& pool) { return std::make_shared<Context>(pool); }

    // It destroys the handlers that strands and timers still hold, which may well hold copies of this executor.
    void shut_down_services() override { shutdown(); }
  };

  std::shared_ptr<Context> context_;
};

}  // namespace TPE_NAMESPACE
