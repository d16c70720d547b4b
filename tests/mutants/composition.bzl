"""The mutants of what is built on top of the executor, under the property that must kill each.

This text, which must occur once in src/tpe/detail/compose, becomes that.
"""

_BY_PROPERTY = {
    "composed_future_settles": [
        ("refusal_is_lost", "owner_->refusal_ = std::move(refusal_);", ""),
        ("failure_does_not_skip", "|| !done->has_result()) return finish_like", ") return finish_like"),
        ("when_all_ends_one_early", "if (awaited_.fetch_sub(1) > 1) return; conclude", "if (awaited_.fetch_sub(1) != 2U) return; conclude"),
        ("when_any_goes_on_listening", "watch.input.lock()->stop_listening();", ";"),
        ("series_outlives_its_pool", "if (!has_run && queue_->pool.is_shut_down_or_gone())", "if (false)"),
    ],
    "cancel_reaches_work_beneath": [
        ("cancel_stops_at_the_first_stage", "if (awaited) own().pass_cancel_to(", "if (false) own().pass_cancel_to("),
        ("early_cancel_is_forgotten", "if (cancel != Cancel::none)", "if (false)"),
        ("cancel_loses_its_interrupt", "cancel == Cancel::with_interrupt);", "false);"),
        ("cancelled_job_drops_its_future", "if (returned) return follow_or_pass_up();", "if (returned && !done->is_cancelled()) return follow_or_pass_up();"),
        ("when_any_ignores_a_cancel", "> 1 || !own().refuse_cancels()", "> 1"),
        ("running_coroutine_is_not_interrupted", "driver_->own().attach(*Run::current());", ";"),
        ("cancelled_coroutine_goes_on", "if (own().is_cancelled()) throw", "if (false) throw"),
    ],
    "nested_wait_never_starves": [
        ("helper_hears_of_no_later_stage", "if (!helps) return;", "return;"),
        ("helper_runs_a_loser", "if (!help.is_in_race) return true;", "return true;"),
        ("offer_wakes_no_helper", "goal_->changed().notify_all();", ";"),
    ],
    "loop_runs_each_index_once": [
        ("loop_waits_for_the_queue", "if (recruited) recruited->cancel(false);", ";"),
        ("loop_fills_the_queue", "->queue().size() > helpers_", "->queue().size() > 1000"),
        ("loop_leaves_its_recruits", "if (recruited) recruited->await(", "if (false) recruited->await("),
        ("claim_is_no_swap", "if (next_.compare_exchange_strong(begin, end))", "if (next_.store(end), true)"),
        ("failure_stops_nobody", "if (has_failed_.load()) return; step", "step"),
    ],
    "timer_is_on_time": [
        ("quick_job_ends_on_the_timer_thread", "has_run_ ? tell_owner()", "false ? tell_owner()"),
        ("any_wake_up_fires_a_timer", "if (heap_.next_due() > now)", "if (heap_.size() == 0)"),
        ("earlier_timer_wakes_nobody", "if (due >= wakes_at_) return false;", "return false;"),
        ("equal_deadlines_lose_their_order", "fill(entries_.size() - 1, {due, ++latest_turn_,", "fill(entries_.size() - 1, {due, 0,"),
    ],
    "cancelled_timer_leaves": [
        ("cancelled_timer_stays_queued", "queue_->remove(*this) ? own()", "false ? own()"),
        ("cancel_ends_a_running_series", "return !timer.is_with_pool;", "return true;"),
        ("cancel_waits_for_room", "if (is_being_submitted)", "if (false)"),
        ("destructor_waits_for_room", "run_.interrupt();", ";"),
        ("timer_thread_joins_itself", "|| thread.is_this_thread()) return;", ") return;"),
    ],
    "series_keeps_its_rhythm": [
        ("missed_runs_fire_in_a_burst", "if (next >= now) return next;", "return next;"),
        ("delay_counts_from_the_start", "if (schedule_.repeat == Repeat::with_fixed_delay)", "if (false)"),
    ],
    "series_outlives_errors": [
        ("exception_ends_a_series", "const bool has_run = done != nullptr && !done->is_cancelled();", "const bool has_run = done != nullptr && !done->is_cancelled(); if (has_run && !done->has_result()) return false;"),
        ("saturation_ends_a_series", "if (!has_run && queue_->pool.is_shut_down_or_gone())", "if (!has_run)"),
    ],
    "coroutine_frame_is_destroyed": [
        ("dropped_hop_never_resumes", "if (!has_resumed_) run_part_as_sequel();", ""),
        ("hop_resumes_twice", "has_resumed_ = true;", ""),
    ],
    "growth_follows_demand": [
        ("coroutine_leaves_its_worker_free", "const Busy busy; if (!driver_)", "if (!driver_)"),
        ("callback_leaves_its_worker_free", "const Busy busy; try {", "try {"),
    ],
    "saturation_is_exact": [
        ("coroutine_goes_on_inside_its_job", "const bool is_its_part = driver", "const bool is_its_part = false && driver"),
    ],
    "context_is_its_own": [
        ("series_forgets_its_context", "if (runs_ == Runs::many_times) capture_context(); const Finally", "const Finally"),
        ("coroutine_forgets_its_decorator", "if (driver != nullptr) return driver->meet(awaited);", "return awaited.decorator;"),
    ],
    "future_done_after_task": [
        ("coroutine_takes_no_callable", "if (has_ended_) return; keepsake", "return; keepsake"),
    ],
    "error_is_never_lost": [
        ("coroutine_learns_nothing_from_what_is_done", "own().inherit(awaited.heritage()); if (awaited.failure()) awaited.share_sinks_with(own());", ";"),
    ],
    "scope_outlives_its_work": [
        ("destructor_does_not_wait", "await_empty(forever); finish_waits(Purpose::join_async);", ";"),
        ("join_does_not_wait", "if (unfinished() > 0) help_until_done", "if (false) help_until_done"),
        ("late_piece_is_not_cancelled", "if (admission == Admission::cancelled) return future->call_off(errors_);", ""),
        ("awaited_join_is_never_told", "if (is_empty) finish_waits(Purpose::join_async);", ""),
        ("cancelled_start_drops_its_future", "if (returned) return forward(", "if (returned && !input.is_cancelled()) return forward("),
    ],
    "scope_keeps_its_limit": [
        ("limit_is_one_too_high", "members_.size() >= limit &&", "members_.size() > limit &&"),
        ("own_task_waits_for_room", "acting->scope_ == &scope || is_nested_in(acting->scope(), scope)", "false"),
        ("loop_is_an_outsider", "const Acting acting(scope_); take_part", "take_part"),
        ("adoption_forgets_the_former_scope", "rare().former_scopes.push_back(scope_);", ";"),
        ("adoption_stops_at_a_gathering", "beneath.push_back(std::move(input));", ";"),
        ("spent_tasks_fill_the_queue", "refusal && purge_spent_tasks(*pool)", "false"),
        ("room_wakes_nobody", "finish_waits(Purpose::room); if (is_first_failure)", "if (is_first_failure)"),
    ],
    "scope_closes_gracefully": [
        ("close_has_no_grace", "if (await_empty(grace))", "if (await_empty(Duration()))"),
        ("closed_scope_takes_outsiders", "is_closed_ && caller == Caller::outsider", "false"),
        ("close_is_not_the_end", "caller == Caller::own_task && members_.size() == 0", "false"),
        ("continuation_is_an_outsider", "const Acting acting(this); if (context_.empty()", "if (context_.empty()"),
    ],
    "first_failure_stops_the_rest": [
        ("failure_cancels_no_piece", "cancel_members(); tell_of_first_failure();", "tell_of_first_failure();"),
        ("waiter_leaves_the_failure_untold", "spread_failure(); Callback::", "Callback::"),
        ("cancel_hides_its_cause", "if (!input.is_cancelled()) first_failed_", "if (!input.is_cancelled() && !lacks_a_result_.load()) first_failed_"),
        ("later_failure_is_lost", "if (!was_dropped) report_or_print(", "if (false) report_or_print("),
        ("collect_waits_for_the_rest", "other.call_off(errors);", ";"),
    ],
    "time_limit_is_kept": [
        ("limit_stays_queued", "queue_->remove(*this); if (!input.is_cancelled()", "if (!input.is_cancelled()"),
        ("limit_holds_up_the_next", "active_ringers_ > 0 && now < ringers_are_stuck_at_) return true;", "active_ringers_ > 0) return ringers_are_stuck_at_ = now + std::chrono::minutes(1), true;"),
        ("limit_cancels_nothing", "has_rung_.store(true); call_work_off();", "has_rung_.store(true);"),
        ("limit_rings_after_its_cancel", "has_rung_.store(true); call_work_off();", "call_work_off(); has_rung_.store(true);"),
    ],
    "shared_outcome_reaches_all": [
        ("reader_interrupts_the_source", "for_source.is_shared = true;", ""),
        ("listener_holds_up_a_plain_branch", "if (!branch->listed_->is_listened_to()) return", "return"),
        ("helper_waits_for_its_turn", "if (sharing->source->is_done()) {", "if (false) {"),
        ("helper_displaces_another", "std::ranges::copy_if(*earlier, std::back_inserter(*helps), is_another);", ";"),
        ("late_branch_is_listed", "if (!source->is_done()) {", "if (true) {"),
        ("branch_cancels_its_source", "take_if_listed(*this)) future->finish_as_cancelled();", "take_if_listed(*this)) future->finish_as_cancelled(); sharing->source->cancel(true);"),
    ],
    "strand_keeps_order": [
        ("every_task_starts_a_turn", "return std::exchange(is_idle_, false);", "return true;"),
        ("returned_future_holds_nothing", "sequel_ || holds_.load() > 1 ||", "sequel_ ||"),
        ("strand_rests_beside_a_task", "is_idle_ = !take_batch();", "is_idle_ = true;"),
        ("later_turn_asks_the_policy", "post_job(shared_from_this(), pool);", "start_job(shared_from_this(), pool, TaskAccess::new_id(), Priority(), nullptr);"),
        ("turn_does_not_give_way", "std::exchange(gives_way, true)", "gives_way"),
        ("refused_turn_takes_no_task", "lose_next(is_callers_turn ? nullptr : refusal); return go_on(Here::must_not_run, nullptr);", "return;"),
    ],
    "posted_handler_runs": [
        ("lost_ticket_is_not_replaced", "--tickets_; } ensure_feeder();", "--tickets_; }"),
        ("handler_waits_for_no_thread", "while (goes_on_feeding()) run_oldest(0);", ";"),
        ("close_counts_on_a_ticket", "has_pool_terminated_ = true;", ""),
        ("handler_runs_beside_the_only_worker", "pool->waiters().await_room_for_a_thread();", ";"),
        ("close_does_not_wait_for_the_backlog", "void Handlers::on_close() {", "void Handlers::on_close() { return;"),
        ("grace_ignores_the_backlog", "void Handlers::await_empty(Deadline& deadline) {", "void Handlers::await_empty(Deadline& deadline) { return;"),
    ],
}

COMPOSITION_MUTANTS = [
    struct(place = "compose/", name = name, edits = {old: new}, killed_by = property)
    for property, mutants in _BY_PROPERTY.items()
    for name, old, new in mutants
]
