"""The mutants. Each is one realistic slip in one file of src/tpe/detail: this text, which must occur once, becomes that."""

def _in(file, *mutants):
    return [struct(file = file, name = name, edits = edits) for name, edits in mutants]

_EXECUTE = _in(
    "pool/pool.cc",
    ("offers_without_checking_state", {"if (ctl.is_running() && queue_->offer(task))": "if (queue_->offer(task))"}),
    ("no_second_look", {"if (!ctl.is_running()) { task = withdraw(id);": "if (false) { task = withdraw(id);"}),
    ("ignores_failed_withdrawal", {
        "if (task) return refuse(task, RejectReason::shut_down);": """
            report({.effect = Effect::reject, .task = TaskAccess::number(id), .value = 1});
            return Refusal{RejectReason::shut_down, nullptr};""",
    }),
    ("no_rescue_at_count_zero", {"if (ctl.count() != 0) return accepted;": "return accepted;"}),
    ("rescue_bounded_by_core", {"spawn = add_helper(Bound::maximum);": "spawn = add_helper(Bound::core);"}),
    ("grows_before_it_queues", {"if (ctl.count() < sizes_.load().core) { const Spawn spawn = add_worker(task, Bound::core);": "{ const Spawn spawn = add_worker(task, Bound::maximum);"}),
    ("failed_spawn_keeps_task_queued", {"if (ctl_.load().count() == 0) task = withdraw(id); if (task) return refuse(task, RejectReason::no_thread, spawn.cause);": "return Refusal{RejectReason::no_thread, spawn.cause};"}),
)

_SWAP_IN = "if (ctl_.swap_if_still(ctl, ctl.with_one_more())) return true;"

_ADD = _in(
    "pool/pool.cc",
    ("refuses_helpers_in_shutdown", {"(ctl.state() == RunState::shutdown && !first_task && !queue_->empty())": "(!first_task && false)"}),
    ("blind_increment", {_SWAP_IN: "for (Ctl now = ctl;; now = ctl_.load()) if (ctl_.swap_if_still(now, now.with_one_more())) return true;"}),
    ("no_new_judgement_after_lost_swap", {_SWAP_IN: "for (Ctl now = ctl; now.count() < limit; now = ctl_.load()) if (ctl_.swap_if_still(now, now.with_one_more())) return true;"}),
    ("no_check_under_lock", {"if (ctl_.load().has_reached(RunState::stop)) return false; Worker& worker": "Worker& worker"}),
    ("jdk_check_under_lock", {"if (ctl_.load().has_reached(RunState::stop)) return false; Worker& worker": """
        const Ctl ctl = ctl_.load();
        if (!(ctl.is_running() || (ctl.state() == RunState::shutdown && !first_task))) return false;
        Worker& worker"""}),
    ("roll_back_keeps_count", {"const Spawn& spawn) { ctl_.lower_count();": "const Spawn& spawn) {"}),
    ("roll_back_does_not_terminate", {"try_terminate(); // our reservation": "// our reservation"}),
)

_TERMINATE = _in(
    "pool/pool.cc",
    ("terminate_ignores_queue", {"ctl.has_reached(RunState::tidying) || !is_out_of_work(ctl)": "ctl.has_reached(RunState::tidying) || ctl.is_running()"}),
    ("terminate_ignores_count", {"if (ctl.count() != 0) { interrupt_one_idle_worker(); return; }": ""}),
    ("terminate_wakes_no_worker", {"interrupt_one_idle_worker(); return;": "return;"}),
    ("terminate_wakes_no_waiter", {"report({.effect = Effect::terminate}); changed_.notify_all();": "report({.effect = Effect::terminate});"}),
    ("tidies_by_store", {"if (ctl_.swap_if_still(ctl, Ctl(RunState::tidying, 0))) break;": "ctl_.store(Ctl(RunState::tidying, 0)); break;"}),
)

_SHUT_DOWN = _in(
    "pool/pool.cc",
    ("state_can_fall", {"if (ctl.has_reached(state)) return;": "if (ctl.state() == state) return;"}),
    ("interrupts_busy_workers", {"for (const auto& worker : workers_) interrupt_if_idle(*worker);": "for (const auto& worker : workers_) worker->interrupt();"}),
    ("interrupts_before_stop", {"advance_to(RunState::stop); for (const auto& worker : workers_) worker->interrupt();": "for (const auto& worker : workers_) worker->interrupt(); advance_to(RunState::stop);"}),
    ("no_drain", {"drain_failure = drain_into(unrun);": ""}),
    ("shutdown_does_not_terminate", {"rescue_orphans(); try_terminate();": "rescue_orphans();"}),
    ("shutdown_now_does_not_terminate", {"try_terminate(); return unrun;": "return unrun;"}),
    ("blocked_caller_sleeps_through_shutdown", {"queue_->room().notify_all(); rescue_orphans();": "rescue_orphans();"}),
)

_SETTLE = "worker.run.forget_interrupts(); if (ctl_.load().has_reached(RunState::stop)) worker.run.raise_flag();"

