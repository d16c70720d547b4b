"""The mutants. Each is one realistic slip in one file of src/tpe/detail: this text, which must occur once, becomes that."""

def _in(file, *mutants):
    return [struct(place = file, name = name, edits = edits, killed_by = "") for name, edits in mutants]

_EXECUTE = _in(
    "pool/pool.cc",
    ("offers_without_checking_state", {"if (accepts_tasks(ctl) && queue_->offer(task))": "if (queue_->offer(task))"}),
    ("no_second_look", {"if (!accepts_tasks(ctl)) { task = withdraw(id);": "if (false) { task = withdraw(id);"}),
    ("ignores_failed_withdrawal", {
        "if (task) return refuse(task, RejectReason::shut_down);": """
            report(event::Reject{TaskAccess::number(id), RejectReason::shut_down});
            return Refusal{RejectReason::shut_down, nullptr};""",
    }),
    ("no_rescue_at_count_zero", {"if (ctl.count() != 0) return accepted;": "return accepted;"}),
    ("rescue_bounded_by_core", {"start = add_helper(Bound::maximum);": "start = add_helper(Bound::core);"}),
    ("grows_before_it_queues", {"if (ctl.count() < sizes_.load().core) { const StartResult start = add_worker(task, Bound::core);": "{ const StartResult start = add_worker(task, Bound::maximum);"}),
    ("failed_spawn_keeps_task_queued", {"if (ctl_.load().count() == 0) task = withdraw(id); if (task) return refuse(task, RejectReason::no_thread, start.cause);": "return Refusal{RejectReason::no_thread, start.cause};"}),
)

_SWAP_IN = "if (ctl_.swap_if_still(ctl, ctl.with_one_more())) return true;"

_ADD = _in(
    "pool/pool.cc",
    ("refuses_helpers_in_shutdown", {"(ctl.state() == RunState::shutdown && !queue_->empty())": "false"}),
    ("blind_increment", {_SWAP_IN: "for (Ctl now = ctl;; now = ctl_.load()) if (ctl_.swap_if_still(now, now.with_one_more())) return true;"}),
    ("no_new_judgement_after_lost_swap", {_SWAP_IN: "for (Ctl now = ctl; now.count() < limit; now = ctl_.load()) if (ctl_.swap_if_still(now, now.with_one_more())) return true;"}),
    ("no_check_under_lock", {"if (ctl_.load().has_reached(RunState::stop)) return false; worker.first_task": "worker.first_task"}),
    ("jdk_check_under_lock", {"if (ctl_.load().has_reached(RunState::stop)) return false; worker.first_task": """
        const Ctl ctl = ctl_.load();
        if (!(ctl.is_running() || (ctl.state() == RunState::shutdown && !first_task))) return false;
        worker.first_task"""}),
    ("roll_back_keeps_count", {"const StartResult& start) { ctl_.lower_count();": "const StartResult& start) {"}),
    ("roll_back_does_not_terminate", {"try_terminate(); // our reservation": "// our reservation"}),
)

_TERMINATE = _in(
    "pool/pool.cc",
    ("terminate_ignores_queue", {"ctl.has_reached(RunState::tidying) || !is_out_of_work(ctl)": "ctl.has_reached(RunState::tidying) || ctl.is_running()"}),
    ("terminate_ignores_count", {"if (ctl.count() != 0) {": "if (false) {"}),
    ("terminate_wakes_no_worker", {"workers_.interrupt_one_if_idle();": ""}),
    ("terminate_wakes_no_waiter", {"waiters_.pool_terminated();": ""}),
    ("tidies_by_store", {": ctl_.swap_if_still(ctl, Ctl(RunState::tidying, 0))) break;": ": (ctl_.store(Ctl(RunState::tidying, 0)), true)) break;"}),
)

