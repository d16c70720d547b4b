#include "tpe/detail/task/run.h"

#include "tpe/detail/task/callable.h"

namespace TPE_NAMESPACE::detail {

void Run::interrupt() {
  if (mark_.exchange(Mark::raised) == Mark::none && beneath_ != nullptr) root_.interrupted_inner_runs_.fetch_add(1);
  parker().unpark();
  request_stop();
}

void Run::request_stop() {
  std::stop_source source = [this] {
    const Lock lock(mutex_);
    return source_;
  }();
  source.request_stop();
}

// Nested waits ask at every level, so a walk each time would be quadratic in their depth.
bool Run::is_outer_interrupted() const {
  if (outer_ == &outermost_ || root_.interrupted_inner_runs_.load() == 0) return outermost_.is_raised();
  const Run* run = outer_;
  while (run != nullptr && !run->is_raised()) run = run->outer_;
  return run != nullptr;
}

// A task that merely runs inside the worker's, as under caller-runs, is not the pool's to count.
void Run::count(std::uint64_t task, Atomic<std::uint64_t> Counts::* counter) {
  if (task != root_.task_ || root_.counts_ == nullptr) return;
  root_.task_ = 0;  // once, even if a hook fails too
  (root_.counts_->*counter).fetch_add(1);
}

void Run::clear_flag() {
  Mark expected = Mark::raised;
  mark_.compare_exchange_strong(expected, Mark::cleared);
  if (outer_ != beneath_ && outer_ != nullptr) outer_->clear_flag();  // as the task beneath it could
}

std::stop_token Run::stop_token() {
  if (token_.stop_possible()) return token_;
  std::stop_source source;
  if (outer_ != nullptr) stop_with_outer_.emplace(outer_->stop_token(), RequestStop{source});
  token_ = source.get_token();
  {
    const Lock lock(mutex_);
    source_ = source;
  }
  // An interrupt marks and then looks for the source; we publish the source and then look for the mark.
  if (mark_.load() != Mark::none) source.request_stop();
  return token_;
}

void Run::drop_stop_token() {
  stop_with_outer_.reset();
  token_ = {};
  const Lock lock(mutex_);
  source_ = std::stop_source(std::nostopstate);
}

std::stop_token current_stop_token() { return Run::current()->stop_token(); }

}  // namespace TPE_NAMESPACE::detail
