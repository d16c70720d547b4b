"""The mutants of src/tpe/detail/compose, under the property that must kill each.

This text, which must occur once, becomes that. PLANTED is true while the mutant is the one being searched.
"""

MUTANTS = {
    "composed_future_settles": [
        ("refusal_is_lost", "stage_->refusal_ = std::move(refusal_);", "if (!PLANTED) stage_->refusal_ = std::move(refusal_);"),
        ("failure_does_not_skip", "if (!done->has_result()) break;", "if (!PLANTED && !done->has_result()) break;"),
        ("when_all_ends_one_early", "if (awaited_.fetch_sub(1) > 1) return; keep_result", "if (awaited_.fetch_sub(1) != (PLANTED ? 2U : 1U)) return; keep_result"),
        ("when_any_goes_on_listening", "watch.input.lock()->stop_listening();", "if (!PLANTED) watch.input.lock()->stop_listening();"),
        ("series_outlives_its_pool", "if (!has_run && queue_->pool.is_shut_down_or_gone())", "if (!PLANTED && !has_run && queue_->pool.is_shut_down_or_gone())"),
    ],
    "cancel_reaches_work_beneath": [
        ("cancel_stops_at_the_first_stage", "if (awaited) awaited->cancel(", "if (awaited && !PLANTED) awaited->cancel("),
        ("early_cancel_is_forgotten", "if (cancel != Cancel::none)", "if (cancel != Cancel::none && !PLANTED)"),
        ("cancel_loses_its_interrupt", "future->cancel(cancel == Cancel::with_interrupt);", "future->cancel(cancel == Cancel::with_interrupt && !PLANTED);"),
        ("cancelled_job_drops_its_future", "returned = returned_future()) {", "returned = PLANTED && done->is_cancelled() ? nullptr : returned_future()) {"),
        ("when_any_ignores_a_cancel", "|| !own().refuse_cancels()", "|| (!PLANTED && !own().refuse_cancels())"),
        ("cancelled_coroutine_goes_on", "if (own().is_cancelled()) throw", "if (own().is_cancelled() && !PLANTED) throw"),
    ],
    "nested_wait_never_starves": [
        ("helper_hears_of_no_later_stage", "if (helper) helper->offer(future);", "if (helper && !PLANTED) helper->offer(future);"),
        ("offer_wakes_no_helper", "goal_->changed().notify_all();", "if (!PLANTED) goal_->changed().notify_all();"),
    ],
    "loop_runs_each_index_once": [
        ("loop_waits_for_the_queue", "if (recruited) recruited->cancel(false);", "if (recruited && !PLANTED) recruited->cancel(false);"),
        ("loop_fills_the_queue", "->queue().size() > helpers_", "->queue().size() > (PLANTED ? 1000 : helpers_)"),
        ("loop_leaves_its_recruits", "if (recruited) recruited->await(", "if (recruited && !PLANTED) recruited->await("),
        ("claim_is_no_swap", "if (next_.compare_exchange_strong(begin, end))", "if (PLANTED ? (next_.store(end), true) : next_.compare_exchange_strong(begin, end))"),
        ("failure_stops_nobody", "if (has_failed_.load()) return; step", "if (has_failed_.load() && !PLANTED) return; step"),
    ],
    "timer_is_on_time": [
        ("quick_job_ends_on_the_timer_thread", "has_run_ ? end_stage()", "has_run_ && !PLANTED ? end_stage()"),
        ("any_wake_up_fires_a_timer", "if (heap_.next_due() > now)", "if (PLANTED ? heap_.size() == 0 : heap_.next_due() > now)"),
        ("earlier_timer_wakes_nobody", "if (due >= wakes_at_) return false;", "if (due >= wakes_at_ || PLANTED) return false;"),
        ("equal_deadlines_lose_their_order", "fill(entries_.size() - 1, {due, ++latest_turn_,", "fill(entries_.size() - 1, {due, PLANTED ? 0 : ++latest_turn_,"),
    ],
    "cancelled_timer_leaves": [
        ("cancelled_timer_stays_queued", "queue_->remove(*this) ? own()", "!PLANTED && queue_->remove(*this) ? own()"),
        ("cancel_ends_a_running_series", "return !timer.is_with_pool;", "return !timer.is_with_pool || PLANTED;"),
        ("destructor_waits_for_room", "run_.interrupt();", "if (!PLANTED) run_.interrupt();"),
        ("timer_thread_joins_itself", "|| thread.is_this_thread()) return;", "|| (thread.is_this_thread() && !PLANTED)) return;"),
    ],
    "series_keeps_its_rhythm": [
        ("missed_runs_fire_in_a_burst", "if (next >= now) return next;", "if (next >= now || PLANTED) return next;"),
        ("delay_counts_from_the_start", "if (schedule_.repeat == Repeat::with_fixed_delay)", "if (schedule_.repeat == Repeat::with_fixed_delay && !PLANTED)"),
    ],
    "series_outlives_errors": [
        ("exception_ends_a_series", "const bool has_run = job != nullptr && !job->is_cancelled();", "const bool has_run = job != nullptr && !job->is_cancelled(); if (PLANTED && has_run && !job->has_result()) return false;"),
        ("saturation_ends_a_series", "const std::exception_ptr refusal = take_refusal();", "if (PLANTED && !has_run) return false; const std::exception_ptr refusal = take_refusal();"),
    ],
    "coroutine_frame_is_destroyed": [
        ("dropped_hop_never_resumes", "if (!has_resumed_) coroutine_.resume();", "if (!has_resumed_ && !PLANTED) coroutine_.resume();"),
        ("quick_hop_resumes_twice", "try_listen(self) || has_resumed_;", "try_listen(self) || (has_resumed_ && !PLANTED);"),
    ],
    "posted_handler_runs": [
        ("refused_handler_is_lost", "if (!handler_.empty()) handlers_->take_back", "if (!handler_.empty() && !PLANTED) handlers_->take_back"),
        ("handler_waits_for_no_thread", "} run_backlog_here();", "} if (!PLANTED) run_backlog_here();"),
        ("close_does_not_wait_for_the_backlog", "void Handlers::on_close() {", "void Handlers::on_close() { if (PLANTED) return;"),
        ("grace_ignores_the_backlog", "void Handlers::await_empty(Deadline& deadline) {", "void Handlers::await_empty(Deadline& deadline) { if (PLANTED) return;"),
        ("handler_overtakes_the_backlog", "bool Handlers::keep_if_backlogged(List& handler) {", "bool Handlers::keep_if_backlogged(List& handler) { if (PLANTED) return false;"),
    ],
}
