// A request server in miniature. Every request gets exactly one answer:
//
//   work MILLISECONDS     200 when done, or 503 if the server is too busy, or stops first
//   resize CORE MAXIMUM   changes the pool while it runs
//   metrics               the pool's figures, for Prometheus
//
// With no argument, each line of standard input is a request, and at the end of the input it finishes its work. Given a
// port, it serves HTTP on the loopback address, where the requests are paths such as /work/20. On Ctrl-C it allows one
// second for its work, and then prints the metrics to standard error.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <syncstream>
#include <thread>
#include <utility>

#include "docs/examples/http_front.h"
#include "tpe/tpe.h"

namespace {

// A request that is destroyed unanswered answers for itself, so no way of dropping a task can leave a client waiting.
class Request {
 public:
  explicit Request(Reply reply) : reply_(std::move(reply)) {}
  Request(const Request&) = delete;
  ~Request() { answer(503, "shutting down"); }

  void answer(int status, const std::string& text) {
    if (reply_) std::exchange(reply_, nullptr)(status, text);
  }

 private:
  Reply reply_;
};

void work(Request& request, std::chrono::milliseconds length) {
  try {
    tpe::this_task::sleep_for(length);
    request.answer(200, "done");
  } catch (const tpe::Interrupted&) {
    request.answer(503, "interrupted");
  }
}

void resize(Request& request, tpe::ThreadPoolExecutor& pool, int core, int maximum) {
  try {
    pool.resize(core, maximum);
    request.answer(200, "resized");
  } catch (const std::invalid_argument& error) {
    request.answer(400, error.what());
  }
}

std::string metrics_of(const tpe::ThreadPoolExecutor& pool) {
  std::ostringstream page;
  tpe::write_prometheus(page, pool, "requests");
  return page.str();
}

void dispatch(const std::string& line, Reply reply, tpe::ThreadPoolExecutor& pool) {
  const auto request = std::make_shared<Request>(std::move(reply));
  std::istringstream words(line);
  std::string verb;
  int first = 0;
  int second = 0;
  words >> verb;
  if (verb == "work" || verb == "resize") words >> first;
  if (verb == "resize") words >> second;
  if (!words || !(words >> std::ws).eof()) verb.clear();

  if (verb == "work") {
    const bool accepted = pool.try_execute([request, first] { work(*request, std::chrono::milliseconds(first)); });
    if (!accepted && !pool.is_shutdown()) request->answer(503, "too busy");
  } else if (verb == "resize") {
    resize(*request, pool, first, second);
  } else if (verb == "metrics") {
    request->answer(200, metrics_of(pool));
  } else {
    request->answer(400, "expected: work MILLISECONDS, resize CORE MAXIMUM, or metrics");
  }
}

void read_requests(tpe::ThreadPoolExecutor& pool) {
  int number = 0;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const auto print = [own = ++number](int status, const std::string& text) {
      std::osyncstream(std::cout) << own << ": " << status << ' ' << text << '\n' << std::flush;
    };
    dispatch(line, print, pool);
  }
  pool.await_idle();
  kill(getpid(), SIGTERM);
}

void listen(std::optional<HttpFront>& front, const std::string& argument, tpe::ThreadPoolExecutor& pool) {
  std::istringstream words(argument);
  std::uint16_t port = 0;
  if (argument.starts_with('-') || !(words >> port) || !words.eof())
    throw std::invalid_argument("expected a port, from 0 to 65535");
  front.emplace(port, [&pool](std::string path, Reply reply) {
    std::ranges::replace(path, '/', ' ');
    dispatch(path, std::move(reply), pool);
  });
  std::cout << "listening on http://127.0.0.1:" << front->port() << '\n' << std::flush;
}

}  // namespace

int main(int argc, char** argv) try {
  // Threads inherit this mask, so the signals reach only the sigwait below.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::cin.tie(nullptr);

  tpe::ThreadPoolExecutor pool(tpe::server_pool(4, 4));
  std::optional<HttpFront> front;
  argc > 1 ? listen(front, argv[1], pool) : std::thread(read_requests, std::ref(pool)).detach();

  int signal = 0;
  sigwait(&signals, &signal);
  pool.close(std::chrono::seconds(1));  // what never ran is handed back, dropped here, and so answered
  front.reset();
  std::cerr << metrics_of(pool);
  std::quick_exit(0);  // the reader may still be waiting for input
} catch (const std::exception& error) {
  std::cerr << "request_server: " << error.what() << '\n';
  return 2;
}
