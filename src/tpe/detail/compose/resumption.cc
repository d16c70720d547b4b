#include "tpe/detail/compose/resumption.h"

#include <utility>

#include "tpe/detail/pool/worker.h"
#include "tpe/detail/task/sequel.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {
namespace {

std::weak_ptr<const Decorator> decorator_for(CoroutineDriver* driver, const Heritage& awaited) {
  if (driver != nullptr) return driver->meet(awaited);
  const std::weak_ptr<const Decorator> here = PoolRef::of_this_thread().heritage().decorator;
  return here.expired() ? awaited.decorator : here;
}

// As opposed to one that runs inside another, as under caller-runs.
bool is_workers_own_task() {
  const Worker* const worker = platform::thread_locals().worker;
  return worker != nullptr && Run::current() == &worker->run;
}

}  // namespace

// ---- Suspending ----

Resumption::Resumption(std::coroutine_handle<> coroutine, CoroutineDriver* driver, std::shared_ptr<FutureCore> awaited)
    : coroutine_(coroutine),
      driver_(driver == nullptr ? nullptr : driver->shared()),
      awaited_(std::move(awaited)),
      own_context_(decorator_for(driver, awaited_->heritage()), TaskId()) {}

Resumption::Resumption(std::coroutine_handle<> coroutine, CoroutineDriver* driver, PoolRef pool, Priority priority)
    : coroutine_(coroutine),
      driver_(driver == nullptr ? nullptr : driver->shared()),
      pool_(std::move(pool)),
      priority_(priority) {
  const Heritage target = pool_.heritage();
  const std::weak_ptr<const Decorator> own = decorator_for(driver, target);
  own_context_ = Context(own, TaskId(), priority);
  if (own.lock() != target.decorator.lock()) pools_context_ = Context(target.decorator, TaskId(), priority);
}

bool Resumption::suspend() noexcept { return CoroutinePart::will_begin(*this) || begin_to_wait(); }

// Returns false if there is nothing to wait for.
bool Resumption::begin_to_wait() noexcept {
  const std::shared_ptr<Resumption> self = shared_from_this();
  const std::shared_ptr<FutureCore> awaited = std::move(awaited_);
  if (!awaited) {
    start_job(self, pool_, TaskAccess::new_id(), priority_, driver_.get());
    return true;
  }
  if (driver_) driver_->set_awaited(awaited);
  std::shared_ptr<DoneListener> listener = self;
  return awaited->try_listen(listener);
}

// ---- Resuming ----

// We cannot put off what another library's coroutine does next. So under caller-runs it is left to `call`, or a loop of
// hops would overflow the stack.
void Resumption::run_job(FutureCore& /*job*/) {
  has_arrived_ = true;
  if (driver_ || is_workers_own_task()) run_part();
}

void Resumption::call() noexcept {
  if (!has_resumed_) run_part_as_sequel();
  if (has_ended_) return driver_->finish();
  const std::shared_ptr<Resumption> next = std::move(next_);
  if (next && !next->begin_to_wait()) next->on_done(next);
}

// A part that runs in a job is interrupted through that job.
void Resumption::run_part_as_sequel() noexcept {
  const Busy busy;
  if (!driver_) return run_part();
  const OwnInterrupt own_interrupt(OwnInterrupt::When::always);
  driver_->own().attach(*Run::current());
  run_part();
  driver_->own().detach(*Run::current());
}

void Resumption::run_part() {
  has_resumed_ = true;
  const Acting acting(driver_.get());
  const auto resume = [this] {
    const CoroutinePart part(*this);
    coroutine_.resume();
  };
  pools_context_.run_in_any_case([&] { own_context_.run_in_any_case(resume); });
}

void Resumption::throw_unless_arrived() {
  if (has_arrived_) return;
  if (const std::exception_ptr refusal = take_refusal()) std::rethrow_exception(refusal);
  throw Cancelled();
}

// ---- What a part leaves for later ----

Resumption* CoroutinePart::resumption_of(const CoroutineDriver* driver) noexcept {
  const CoroutinePart* const part = platform::thread_locals().part;
  const bool is_its_part = driver != nullptr && part != nullptr && part->resumption_.driver_.get() == driver;
  return is_its_part ? &part->resumption_ : nullptr;
}

bool CoroutinePart::will_begin(Resumption& next) noexcept {
  Resumption* const running = resumption_of(next.driver_.get());
  if (running != nullptr) running->next_ = next.shared_from_this();
  return running != nullptr;
}

bool CoroutinePart::will_finish(const CoroutineDriver& driver) noexcept {
  Resumption* const running = resumption_of(&driver);
  if (running != nullptr) running->has_ended_ = true;
  return running != nullptr;
}

}  // namespace TPE_NAMESPACE::detail
