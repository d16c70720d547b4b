#include "src/composition/player.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "src/composition/makers.h"

namespace tpe::composition {
namespace {

// The main thread of a program.
class Player {
 public:
  explicit Player(const Program& program) : program_(program), cast_(program), held_(program.works.size()) {}

  Verdict play() {
    for (const Step& step : program_.steps) take(step);
    take({Verb::rest});
    take({Verb::pause});
    end_all_work();
    take({Verb::destroy_scheduler});
    cast_.owned_pool.reset();
    std::this_thread::sleep_for(1h);  // for a spare thread that nobody joins
    cast_.history.add({.what = Happening::over, .number = futures_alive()});
    return judge(program_, cast_.history.events());
  }

 private:
  // One of the two, until it is consumed.
  struct Held {
    Future<int> future;
    Future<void> series;
  };

  Held& held(int work) { return held_.at(static_cast<std::size_t>(work)); }

  void take(const Step& step) {
    const auto [verb, work] = step;
    cast_.history.add({.what = Happening::stepped, .work = work, .verb = verb});
    switch (verb) {
      case Verb::make: return make(work);
      case Verb::rest: return rest_after(moment);
      case Verb::pause: return rest_after(8 * timer_delay + moment / 2.0);
      case Verb::get: return wait_and_observe(work);
      case Verb::get_or_run: return help_and_observe(work);
      case Verb::drop: return (void)(held(work) = {});
      case Verb::cancel: return cancel(work, false);
      case Verb::interrupt: return cancel(work, true);
      case Verb::set_value: return cast_.settle(work, How::value);
      case Verb::set_exception: return cast_.settle(work, How::failure);
      case Verb::shutdown: return cast_.pool.shutdown();
      case Verb::shutdown_now: return (void)cast_.pool.shutdown_now();
      case Verb::drain: return cast_.pool.drain();
      case Verb::destroy_scheduler: return timers_.reset();
      case Verb::destroy_pool: return cast_.owned_pool.reset();
      case Verb::join: return join();
      case Verb::join_async: return join_async();
      case Verb::close_scope:
        return cast_.history.add({.what = Happening::closed, .number = cast_.scope.close(grace) ? 1 : 0});
      case Verb::cancel_scope: return cast_.scope.cancel();
      case Verb::destroy_scope: return destroy_scope();
    }
  }

  void join() {
    set_promises_beneath_scope();
    cast_.history.add(
        {.what = Happening::joined, .ending = Cast::ending_of_call([&] { return cast_.scope.join(), nothing; })});
  }

  void join_async() {
    set_promises_beneath_scope();
    Future<void> joined = cast_.scope.join_async();
    if (!joined.wait_for(20min)) return cast_.history.add({Happening::not_done});
    cast_.history.add(
        {.what = Happening::joined, .ending = Cast::ending_of_call([&] { return joined.get(), nothing; })});
  }

  void destroy_scope() {
    cast_.owned_scope.reset();
    cast_.history.add({Happening::scope_gone});
  }

  void set_promises_beneath_scope() {
    for (const int work : adopted_) set_promises_beneath(work);
  }

  void make(int work) {
    const bool may_wait_for_room = program_[work].maker == Maker::scoped && program_.setup.scope_limit > 0;
    if (may_wait_for_room && !program_[work].hops_last) set_promises_beneath_scope();
    if (program_[work].maker == Maker::adopt) adopted_.push_back(work);
    request = work;
    if (program_[work].maker == Maker::series) {
      held(work).series = watched(work, [&] { return make_series(cast_, *timers_, work); });
    } else {
      std::vector<Future<int>> inputs;
      for (const int input : program_[work].inputs) inputs.push_back(std::move(held(input).future));
      held(work).future = watched(work, [&] { return make_work(cast_, timers_.get(), work, std::move(inputs)); });
    }
    request = nothing;
  }

  template <class Make>
  auto watched(int work, Make make) -> decltype(make()) {
    try {
      auto future = make();
      cast_.history.add({Happening::made, work});
      states_.push_back(detail::FutureAccess::core(future));
      return future;
    } catch (const std::runtime_error&) {
      cast_.history.add({Happening::refused, work});
      return failed(decltype(make())(), std::current_exception());
    }
  }

  template <class T>
  static Future<T> failed(const Future<T>& /*like*/, std::exception_ptr error) {
    Promise<T> promise;
    promise.set_exception(std::move(error));
    return promise.future();
  }

  void cancel(int work, bool interrupt) {
    Held& target = held(work);
    const bool has_won = target.future.valid() ? target.future.cancel(interrupt) : target.series.cancel(interrupt);
    if (has_won) cast_.history.add({Happening::cancel_won, work});
  }

  // Time moves only when no thread can, so after a sleep that ends at a time of its own, all the others are at rest.
  void rest_after(Duration time) {
    std::this_thread::sleep_for(time.nanoseconds() + std::chrono::nanoseconds(rests_ += 1000));
    cast_.history.add({Happening::at_rest});
    if (timers_) cast_.history.add({.what = Happening::timers_pending, .number = static_cast<int>(timers_->pending())});
    if (!cast_.owned_pool) return;
    const Stats stats = cast_.pool.stats();
    cast_.history.add({.what = Happening::threads, .number = stats.pool_size});
    cast_.history.add({.what = Happening::tasks_queued, .number = static_cast<int>(stats.queue_size)});
    cast_.history.add({.what = Happening::most_threads, .number = stats.largest_pool_size});
  }

  void set_promises_beneath(int work) {
    if (program_[work].maker == Maker::promise) cast_.settle(work, How::value);
    for (const int input : program_[work].inputs) set_promises_beneath(input);
  }

  void wait_and_observe(int work) {
    set_promises_beneath(work);
    Future<int> future = std::move(held(work).future);
    if (!future.wait_for(20min)) return cast_.history.add({Happening::not_done, work});
    cast_.observe(work, future);
  }

  void help_and_observe(int work) {
    set_promises_beneath(work);
    Future<int> future = std::move(held(work).future);
    detail::help_until_done(detail::FutureAccess::core(future));  // get_or_run, short of taking the result
    cast_.observe(work, future);
  }

  // The series go first, or they would run through every wait.
  void end_all_work() {
    const int works = static_cast<int>(program_.works.size());
    for (int work = 0; work < works; ++work) {
      if (held(work).series.valid()) end_series(work);
    }
    for (int work = 0; work < works; ++work) {
      set_promises_beneath(work);
      if (held(work).future.valid()) take({Verb::get, work});
    }
    if (cast_.owned_scope) take({Verb::destroy_scope});
    rest_after(1h);
    cast_.promises.clear();
    cast_.history.add({.what = Happening::quiet, .number = futures_alive()});
  }

  void end_series(int work) {
    take({Verb::cancel, work});
    Future<void> series = std::move(held(work).series);
    if (!series.wait_for(20min)) return cast_.history.add({Happening::not_done, work});
    cast_.history.add({Happening::observed, work, {series.is_cancelled() ? How::cancelled : How::rejected}});
  }

  [[nodiscard]] int futures_alive() const {
    return static_cast<int>(std::ranges::count_if(states_, [](const auto& state) { return !state.expired(); }));
  }

  const Program& program_;
  Cast cast_;
  std::unique_ptr<Scheduler> timers_ = std::make_unique<Scheduler>(cast_.pool);
  std::vector<Held> held_;
  std::vector<std::weak_ptr<detail::FutureCore>> states_;
  std::vector<int> adopted_;
  int rests_ = 0;
};

}  // namespace

Verdict play(const Program& program) { return Player(program).play(); }

}  // namespace tpe::composition