_SHUT_DOWN = _in(
    "pool/pool.cc",
    ("state_can_fall", {"if (ctl.has_reached(state)) return;": "if (ctl.state() == state) return;"}),
    ("interrupts_busy_workers", {"advance_to(RunState::shutdown, own_tasks); workers_.interrupt_idle();": "advance_to(RunState::shutdown, own_tasks); workers_.interrupt_all();"}),
    ("interrupts_before_stop", {"advance_to(RunState::stop); workers_.interrupt_all();": "workers_.interrupt_all(); advance_to(RunState::stop);"}),
    ("no_drain", {"queue_->drain(unrun);": ""}),
    ("shutdown_does_not_terminate", {"serve_unserved_tasks(); try_terminate();": "serve_unserved_tasks();"}),
    ("shutdown_now_does_not_terminate", {"try_terminate(); return unrun;": "return unrun;"}),
    ("blocked_caller_sleeps_through_shutdown", {"waiters_.pool_shut_down();": ";"}),
    ("blocked_caller_sleeps_through_stop", {"waiters_.state_or_sizes_changed(); if (drain_failure)": "if (drain_failure)"}),
)

_CLEAR = "worker.run.forget_interrupts(); if (ctl_.load().has_reached(RunState::stop)) worker.run.raise_flag();"

_WORKER = _in(
    "pool/pool.cc",
    ("keeps_stale_interrupt", {_CLEAR: "if (ctl_.load().has_reached(RunState::stop)) worker.run.raise_flag();"}),
    ("no_second_look_after_clearing", {_CLEAR: "ctl_.load().has_reached(RunState::stop) ? worker.run.raise_flag() : worker.run.forget_interrupts();"}),
    ("blind_decrement_on_time_out", {"if (ctl_.swap_if_still(ctl, ctl.with_one_fewer())) break;": "ctl_.lower_count(); break;"}),
    ("last_worker_leaves_tasks", {"if (is_surplus && (ctl.count() > 1 || queue_->empty()))": "if (is_surplus)"}),
    ("abrupt_exit_keeps_count", {"if (exit == Exit::abrupt) { ctl_.lower_count();": "if (exit == Exit::abrupt) {"}),
    ("no_replacement", {"if (needs_replacement(exit))": "if (false)"}),
    ("no_replacement_for_late_task", {"|| (ctl.count() == 0 && !queue_->empty());": ";"}),
    ("exit_does_not_terminate", {"try_terminate(); if (needs_replacement(exit))": "if (needs_replacement(exit))"}),
    ("idleness_is_not_announced", {"waiters_.task_finished();": ""}),
)

_REMOVAL = _in(
    "pool/pool.cc",
    ("withdrawal_does_not_terminate", {"Withdraw{number_of(task)}); on_tasks_removed({&task, 1});": "Withdraw{number_of(task)}); waiters_.tasks_left_queue();"}),
    ("jdk_take_next_does_not_terminate", {"Drop{number_of(task)}); on_tasks_removed({&task, 1}); waiters_.handed_over": "Drop{number_of(task)}); waiters_.tasks_left_queue(); waiters_.handed_over"}),
    ("remove_does_not_terminate", {"on_tasks_removed({&task, 1}); waiters_.destroy_removed({&task, 1});": "waiters_.tasks_left_queue(); waiters_.destroy_removed({&task, 1});"}),
)

# Each of these does less than it was asked to, and so leaves no wrong event for the model to refuse.
_OMISSIONS = _in(
    "pool/pool.cc",
    ("shrinking_wakes_nobody", {"if (lets_workers_go(before, after))": "if (false)"}),
    ("resize_stores_nothing", {"sizes_.store(after.sizes);": ""}),
    ("resize_changes_nothing", {"change(after);": ""}),
    ("raised_core_starts_nobody", {"if (core_growth > 0) start_workers_for_queued_tasks(core_growth);": ""}),
    ("crashes_on_roll_back", {"report(event::RollBack{id, start.failed()});": "__builtin_trap();"}),
) + _in(
    "pool/rejector.cc",
    ("policy_is_never_called", {"(*count_and_get_policy())(std::move(task), rejection);": ""}),
) + _in(
    "pool/close.cc",
    ("close_gives_no_grace", {"pool.waiters().await_termination_or_failed_start(deadline);": ""}),
)

