#include "tpe/detail/compose/loop.h"

#include <algorithm>
#include <new>
#include <utility>

#include "tpe/detail/compose/pool_ref.h"
#include "tpe/detail/pool/entry.h"
#include "tpe/detail/pool/pool.h"
#include "tpe/detail/task/finally.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {
namespace {

// How often a thread looks for a failure elsewhere. More often would keep the compiler from vectorising a small body.
constexpr std::uint64_t indices_between_looks = 1024;

std::uint64_t helpers_for(ThreadPoolExecutor& pool, std::uint64_t count) {
  int workers = pool.maximum_pool_size();
  if (workers == unlimited) workers = std::max(pool.core_pool_size(), platform::usable_cpu_count());
  if (pool.running_in_this_thread()) --workers;
  return std::min(static_cast<std::uint64_t>(workers), count - 1);
}

}  // namespace

Loop::Loop(ThreadPoolExecutor& pool, std::uint64_t count)
    : pool_(pool), count_(count), helpers_(helpers_for(pool, count)) {}

void Loop::run() {
  take_part(helpers_);
  if (failure_) std::rethrow_exception(failure_);
}

void Loop::take_part(std::uint64_t helpers) {
  Recruits recruits{.wanted = helpers};
  const Finally dismiss([&] {
    Deadline never(forever);
    for (const auto& recruited : recruits.futures) {
      if (recruited) recruited->cancel(false);
    }
    for (const auto& recruited : recruits.futures) {
      if (recruited) recruited->await(never, OnInterrupt::keep_waiting);
    }
  });
  work(recruits);
}

// The first recruit may find a worker that is still awake, so the caller asks for just that one. A recruit that is
// cancelled in the queue keeps its slot, so loops must not pile them up in a pool that is busy.
void Loop::recruit_if_worthwhile(Recruits& recruits, std::uint64_t claimed) {
  if (recruits.wanted == 0 || will_end_soon(claimed) || PoolRef(pool_).lock()->queue().size() > helpers_) return;
  const std::uint64_t wanted = std::exchange(recruits.wanted, 0);
  const std::uint64_t second = wanted == helpers_ ? 0 : wanted / 2;
  recruits.futures = {recruit(wanted - second), recruit(second)};
}

// Too soon for a sleeping worker to be of use. The first indices say nothing, since their bodies may all be blocked.
bool Loop::will_end_soon(std::uint64_t claimed) const {
  if (claimed < 16 * (helpers_ + 1)) return false;
  const double left_for_each_claimed = static_cast<double>(count_ - claimed) / static_cast<double>(claimed);
  return (platform::now() - started_at_) * left_for_each_claimed < 4 * platform::time_to_wake();
}

// `helpers` counts the recruit and those that it may recruit. Returns null if the pool or the memory is full.
std::shared_ptr<FutureCore> Loop::recruit(std::uint64_t helpers) noexcept {
  if (helpers == 0 || next_.load() == count_ || has_failed_.load()) return nullptr;
  try {
    std::shared_ptr<FutureCore> future = make_future_state<void>([this, helpers] {
      const Acting acting(scope_);
      take_part(helpers - 1);
    });
    const std::shared_ptr<Pool> pool = PoolRef(pool_).lock();
    Task task = FutureCore::make_task(future, Priority());
    decorate(*pool, task);
    const bool is_refused = pool->accept_or_refuse(task).has_value();  // which is not counted, since no work is lost
    return is_refused ? nullptr : future;
  } catch (...) {
    return nullptr;
  }
}

// A thread's chunks double from one index, so that a few slow bodies spread over the threads, and many quick ones cost
// few claims.
void Loop::work(Recruits& recruits) try {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  for (std::uint64_t at_most = 1; claim(at_most, begin, end);) {
    recruit_if_worthwhile(recruits, begin);
    at_most = 2 * (end - begin);
    for (std::uint64_t step = 0; begin < end; begin += step) {
      if (has_failed_.load()) return;
      step = std::min(end - begin, indices_between_looks);
      run_range(begin, begin + step);
    }
  }
} catch (...) {
  if (const std::exception_ptr failure = std::current_exception()) return fail(failure);
  fail(std::make_exception_ptr(Cancelled()));  // the body has ended its thread, which must go on unwinding
  throw;
}

// Chunks shrink again towards the end, so that the threads finish together. Below a 64th of a thread's share, the
// claims would cost a brief loop more than that gains.
bool Loop::claim(std::uint64_t at_most, std::uint64_t& begin, std::uint64_t& end) {
  for (begin = next_.load(); begin < count_;) {
    const std::uint64_t left = count_ - begin;
    const std::uint64_t even = std::max(left / 2, count_ / 64) / (helpers_ + 1);
    end = begin + std::clamp<std::uint64_t>(even, 1, std::min(at_most, left));
    if (next_.compare_exchange_strong(begin, end)) return true;
  }
  return false;
}

void Loop::fail(std::exception_ptr failure) noexcept {
  if (!has_failed_.exchange(true)) failure_ = std::move(failure);
}

}  // namespace TPE_NAMESPACE::detail
