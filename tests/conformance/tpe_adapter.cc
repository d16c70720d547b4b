// The conformance adapter for tpe itself, on real threads.
#include <chrono>
#include <iostream>
#include <memory>

#include "src/formats/json.h"
#include "src/porting/protocol.h"
#include "src/scenario/driven_pool.h"
#include "tests/support/process_state.h"

namespace tpe::testing {
namespace {

using namespace audit;

// A keep-alive this short is over before a worker can fall asleep on it.
void expire(ThreadPoolExecutor& pool) {
  const Duration usual = pool.keep_alive();
  pool.set_keep_alive(std::chrono::nanoseconds(1));
  await_other_threads_asleep();
  pool.set_keep_alive(usual);
}

Json reply_to(const Json& json, std::unique_ptr<DrivenPool>& driven) {
  Fields request(json, "a request");
  if (request.text("op") == "hello") return {{"version", protocol_version}, {"name", "tpe"}, {"threads_first", true}};
  if (request.text("op") == "new" || !driven) {
    driven = std::make_unique<DrivenPool>(read_new_pool(request), [](Options& /*options*/) {});
  } else {
    const model::Command command = read_command(request);
    driven->perform(command);
    if (command.verb == model::Command::Verb::expire) expire(driven->pool());
  }
  await_other_threads_asleep();
  return to_json(driven->figures());
}

}  // namespace
}  // namespace tpe::testing

int main() try {
  using namespace tpe::audit;
  using namespace tpe::testing;
  std::unique_ptr<DrivenPool> driven;
  JsonLines requests(std::cin);
  while (const auto request = requests.next()) std::cout << to_line(reply_to(*request, driven)) << '\n' << std::flush;
} catch (const std::exception& error) {
  std::cerr << "tpe_adapter: " << error.what() << '\n';
  return 2;
}