_THREADS = _in(
    "pool/leaving_threads.cc",
    # Each leaver waits for the one before it, so one slow exit makes the threads pile up.
    ("leaver_joins_its_predecessor", {
        "void LeavingThreads::hand_in(Handles& thread) {": "void LeavingThreads::hand_in(Handles& thread) { Handles before;",
        "join_without_waiting(); handed_in_.splice(handed_in_.end(), thread); expected_.fetch_sub(1); } changed_.notify();": """
            before = std::exchange(handed_in_, std::move(thread));
            expected_.fetch_sub(1);
          }
          changed_.notify();
          if (!before.empty()) before.front().thread.join();""",
    }),
    ("start_keeps_ended_stacks", {"join_without_waiting(); return joined_;": "return joined_;"}),
    ("start_does_not_wait_for_a_stack", {"return !is_any_leaving;": "return true;"}),
    ("close_misses_a_join", {"(claimed_ == 0 && expected_.load() == 0)": "claimed_ == 0"}),
    ("second_close_skips_the_joins", {"(claimed_ == 0 && expected_.load() == 0)": "expected_.load() == 0"}),
) + _in(
    "pool/worker_threads.cc",
    ("leaver_never_stays_on", {"leaver == nullptr || !is_lack_of_room(cause)": "true"}),
    ("deserter_goes_unnoticed", {"if (!gate->open()) replace_deserter(worker);": "gate->open();"}),
    ("deserter_leaves_without_joining", {"cause); leaving_.join_those_that_ended();": "cause);"}),
) + _in(
    "pool/recovery.cc",
    ("orphans_wake_nobody", {"pool_.waiters().tasks_are_unserved();": ""}),
    ("given_back_task_misses_the_drain", {"pool_.ctl().has_reached(RunState::stop)) task": "false) task"}),
)

# One for each wake-up that a fast path skips.
_WAKE_UPS = _in(
    "queue/buffered_queue.cc",
    ("offer_wakes_nobody", {"ensure_scout(); return true;": "return true;"}),
    ("scout_wakes_no_successor", {"if (!empty()) ensure_scout();": ""}),
    ("sleeper_does_not_look_again", {"if (empty()) { while": "{ while"}),
    ("scout_sleeps_on_duty", {"if (is_scout) has_scout_.store(false); }": "}"}),
    ("scout_forgets_earlier_offers", {"return is_scout && try_claim_scout();": "return false;"}),
    ("take_makes_room_silently", {"room().notify();": ""}),
) + _in(
    "queue/synchronous_queue.cc",
    ("hand_off_wakes_nobody", {"taker->run.parker().unpark();": ""}),
    ("time_out_beats_hand_off", {"task = std::move(self.task);": "if (!deadline.has_passed()) task = std::move(self.task);"}),
    ("taker_waits_silently", {"room().notify();": ""}),
) + _in(
    "sync/signal.cc",
    ("leaving_listener_hides_the_rest", {"signal.has_listeners_.store(signal.listeners_.newest() != nullptr);": "signal.has_listeners_.store(false);"}),
    ("leaving_listener_keeps_its_turn", {"if (signal.wakes_ == Wakes::in_turn) signal.wake(Wakes::in_turn);": ""}),
)

_FIFO = _in(
    "queue/fifo_queue.cc",
    ("one_over_capacity", {"if (pushed - popped_as_last_read_ >= capacity_) return false;": "if (pushed - popped_as_last_read_ > capacity_) return false;"}),
    ("trusts_stale_head", {"popped_as_last_read_ = popped_.load();": ""}),
)

_STEALING = _in(
    "queue/stealing_queue.cc",
    ("own_tasks_go_outside", {"(is_own ? *seat->lane : outside_).push(task);": "outside_.push(task);"}),
    ("workers_share_a_lane", {"if (!lane->is_taken.load() && !lane->is_taken.exchange(true))": "if (lane != &outside_)"}),
    ("owner_takes_its_oldest", {"seat.lane->pop(End::newest, task)": "seat.lane->pop(End::oldest, task)"}),
    ("thief_takes_the_newest", {"if (!lane->pop(End::oldest, task)) continue;": "if (!lane->pop(End::newest, task)) continue;"}),
    ("thief_tries_one_lane", {"while (lane != last);": "while (false);"}),
    ("own_tasks_starve_the_rest", {"++seat.own_tasks_taken;": ""}),
    ("look_goes_round_once", {"return all_popped == accepted_count();": "return true;"}),
    ("look_sees_only_its_own_lane", {"own != nullptr && !own->empty()) return false;": "own != nullptr) return own->empty();"}),
    ("size_counts_one_lane", {"count += pushed - std::min": "count = pushed - std::min"}),
    ("withdrawal_misses_its_own_lane", {"own == nullptr ? Task() : extract(*own)": "Task()"}),
    ("sweep_misses_the_lanes", {"lane->sweep(matches, out);": "if (lane == &outside_) lane->sweep(matches, out);"}),
) + _in(
    "queue/lane.cc",
    ("hole_is_left_at_the_end", {"if (holes_ > 0 || has_been_large_) tidy();": ""}),
    ("swept_tasks_still_count", {"++swept_;": ""}),
    ("thief_trusts_its_first_look", {"if (!has_tasks()) return false;": "if (!has_tasks()) return true;"}),
)

