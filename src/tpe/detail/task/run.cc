#include "tpe/detail/task/run.h"

#include "tpe/detail/task/callable.h"

namespace TPE_NAMESPACE::detail {

void Run::interrupt() {
  raise_flag();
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

bool Run::is_interrupted() const {
  return mark_.load() == Mark::raised || (outer_ != nullptr && outer_->is_interrupted());
}

// A task that merely runs inside the worker's, as under caller-runs, is not the pool's to count.
void Run::note_failure_of(std::uint64_t task) {
  if (outer_ != nullptr) return outer_->note_failure_of(task);
  if (task == task_ && failures_ != nullptr) {
    task_ = 0;  // once, even if a hook fails too
    failures_->fetch_add(1);
  }
}

void Run::clear_flag() {
  Mark expected = Mark::raised;
  mark_.compare_exchange_strong(expected, Mark::cleared);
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
