#include "src/composition/makers.h"

#include <atomic>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "tpe/coroutine.h"
#include "tpe/detail/compose/handlers.h"

namespace tpe::composition {
namespace {

// A hop is made while the pool certainly exists, and awaited later.
using Hop = decltype(resume_on(std::declval<ThreadPoolExecutor&>()));

void observe_value(Cast& cast, int work, int value) {
  cast.history.add({Happening::observed, work, {How::value, value}});
}

void settle_with_body(Promise<int>& promise, const Capture& capture) {
  std::optional<int> value;
  try {
    value = capture.perform();
  } catch (...) {
    promise.set_exception(std::current_exception());
  }
  if (value) promise.set_value(*value);
}

Future<int> run_coroutine(Cast& cast, int work, Future<int> awaited, Hop first, Hop last, Capture capture) {
  const Work& played = cast.program[work];
  if (played.hops_first) co_await first;
  const int value = co_await std::move(awaited);
  if (!played.inputs.empty()) observe_value(cast, played.inputs[0], value);
  const int result = capture.perform();
  if (played.hops_last) co_await last;
  co_return result;
}

Future<int> unwrap(Future<Future<int>> outer) {
  Future<int> inner = co_await std::move(outer);
  co_return co_await std::move(inner);
}

auto coroutine_lambda(Cast& cast, Capture capture) {
  return [hop = resume_on(cast.pool), capture = std::move(capture)]() -> Future<int> {
    Hop own_hop = hop;
    co_await own_hop;
    co_return capture.perform();
  };
}

struct Loop {
  Cast& cast;
  int work;
  Capture capture;
  std::atomic<int> rounds_alive = 0;
};

Future<int> ready(int value) {
  Promise<int> promise;
  promise.set_value(value);
  return promise.future();
}

// Each round pauses, so that the one before has returned its future by then.
Future<int> add_round(const std::shared_ptr<Loop>& loop, Future<int> input, int rounds_left) {
  ++loop->rounds_alive;
  const std::shared_ptr<void> counted(nullptr, [loop](void* /*nothing*/) { --loop->rounds_alive; });
  return std::move(input).then(loop->cast.pool, [loop, rounds_left, counted](int /*value*/) {
    std::this_thread::sleep_for(10 * moment);
    if (rounds_left > 1) return add_round(loop, ready(0), rounds_left - 1);
    loop->cast.history.add({.what = Happening::rounds_alive, .work = loop->work, .number = loop->rounds_alive});
    return ready(loop->capture.perform());
  });
}

Future<int> gather(Cast& cast, const Work& played, std::vector<Future<int>> inputs, Capture capture) {
  if (played.maker == Maker::when_any) {
    return when_any(std::move(inputs)).then(cast.pool, [&, capture = std::move(capture)](WhenAny<int> any) {
      cast.observe(played.inputs.at(any.index), any.futures.at(any.index));
      return capture.perform();
    });
  }
  if (played.maker == Maker::collect) {
    return collect(std::move(inputs))
        .then(cast.pool, [&, capture = std::move(capture)](const std::vector<int>& values) {
          for (std::size_t i = 0; i < values.size(); ++i) observe_value(cast, played.inputs.at(i), values[i]);
          return capture.perform();
        });
  }
  return when_all(std::move(inputs)).then(cast.pool, [&, capture = std::move(capture)](std::vector<Future<int>> all) {
    for (std::size_t i = 0; i < all.size(); ++i) cast.observe(played.inputs.at(i), all[i]);
    return capture.perform();
  });
}

Future<int> call_back(Cast& cast, int input_work, Future<int> input, Capture capture) {
  Promise<int> promise;
  Future<int> future = promise.future();
  std::move(input).on_done(
      [&cast, input_work, promise = std::move(promise), capture = std::move(capture)](Future<int> done) mutable {
        cast.observe(input_work, done);
        settle_with_body(promise, capture);
      });
  return future;
}

// AsioExecutor is a thin cover for Handlers.
Future<int> post_handler(Cast& cast, Capture capture) {
  using detail::Handlers;
  Promise<int> promise;
  Future<int> future = promise.future();
  Handlers::of(detail::PoolRef(cast.pool))
      ->post([promise = std::move(promise), capture = std::move(capture)]() mutable {
        settle_with_body(promise, capture);
      });
  return future;
}

// The other branch must take nothing from this one.
Future<int> branch_of(Future<int> source) {
  const SharedFuture<int> shared = std::move(source).share();
  Future<int> other = shared.future();
  Future<int> branch = shared.future();
  other.cancel(true);
  (void)Cast::ending_of_call([&] { return other.get(); });
  return branch;
}

template <class F>
Future<int> add_piece(Cast& cast, const Work& played, F callable) {
  if (played.maker == Maker::strand_submit) return cast.strand.submit(std::move(callable));
  if (!played.hops_last) return cast.scope.submit(std::move(callable));
  std::optional<Future<int>> future = cast.scope.try_submit(std::move(callable));
  if (!future) throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
  return *std::move(future);
}

Future<int> execute_in_strand(Cast& cast, Capture capture) {
  Promise<int> promise;
  Future<int> future = promise.future();
  cast.strand.execute(
      [promise = std::move(promise), capture = std::move(capture)]() mutable { settle_with_body(promise, capture); });
  return future;
}

}  // namespace

Future<int> make_work(Cast& cast, Scheduler* timers, int work, std::vector<Future<int>> inputs) {
  const Work& played = cast.program[work];
  if (played.maker == Maker::promise) return cast.promises.at(static_cast<std::size_t>(work)).future();
  if (played.maker == Maker::adopt) return cast.scope.adopt(std::move(inputs[0]));
  if (played.maker == Maker::within) return timers->within(time_limit, std::move(inputs[0]));
  if (played.maker == Maker::share) return branch_of(std::move(inputs[0]));
  Capture capture(cast, work);
  const auto body = [&] { return [capture = std::move(capture)] { return capture.perform(); }; };
  switch (played.maker) {
    case Maker::submit: return cast.pool.submit(body());
    case Maker::timer: return timers->after(timer_delay, body());
    case Maker::then:
      return std::move(inputs[0]).then(cast.pool, [&cast, &played, capture = std::move(capture)](int value) {
        observe_value(cast, played.inputs[0], value);
        return capture.perform();
      });
    case Maker::coroutine: {
      Future<int> awaited = inputs.empty() ? timers->after(timer_delay, [] { return 0; }) : std::move(inputs[0]);
      return run_coroutine(cast, work, std::move(awaited), resume_on(cast.pool), resume_on(cast.pool),
                           std::move(capture));
    }
    case Maker::coroutine_lambda: {
      auto lambda = coroutine_lambda(cast, std::move(capture));
      return unwrap(played.hops_first ? cast.pool.submit(std::move(lambda))
                                      : timers->after(timer_delay, std::move(lambda)));
    }
    case Maker::loop:
      return add_round(std::shared_ptr<Loop>(new Loop{cast, work, std::move(capture)}), std::move(inputs[0]),
                       rounds_in_loop);
    case Maker::on_done: return call_back(cast, played.inputs[0], std::move(inputs[0]), std::move(capture));
    case Maker::handler: return post_handler(cast, std::move(capture));
    case Maker::strand_execute: return execute_in_strand(cast, std::move(capture));
    case Maker::scoped:
    case Maker::strand_submit:
      return played.hops_first ? add_piece(cast, played, coroutine_lambda(cast, std::move(capture)))
                               : add_piece(cast, played, body());
    default: return gather(cast, played, std::move(inputs), std::move(capture));
  }
}

// Its period is shorter than a body's sleep. After three runs it only idles, so that the history stays short.
Future<void> make_series(Cast& cast, Scheduler& timers, int work) {
  const Work& played = cast.program[work];
  const auto start = [&](auto run) {
    return played.hops_last ? timers.with_delay(7 * timer_delay, std::move(run))
                            : timers.every(7 * timer_delay, std::move(run));
  };
  Capture capture(cast, work);
  if (!played.hops_first) {
    return start([capture = std::move(capture), runs = 0]() mutable { return ++runs <= 3 ? capture.perform() : 0; });
  }
  return start([lambda = coroutine_lambda(cast, std::move(capture)), runs = 0]() mutable {
    return ++runs <= 3 ? lambda() : ready(0);
  });
}

}  // namespace tpe::composition