_WORKER = _in(
    "pool/pool.cc",
    ("keeps_stale_interrupt", {_SETTLE: "if (ctl_.load().has_reached(RunState::stop)) worker.run.raise_flag();"}),
    ("no_second_look_after_clearing", {_SETTLE: "ctl_.load().has_reached(RunState::stop) ? worker.run.raise_flag() : worker.run.forget_interrupts();"}),
    ("blind_decrement_on_time_out", {"if (ctl_.swap_if_still(ctl, ctl.with_one_fewer())) break;": "ctl_.lower_count(); break;"}),
    ("last_worker_leaves_tasks", {"if (is_surplus && (ctl.count() > 1 || queue_->empty()))": "if (is_surplus)"}),
    ("abrupt_exit_keeps_count", {"if (exit == Exit::abrupt) { ctl_.lower_count();": "if (exit == Exit::abrupt) {"}),
    ("no_replacement", {"if (needs_replacement(exit)) announce_orphans(add_helper(Bound::maximum));": ""}),
    ("no_replacement_for_late_task", {"|| (ctl.count() == 0 && !queue_->empty());": ";"}),
    ("exit_does_not_terminate", {"try_terminate(); if (needs_replacement(exit))": "if (needs_replacement(exit))"}),
    ("no_join_of_predecessor", {"if (predecessor.joinable()) predecessor.join();": ""}),
    ("idleness_is_not_announced", {"announce_if_idle(); return succeeded;": "return succeeded;"}),
)

_REMOVAL = _in(
    "pool/pool_removal.cc",
    ("withdrawal_does_not_terminate", {"Effect::withdraw, .task = number_of(task)}); after_removal();": "Effect::withdraw, .task = number_of(task)}); queue_->room().notify_all();"}),
    ("jdk_take_next_does_not_terminate", {"Effect::drop, .task = number_of(task)}); after_removal();": "Effect::drop, .task = number_of(task)}); queue_->room().notify_all();"}),
    ("remove_does_not_terminate", {"std::size_t count) { after_removal();": "std::size_t count) { queue_->room().notify_all();"}),
)

# One for each wake-up that a fast path skips.
_WAKE_UPS = _in(
    "queue/buffered_queue.cc",
    ("offer_wakes_nobody", {"ensure_scout(); return true;": "return true;"}),
    ("scout_wakes_no_successor", {"if (!queue.empty()) queue.ensure_scout();": ""}),
    ("sleeper_does_not_look_again", {"if (empty()) { while": "{ while"}),
    ("scout_sleeps_on_duty", {"if (is_scout) has_scout_.store(false); }": "}"}),
    ("scout_forgets_earlier_offers", {"return is_scout && try_claim_scout();": "return false;"}),
    ("take_makes_room_silently", {"if (task) room().notify_all();": ""}),
) + _in(
    "queue/synchronous_queue.cc",
    ("hand_off_wakes_nobody", {"taker->run.parker().unpark();": ""}),
    ("time_out_beats_hand_off", {"return std::move(self.task);": "return deadline.has_passed() ? Task() : std::move(self.task);"}),
    ("taker_waits_silently", {"room().notify_all();": ""}),
) + _in(
    "sync/signal.cc",
    ("leaving_listener_hides_the_rest", {"signal.has_listeners_.store(signal.listeners_.newest() != nullptr);": "signal.has_listeners_.store(false);"}),
)

_FIFO = _in(
    "queue/fifo_queue.cc",
    ("one_over_capacity", {"if (pushed - popped_as_last_read_ >= capacity_) return false;": "if (pushed - popped_as_last_read_ > capacity_) return false;"}),
    ("trusts_stale_head", {"popped_as_last_read_ = popped_.load();": ""}),
)

_THE_REST = _in(
    "future/future_core.cc",
    ("cancel_reaches_next_task", {"changed_.await([this] { return !delivering_.load(); });": ""}),
    ("dropped_task_leaves_future_pending", {"if (future_) future_->cancel(false);": ""}),
    ("future_done_before_captures_go", {"destroy_callable(); const std::shared_ptr": "done_.store(true); destroy_callable(); const std::shared_ptr"}),
    ("spinning_waiter_is_not_woken", {"done_.store(true); changed_.notify_all();": "done_.store(true);"}),
    ("two_cancels_win", {"phase_ == Phase::ending || cancelled_.exchange(true)": "phase_ == Phase::ending || (cancelled_.store(true), false)"}),
) + _in(
    "pool/pool_settings.cc",
    ("shrinking_wakes_nobody", {"if (lets_workers_go(before, after)) interrupt_idle_workers();": "(void)lets_workers_go(before, after);"}),
) + _in(
    "pool/pool_waits.cc",
    ("await_idle_misses_task_in_hand", {"const std::uint64_t gone = completed_count() + released_count_; return gone == accepted_count();": """
        for (const auto& worker : workers_) if (worker->lock.is_held_by_task()) return false;
        return queue_->empty();"""}),
    ("close_misses_a_join", {"if (last.joinable()) last.join();": ""}),
    ("second_close_skips_the_joins", {"const Lock joining(join_lock_);": ""}),
) + _in(
    "pool/pool_errors.cc",
    ("orphans_wake_nobody", {"changed_.notify_all();": ""}),
)

MUTANTS = _EXECUTE + _ADD + _TERMINATE + _SHUT_DOWN + _WORKER + _REMOVAL + _WAKE_UPS + _FIFO + _THE_REST
