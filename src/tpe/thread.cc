#include "tpe/thread.h"

#include <memory>

namespace tpe {
namespace {

std::string thread_name(const std::string& prefix, unsigned number) {
  constexpr std::size_t longest_name = 15;
  const std::string suffix = "-" + std::to_string(number);
  return prefix.substr(0, longest_name - suffix.size()) + suffix;
}

}  // namespace

ThreadFactory default_thread_factory(ThreadOptions options) {
  auto started = std::make_shared<detail::Atomic<unsigned>>(0U);
  return [options = std::move(options), started](std::function<void()> body) {
    std::string name = thread_name(options.name_prefix, started->fetch_add(1) + 1);
    return Thread(detail::platform::Thread::start(std::move(body), std::move(name), options.stack_size));
  };
}

}  // namespace tpe