_THE_REST = _in(
    "future/future_core.cc",
    ("cancel_reaches_next_task", {"changed_.await([this] { return !delivering_.load(); });": ""}),
    ("dropped_task_leaves_future_pending", {"if (future_) future_->cancel_if_unstarted();": ""}),
    ("future_done_before_captures_go", {"clean_up(); mark_task_done();": "end_run(); mark_task_done(); destroy_callable();"}),
    ("spinning_waiter_is_not_woken", {"(Progress::done); changed_.notify_all();": "(Progress::done);"}),
    ("two_cancels_win", {"phase_ == Phase::ending || cancelled_.exchange(true)": "phase_ == Phase::ending || (cancelled_.store(true), false)"}),
) + _in(
    "pool/task_counts.cc",
    ("await_idle_misses_task_in_hand", {"return counts.completed == counts.accepted_and_not_removed;": """
        Stats stats;
        workers_.fill_in(stats);
        return stats.active_count == 0 && queue_.empty();"""}),
)

_SERVERS = _in(
    "pool/server/server.cc",
    ("grows_for_every_task", {"if (!is_threads_first_) return sizes.maximum;": "return sizes.maximum;"}),
    ("only_callers_grow_the_pool", {"if (is_threads_first_) pool_.recovery()": "if (false) pool_.recovery()"}),
    ("withdrawal_hides_a_task", {"if (!failure.failed()) grow_if_needed();": ""}),
    ("refused_caller_wakes_itself", {"return failure.failed() ? refuse(": "return false ? refuse("}),
    ("admits_one_too_many", {"try_admit(number_of(task), limit)": "try_admit(number_of(task), limit + (limit != no_limit))"}),
    ("discharge_wakes_nobody", {"pool_.waiters().task_was_discharged();": ";"}),
    ("removal_does_not_discharge", {"if (!watches_futures_) return; for": "return; for"}),
    ("cancel_leaves_its_task_queued", {"pool_.drop(pool_.queue().extract_indexed(id));": ""}),
) + _in(
    "future/future_core.cc",
    ("future_done_before_discharge", {"uninterrupted_run_ = nullptr; owner = tell_owner_it_has_finished();": "uninterrupted_run_ = nullptr;"}),
) + _in(
    "pool/pool.cc",
    ("drain_rejects_own_tasks", {"is_draining_.store(true);": ";"}),
    ("drain_accepts_outsiders", {"is_in_task_of(*this) &&": ""}),
    ("drain_wakes_one_caller", {"waiters_.pool_shut_down();": "waiters_.state_or_sizes_changed();"}),
) + _in(
    "pool/pool_parts.cc",
    ("raised_capacity_wakes_nobody", {"}); waiters_.state_or_sizes_changed();": "});"}),
)

MUTANTS = _EXECUTE + _ADD + _TERMINATE + _SHUT_DOWN + _WORKER + _REMOVAL + _OMISSIONS + _THREADS + _WAKE_UPS + _FIFO + _STEALING + _THE_REST + _SERVERS

# The proof needs this lock, but no search goes deep enough to show its race. Only the tie notices that it is gone.
FOR_THE_TIE = _in(
    "pool/pool.cc",
    ("drain_tidies_without_the_lock", {"const Lock lock(workers_.main_lock); return ctl_.load()": "return ctl_.load()"}),
)
