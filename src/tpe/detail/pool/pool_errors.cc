// Failures that have no caller to throw to. The hardest is orphans: accepted tasks left with no worker because a thread
// could not be started. Whoever finds them says so, and whoever waits for them tries again.
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "tpe/detail/pool/callout.h"
#include "tpe/detail/pool/describe.h"
#include "tpe/detail/pool/pool.h"

namespace tpe::detail {
namespace {

void print_error(TaskId id, const std::exception_ptr& error) {
  std::string line = describe(error);
  if (id != TaskId()) line = "task " + std::to_string(TaskAccess::number(id)) + " failed: " + line;
  if (!line.starts_with("tpe: ")) line = "tpe: " + line;
  std::ranges::replace_if(line, [](unsigned char character) { return character < ' '; }, ' ');
  (void)std::fprintf(stderr, "%s\n", line.c_str());
}

}  // namespace

void Pool::report_error(TaskId id, const std::exception_ptr& error) noexcept {
  try {
    const Callout callout(*this, Callout::Kind::hook);
    on_error_ ? on_error_(id, error) : print_error(id, error);
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell
  }
}

bool Pool::has_orphans() const {
  const Ctl ctl = ctl_.load();
  return ctl.count() == 0 && !ctl.has_reached(RunState::stop) && !queue_->empty();
}

void Pool::rescue_orphans() {
  if (has_orphans()) announce_orphans(add_helper(Bound::maximum));
}

// Does nothing unless the spawn failed. Then it is report_orphans, and also asks every waiter to try a rescue.
void Pool::announce_orphans(const Spawn& spawn) noexcept {
  if (!spawn.failed()) return;
  orphanings_.fetch_add(1);
  report_orphans(spawn);
}

void Pool::report_orphans(const Spawn& spawn) noexcept {
  if (!spawn.failed() || !has_orphans()) return;
  // An on_error that calls the pool would otherwise be told again, without end.
  if (Callout::find(*this, Callout::Kind::orphan_report) == nullptr) {
    const Callout callout(*this, Callout::Kind::orphan_report);
    report_spawn_failure("queued tasks have no worker", spawn);
  }
  changed_.notify_all();
}

void Pool::report_spawn_failure(const char* consequence, const Spawn& spawn) noexcept {
  std::exception_ptr error;
  try {
    error = std::make_exception_ptr(
        std::runtime_error(std::string("tpe: ") + consequence + ": " + describe_spawn_failure(spawn.cause)));
  } catch (...) {  // no memory for the message
    error = std::current_exception();
  }
  report_error(TaskId(), error);
}

}  // namespace tpe::detail
