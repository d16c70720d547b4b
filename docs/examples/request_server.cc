// A request server in miniature. Every request gets exactly one answer:
//
//   work MILLISECONDS                  holds a thread for that long
//   page SESSION MILLISECONDS KEY...   a page of pages.h, or 504 after that long, or 502 if the backend fails
//   resize CORE MAXIMUM                changes the pool while it runs
//   metrics                            the pool's figures, for Prometheus
//
// The first two get 503 if eight are under way already, or if the server stops first.
//
// With no argument, each line of standard input is a request, and at the end of the input it finishes its work. Given a
// port, it serves HTTP on the loopback address, where the requests are paths such as /work/20. On Ctrl-C it allows one
// second for its work, and then prints the metrics to standard error.
#include <unistd.h>

#include <algorithm>
#include <atomic>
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
#include <vector>

#include "docs/examples/http_front.h"
#include "docs/examples/pages.h"
#include "tpe/coroutine.h"
#include "tpe/tpe.h"

namespace {

using std::chrono::milliseconds;

// The scope bounds the requests, so the queue needs no bound, and a request that is let in never lacks room for a task.
struct Server {
  tpe::ThreadPoolExecutor pool{tpe::server_pool(4, tpe::unlimited)};
  tpe::Scheduler timers{pool};
  std::optional<Pages> pages{std::in_place, pool, timers};
  tpe::ThreadPoolExecutor door{tpe::single_thread()};  // so that requests begin in the order they came
  tpe::TaskScope requests{door, 8, tpe::OnFailure::keep_going};
  std::atomic<bool> is_stopping = false;
};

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

void work(Request& request, milliseconds length) {
  try {
    tpe::this_task::sleep_for(length);
    request.answer(200, "done");
  } catch (const tpe::Interrupted&) {
    request.answer(503, "interrupted");
  }
}

tpe::Future<void> page(Request& request, Server& server, int session, milliseconds limit, std::vector<int> keys) {
  try {
    request.answer(200, co_await server.timers.within(limit, server.pages->make(session, std::move(keys))));
  } catch (const tpe::TimedOut&) {
    request.answer(504, "too slow");
  } catch (const BackendError& error) {
    request.answer(502, error.what());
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

// Sessions and keys are remembered, so there is a bound on both.
bool is_page(const std::vector<int>& numbers) {
  const auto is_small = [](int number) { return number >= 0 && number < 100'000; };
  return numbers.size() >= 3 && numbers.size() <= 18 && std::ranges::all_of(numbers, is_small);
}

void dispatch(const std::string& line, Reply reply, Server& server) {
  const auto request = std::make_shared<Request>(std::move(reply));
  const auto admit = [&](auto serve) {
    if (!server.requests.try_submit(serve) && !server.is_stopping) request->answer(503, "too busy");
  };
  std::istringstream words(line);
  std::string verb;
  std::vector<int> numbers;
  words >> verb;
  while (words && !(words >> std::ws).eof()) {
    if (!(words >> numbers.emplace_back())) verb.clear();
  }

  if (verb == "work" && numbers.size() == 1) {
    admit([&server, request, length = milliseconds(numbers[0])] {
      return server.pool.submit([request, length] { work(*request, length); });
    });
  } else if (verb == "page" && is_page(numbers)) {
    admit([&server, request, numbers] {
      return page(*request, server, numbers[0], milliseconds(numbers[1]), {numbers.begin() + 2, numbers.end()});
    });
  } else if (verb == "resize" && numbers.size() == 2) {
    resize(*request, server.pool, numbers[0], numbers[1]);
  } else if (verb == "metrics" && numbers.empty()) {
    request->answer(200, metrics_of(server.pool));
  } else {
    request->answer(400,
                    "expected: work MILLISECONDS, page SESSION MILLISECONDS KEY..., resize CORE MAXIMUM, or metrics");
  }
}

void read_requests(Server& server) {
  int number = 0;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const auto print = [own = ++number](int status, const std::string& text) {
      std::osyncstream(std::cout) << own << ": " << status << ' ' << text << '\n' << std::flush;
    };
    dispatch(line, print, server);
  }
  server.requests.join_async().wait();  // `join` would run requests here, out of their order
  kill(getpid(), SIGTERM);
}

void listen(std::optional<HttpFront>& front, const std::string& argument, Server& server) {
  std::istringstream words(argument);
  std::uint16_t port = 0;
  if (argument.starts_with('-') || !(words >> port) || !words.eof())
    throw std::invalid_argument("expected a port, from 0 to 65535");
  front.emplace(port, [&server](std::string path, Reply reply) {
    std::ranges::replace(path, '/', ' ');
    dispatch(path, std::move(reply), server);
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

  Server server;
  std::optional<HttpFront> front;
  argc > 1 ? listen(front, argv[1], server) : std::thread(read_requests, std::ref(server)).detach();

  int signal = 0;
  sigwait(&signals, &signal);
  server.is_stopping = true;
  server.requests.close(std::chrono::seconds(1));  // what it cancels is dropped, and so answered
  server.pages.reset();
  server.pool.close();
  front.reset();
  std::cerr << metrics_of(server.pool);
  std::quick_exit(0);  // the reader may still be waiting for input
} catch (const std::exception& error) {
  std::cerr << "request_server: " << error.what() << '\n';
  return 2;
}
