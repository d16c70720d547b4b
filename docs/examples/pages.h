// What the request server serves: pages, whose parts come from a backend that is slow and sometimes fails.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "tpe/tpe.h"

struct BackendError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Pages {
 public:
  Pages(tpe::ThreadPoolExecutor& pool, tpe::Scheduler& timers) : pool_(pool), timers_(timers) {}

  // The pages of one session are made in the order of these calls, each after the one before is done.
  tpe::Future<std::string> make(int session, std::vector<int> keys);

 private:
  struct Session {
    explicit Session(tpe::ThreadPoolExecutor& pool) : strand(pool) {}
    tpe::Strand strand;
    int visits = 0;  // only the strand touches it
  };

  tpe::Future<std::string> render(Session& session, std::vector<int> keys);
  tpe::Future<std::string> join_load(int key);
  tpe::Future<std::string> load_with_retries(int key);
  tpe::Future<std::string> ask_backend(int key, int attempt);

  tpe::ThreadPoolExecutor& pool_;
  tpe::Scheduler& timers_;
  std::atomic<int> backend_calls_ = 0;
  std::mutex mutex_;  // for the maps
  std::map<int, Session> sessions_;
  std::map<int, tpe::SharedFuture<std::string>> latest_loads_;
  tpe::TaskScope loads_{pool_, tpe::unlimited, tpe::OnFailure::keep_going};  // last, so that it is the first to go
};
