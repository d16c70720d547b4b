// Lets Boost.Asio run its handlers on a pool, and wait for futures. Only this header needs Boost, 1.74 or later; tpe.h
// does not include it.
#pragma once

// clang-format off
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>  // before Asio 1.74, which uses it and does not include it
// clang-format on

#include <boost/asio/async_result.hpp>
#include <boost/asio/execution.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

#include "tpe/continuation.h"
#include "tpe/detail/compose/asio_context.h"
#include "tpe/detail/task/errors.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {

// An executor for post, strands, co_spawn and any_io_executor. Asio assumes that a posted handler runs, so this never
// calls the rejection policy: a handler that the pool refuses or drops waits for room, and `close` waits for it. After
// `close` or `shutdown_now`, handlers are destroyed unrun, as by a context that has been shut down. A handler's
// exception goes to on_error. The executor, and a strand on it, may outlive the pool.
class AsioExecutor {
 public:
  explicit AsioExecutor(ThreadPoolExecutor& pool) : context_(detail::AsioContext::of(pool)) {}

  // There is no move, since Asio goes on using executors that it has moved from.
  AsioExecutor(const AsioExecutor&) noexcept = default;
  AsioExecutor& operator=(const AsioExecutor&) noexcept = default;

  template <class Handler>
  void execute(Handler&& handler) const {
    const std::shared_ptr<detail::AsioContext> context = context_;  // the handler may destroy this before we return
    context->handlers->post(
        [kept = std::forward<Handler>(handler)]() mutable -> decltype(auto) { return std::move(kept)(); });
  }

  [[nodiscard]] boost::asio::execution_context& query(boost::asio::execution::context_t /*property*/) const noexcept {
    return *context_;
  }

  // A strand asks for this as it takes a handler, and keeps it until it has.
  [[nodiscard]] detail::StrandAllocator<void> query(boost::asio::execution::allocator_t<void> /*property*/) const {
    return detail::StrandAllocator<void>(context_);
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
  std::shared_ptr<detail::AsioContext> context_;
};

namespace detail {

template <class T>
struct AsioCompletion {
  using Signature = void(std::exception_ptr, T);

  template <class Handler>
  static void complete(Handler handler, Future<T> future) {
    std::optional<T> result;
    std::exception_ptr failure;
    try {
      result.emplace(future.get());
    } catch (...) {
      failure = current_error();
    }
    std::move(handler)(failure, result ? *std::move(result) : T());
  }
};

template <>
struct AsioCompletion<void> {
  using Signature = void(std::exception_ptr);

  template <class Handler>
  static void complete(Handler handler, Future<void> future) {
    std::exception_ptr failure;
    try {
      future.get();
    } catch (...) {
      failure = current_error();
    }
    std::move(handler)(failure);
  }
};

}  // namespace detail

// An Asio operation that completes, on the handler's own executor, with `(error, result)`, or with `(error)` for a
// Future<void>. `error` is a std::exception_ptr to what `get` would throw, and the result is then a `T()`.
template <class T, class Token>
auto async_wait(Future<T> future, Token&& token) {
  static_assert(std::is_void_v<T> || std::is_default_constructible_v<T>,
                "tpe: async_wait needs a result that can be made empty: return a std::optional or a pointer");
  detail::FutureAccess::require_valid(future);
  const auto start = [](auto handler, Future<T> awaited) {
    auto work = boost::asio::make_work_guard(handler);
    std::move(awaited).on_done([handler = std::move(handler), work = std::move(work)](Future<T> done) mutable {
      boost::asio::post(work.get_executor(), [handler = std::move(handler), done = std::move(done)]() mutable {
        detail::AsioCompletion<T>::complete(std::move(handler), std::move(done));
      });
    });
  };
  return boost::asio::async_initiate<Token, typename detail::AsioCompletion<T>::Signature>(start, token,
                                                                                           std::move(future));
}

}  // namespace TPE_NAMESPACE
