// expect, choose, reach and assert.
#include <stdexcept>
#include <string>

#include "src/check/call.h"
#include "src/check/real.h"
#include "tpe/check.h"

namespace tpe::checking {
namespace {

constexpr Action chooses{"chooses #"};
constexpr int most_choices = 65'536;

[[noreturn]] void fail_at(const Call& call, const std::string& message, const char* file, unsigned line) {
  call.fail(check::Failure::expectation,
            (message.empty() ? "" : message + " ") + "(" + file + ":" + std::to_string(line) + ")", "finds it false");
}

}  // namespace

void on_assert(const char* condition, const char* file, unsigned line, const char* function) asm("__assert_fail");
void on_assert(const char* condition, const char* file, unsigned line, const char* function) {
  if (const Call call; call) fail_at(call, std::string("assert(") + condition + ")", file, line);
  TPE_REAL_NAMED(on_assert, "__assert_fail", nullptr)(condition, file, line, function);
}

}  // namespace tpe::checking

namespace tpe::check {

void expect(bool holds, std::string_view message, std::source_location where) {
  const checking::Call call;
  if (!call) throw std::logic_error("tpe::check::expect was called outside explore and replay");
  if (!holds) checking::fail_at(call, std::string(message), where.file_name(), where.line());
}

int choose(int count) {
  checking::Call call;
  if (!call) throw std::logic_error("tpe::check::choose was called outside explore and replay");
  if (count < 1 || count > checking::most_choices) {
    call.refuse("choose(" + std::to_string(count) + ") needs a count from 1 to " +
                std::to_string(checking::most_choices));
  }
  checking::Call::run().count_steps(1);
  const auto choice = static_cast<int>(checking::Call::run().simulation().pick(static_cast<std::size_t>(count)));
  call.thread().loop.forget();
  call.tell(checking::chooses, nullptr, choice);
  return choice;
}

void reach(std::string_view label) {
  const checking::Call call;
  if (!call) throw std::logic_error("tpe::check::reach was called outside explore and replay");
  checking::Call::run().reach(label);
}

}  // namespace tpe::check
