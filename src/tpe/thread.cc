#include "tpe/thread.h"

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace TPE_NAMESPACE {
namespace {

bool continues_a_character(char utf8_byte) { return (static_cast<unsigned char>(utf8_byte) & 0xC0U) == 0x80U; }

std::string thread_name(const std::string& prefix, unsigned number) {
  constexpr std::size_t longest_name = 15;
  const std::string suffix = "-" + std::to_string(number);
  std::size_t length = std::min(prefix.size(), longest_name - suffix.size());
  while (length > 0 && continues_a_character(prefix[length])) --length;
  return prefix.substr(0, length) + suffix;
}

void validate(const ThreadOptions& options) {
  const std::size_t least = detail::platform::Thread::least_stack_size();
  if (options.stack_size == 0 || options.stack_size >= least) return;
  throw std::invalid_argument("tpe: stack_size must be 0 or at least " + std::to_string(least) + ", not " +
                              std::to_string(options.stack_size));
}

}  // namespace

ThreadFactory default_thread_factory(ThreadOptions options) {
  validate(options);
  auto started = std::make_shared<detail::Atomic<unsigned>>(0U);
  return [options = std::move(options), started](std::function<void()> body) {
    std::string name = thread_name(options.name_prefix, started->fetch_add(1) + 1);
    return Thread(detail::platform::Thread::start(std::move(body), std::move(name), options.stack_size));
  };
}

}  // namespace TPE_NAMESPACE
