#include "src/check/pools.h"

#include <algorithm>
#include <ranges>
#include <string>

#include "src/judge/pool_judge.h"
#include "tpe/detail/pool/pool.h"

namespace tpe::checking {
namespace {

namespace event = detail::event;
using check::Failure;

std::optional<Finding> finding_of(const audit::Judge& judge) {
  if (!judge.violation()) return std::nullopt;
  return Finding{Failure::model,
                 "a pool breaks " + audit::text_of(*judge.violation()),
                 {},
                 "This is a fault in tpe, or in a TaskContainer that does not keep its contract."};
}

bool is_a_wait(model::Operation operation) {
  using enum model::Operation;
  return operation == await_room || operation == await_idle || operation == await_termination || operation == close;
}

}  // namespace

struct Pools::Watched {
  const detail::Pool* pool;
  audit::Judge judge;
};

Pools::Pools() = default;
Pools::~Pools() = default;

std::optional<Finding> Pools::judge(const event::Any& event, const Thread& thread) {
  if (const auto* creation = std::get_if<event::Create>(&event)) {
    if (thread.initialisers > 0) {
      return Finding{Failure::unsupported,
                     "a pool is a static, and its threads would outlive the run",
                     {},
                     "Let the body own the pool."};
    }
    pools_.push_back(std::make_unique<Watched>(Watched{creation->pool, audit::judge_for(*creation)}));
    return std::nullopt;
  }
  Watched* const watched = pool_of(event);
  if (watched == nullptr) {
    return Finding{Failure::unsupported,
                   "the body uses a pool that was created outside this run",
                   {},
                   "Create every pool inside the body."};
  }
  audit::hold_to_model(*watched->pool, audit::to_model(event, thread.index), watched->judge);
  return finding_of(watched->judge);
}

Pools::Watched* Pools::pool_of(const event::Any& event) {
  const auto find = [this]<class Event>(const Event& e) -> Watched* {
    if constexpr (requires { e.pool; }) {
      const auto newest_first = std::views::reverse(pools_);
      const auto found = std::ranges::find(newest_first, e.pool, &Watched::pool);
      if (found == newest_first.end()) return nullptr;
      if constexpr (requires { e.worker; }) owner_of(e.worker) = found->get();
      if constexpr (requires { e.task; }) owner_of(e.task) = found->get();
      return found->get();
    } else if constexpr (requires { e.worker; }) {
      return owner_of(e.worker);
    } else {
      return owner_of(e.task);
    }
  };
  return std::visit(find, event);
}

Pools::Watched*& Pools::owner_of(std::uint64_t member) {
  const auto [index, is_new] = member_numbers_.find_or_add(member);
  if (is_new) owners_.push_back(nullptr);
  return owners_[index];
}

std::optional<Finding> Pools::judge_rest(std::span<Thread* const> threads, bool time_outs_pending) {
  if (pools_.empty() || is_user_code_holding_up_a_pool(threads)) return std::nullopt;
  for (const auto& watched : pools_) {
    // A pool that has an idle worker still exists, so its settings can be read.
    const bool has_timed_out = !time_outs_pending && watched->judge.state().workers_in(model::Phase::idle) > 0 &&
                               watched->pool->settings().keep_alive < Duration(std::chrono::years(100));
    watched->judge.take_in_rest(has_timed_out ? model::Rest::final : model::Rest::time_outs_pending);
    if (watched->judge.violation()) return finding_of(watched->judge);
  }
  return std::nullopt;
}

// A pool owes nothing at rest while a factory, hook, container, destructor or stop callback is blocked in the middle of
// one of its steps. Only tasks may block.
bool Pools::is_user_code_holding_up_a_pool(std::span<Thread* const> threads) const {
  std::size_t threads_at_work = 0;
  for (const Thread* thread : threads) {
    const detail::ThreadLocals* const locals = thread->tpe_locals;
    if (locals == nullptr) continue;
    if (locals->user_code != nullptr || thread->tpe_locks > 0) return true;
    if (locals->worker == nullptr) continue;
    if (locals->run == nullptr && !thread->is_parked) return true;
    ++threads_at_work;
  }
  std::size_t workers = 0;
  for (const auto& watched : pools_) {
    workers += watched->judge.state().workers.size();
    for (const model::Call& call : watched->judge.state().calls) {
      if (!is_a_wait(call.operation) || !threads[call.thread]->is_parked) return true;
    }
  }
  return threads_at_work != workers;  // a factory's thread has yet to call its body
}

void Pools::clear() {
  pools_.clear();
  member_numbers_.clear();
  owners_.clear();
}

}  // namespace tpe::checking
