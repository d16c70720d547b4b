// The library and the model share no code. Every event and enumerator is converted here by name, so the compiler
// refuses one that has no counterpart.
#include "src/judge/pool_judge.h"

#include <algorithm>
#include <stdexcept>

#include "tpe/detail/pool/pool.h"
#include "tpe/this_task.h"

namespace tpe::audit {
namespace {

namespace event = detail::event;
using model::Event;
using model::Kind;
using model::Property;

#define TPE_SAME_NAME(name) \
  case decltype(value)::name: return To::name;

#define TPE_CONVERSION(From, ModelType, LIST)        \
  model::ModelType counterpart(From value) {         \
    using To = model::ModelType;                     \
    switch (value) { LIST(TPE_SAME_NAME) }           \
    throw std::logic_error("not a value of " #From); \
  }

TPE_CONVERSION(tpe::RunState, RunState, TPE_RUN_STATES)
TPE_CONVERSION(RejectReason, Reason, TPE_REASONS)
TPE_CONVERSION(detail::Operation, Operation, TPE_OPERATIONS)

model::Order counterpart(detail::QueueShape::Order order) {
  using Order = detail::QueueShape::Order;
  switch (order) {
    case Order::fifo: return model::Order::fifo;
    case Order::lifo: return model::Order::lifo;
    case Order::priority: return model::Order::priority;
    case Order::stealing: return model::Order::stealing;
    case Order::custom: break;
  }
  return model::Order::any;
}

Event convert(const event::Create& /*e*/) { throw std::logic_error("the model has no event for a pool's creation"); }
Event convert(const event::Call& e) {
  return {.kind = Kind::call,
          .task = e.task,
          .operation = counterpart(e.operation),
          .priority = e.priority,
          .is_from_own_task = e.is_from_own_task};
}
Event convert(const event::Return& e) {
  return {.kind = Kind::return_, .operation = counterpart(e.operation), .result = e.result};
}
Event convert(const event::Reject& e) {
  return {.kind = Kind::reject, .task = e.task, .reason = counterpart(e.reason)};
}
Event convert(const event::Reserve& e) { return {.kind = Kind::reserve, .worker = e.worker, .task = e.first_task}; }
Event convert(const event::Register& e) { return {.kind = Kind::register_, .worker = e.worker}; }
Event convert(const event::RollBack& e) {
  return {.kind = Kind::roll_back, .worker = e.worker, .had_no_thread = e.had_no_thread};
}
Event convert(const event::Enqueue& e) { return {.kind = Kind::enqueue, .task = e.task, .gives_way = e.gives_way}; }
Event convert(const event::HandOff& e) { return {.kind = Kind::hand_off, .worker = e.worker, .task = e.task}; }
Event convert(const event::Dequeue& e) { return {.kind = Kind::dequeue, .worker = e.worker, .task = e.task}; }
Event convert(const event::Withdraw& e) { return {.kind = Kind::withdraw, .task = e.task}; }
Event convert(const event::Drain& e) { return {.kind = Kind::drain, .task = e.task}; }
Event convert(const event::Drop& e) { return {.kind = Kind::drop, .task = e.task}; }
Event convert(const event::Start& e) {  // it asks what the task will really see
  return {.kind = Kind::start, .worker = e.worker, .task = e.task, .is_interrupted = this_task::is_interrupted()};
}
Event convert(const event::Interrupt& e) { return {.kind = Kind::interrupt, .worker = e.worker}; }
Event convert(const event::Finish& e) { return {.kind = Kind::finish, .worker = e.worker, .threw = e.threw}; }
Event convert(const event::TimeOut& e) { return {.kind = Kind::time_out, .worker = e.worker}; }
Event convert(const event::Retire& e) { return {.kind = Kind::retire, .worker = e.worker}; }
Event convert(const event::Deregister& e) { return {.kind = Kind::deregister, .worker = e.worker}; }
Event convert(const event::GiveBack& e) { return {.kind = Kind::give_back, .worker = e.worker}; }
Event convert(const event::Reconfigure& e) {
  return {.kind = Kind::reconfigure, .sizes = {e.core, e.maximum, e.core_times_out}};
}
Event convert(const event::Advance& e) {
  return {.kind = Kind::advance, .drains = e.drains, .state = counterpart(e.state)};
}
Event convert(const event::Tidy& /*e*/) { return {.kind = Kind::tidy}; }
Event convert(const event::Terminate& /*e*/) { return {.kind = Kind::terminate}; }
Event convert(const event::Admit& e) { return {.kind = Kind::admit, .task = e.task}; }
Event convert(const event::Discharge& e) { return {.kind = Kind::discharge, .task = e.task}; }
Event convert(const event::Retain& /*e*/) { return {.kind = Kind::retain}; }
Event convert(const event::Relieve& /*e*/) { return {.kind = Kind::relieve}; }
Event convert(const event::Expire& e) { return {.kind = Kind::expire, .worker = e.worker}; }
Event convert(const event::SetCapacity& e) { return {.kind = Kind::set_capacity, .capacity = e.capacity}; }

}  // namespace

Event to_model(const event::Any& event, model::Id thread) {
  Event converted = std::visit([](const auto& typed) { return convert(typed); }, event);
  converted.thread = thread;
  return converted;
}

Judge judge_for(const event::Create& event) {
  const model::Order order = counterpart(event.queue.order);
  const auto capacity = static_cast<int>(std::min<std::size_t>(event.queue.capacity, model::unlimited));
  return Judge({{event.core, event.maximum, event.core_times_out}, order, capacity, event.threads_first},
               {.knows_capacity = order != model::Order::any});
}

void hold_to_model(const detail::Pool& pool, const Event& event, Judge& judge) {
  const model::State& state = judge.state();
  const model::RunState state_before = state.run_state;
  const int count_before = state.count();
  const auto tested_already = judge.take_in(event).tested;

  model::Verdict verdict;
  const detail::Ctl ctl = pool.ctl();
  const int count = state.count();
  verdict.count_test_if(state.run_state != state_before, Property::state_never_falls);
  verdict.uphold(counterpart(ctl.state()) == state.run_state, Property::state_never_falls,
                 "the ctl word holds the model's state");
  verdict.count_test_if(count != count_before, Property::count_matches_workers);
  verdict.uphold(ctl.count() == count, Property::count_matches_workers, "the ctl word holds the model's count");
  if (event.kind == Kind::reconfigure) {
    const auto [core, maximum, core_times_out] = pool.settings().sizes;
    verdict.require(model::Sizes{core, maximum, core_times_out} == event.sizes, Property::pool_follows_settings,
                    "the pool holds the sizes that it was given");
  }
  verdict.tested &= ~tested_already;
  judge.accept(verdict);
}

}  // namespace tpe::audit
