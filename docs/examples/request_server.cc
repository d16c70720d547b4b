// A request server in miniature. Each line of standard input is a request, and every request gets exactly one answer:
//
//   work MILLISECONDS     200 when done, or 503 if the server is too busy, or stops first
//   resize CORE MAXIMUM   changes the pool while it runs
//
// At the end of the input it finishes its work. On Ctrl-C it allows one second for that.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <syncstream>
#include <thread>
#include <utility>

#include "tpe/tpe.h"

namespace {

// A request that is destroyed unanswered answers for itself, so no way of dropping a task can leave a client waiting.
class Request {
 public:
  explicit Request(int number) : number_(number) {}
  Request(Request&& other) noexcept : number_(std::exchange(other.number_, 0)) {}
  ~Request() { answer("503 shutting down"); }

  void answer(const std::string& status) {
    if (number_ != 0) std::osyncstream(std::cout) << std::exchange(number_, 0) << ": " << status << '\n' << std::flush;
  }

 private:
  int number_;
};

void serve(Request& request, std::chrono::milliseconds work) {
  try {
    tpe::this_task::sleep_for(work);
    request.answer("200 done");
  } catch (const tpe::Interrupted&) {
    request.answer("503 interrupted");
  }
}

void dispatch(int number, const std::string& line, tpe::ThreadPoolExecutor& pool) {
  const auto request = std::make_shared<Request>(number);
  std::istringstream words(line);
  std::string verb;
  int first = 0;
  int second = 0;
  words >> verb >> first;
  if (verb == "resize") words >> second;
  if (!words || !(words >> std::ws).eof() || (verb != "work" && verb != "resize")) {
    return request->answer("400 expected: work MILLISECONDS, or resize CORE MAXIMUM");
  }
  if (verb == "work") {
    const bool accepted = pool.try_execute([request, first] { serve(*request, std::chrono::milliseconds(first)); });
    if (!accepted && !pool.is_shutdown()) request->answer("503 too busy");
    return;
  }
  try {
    pool.resize(first, second);
    request->answer("200 resized");
  } catch (const std::invalid_argument& error) {
    request->answer(std::string("400 ") + error.what());
  }
}

void read_requests(tpe::ThreadPoolExecutor& pool) {
  int number = 0;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") != std::string::npos) dispatch(++number, line, pool);
  }
  pool.await_idle();
  kill(getpid(), SIGTERM);
}

}  // namespace

int main() {
  // Threads inherit this mask, so the signals reach only the sigwait below.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::cin.tie(nullptr);

  tpe::ThreadPoolExecutor pool({.core_pool_size = 2, .maximum_pool_size = 4, .queue = tpe::bounded_queue(4)});
  std::thread(read_requests, std::ref(pool)).detach();

  int signal = 0;
  sigwait(&signals, &signal);
  pool.close(std::chrono::seconds(1));  // what never ran is handed back, dropped here, and so answered
  std::cerr << pool.stats() << '\n';
  std::quick_exit(0);  // the reader may still be waiting for input
}
