#include "docs/examples/pages.h"

#include <chrono>
#include <utility>

#include "tpe/coroutine.h"

using std::chrono::milliseconds;

tpe::Future<std::string> Pages::make(int session, std::vector<int> keys) {
  std::unique_lock lock(mutex_);
  Session& own = sessions_.try_emplace(session, pool_).first->second;
  lock.unlock();
  return own.strand.submit([this, &own, keys = std::move(keys)] { return render(own, keys); });
}

// The first part that fails ends the wait for the others.
tpe::Future<std::string> Pages::render(Session& session, std::vector<int> keys) {
  std::vector<tpe::Future<std::string>> loads;
  loads.reserve(keys.size());
  for (const int key : keys) loads.push_back(join_load(key));
  const std::vector<std::string> parts = co_await tpe::collect(std::move(loads));
  std::string page = "visit " + std::to_string(++session.visits);
  for (const std::string& part : parts) page += ", " + part;
  co_return page;
}

// Pages that want the same key at once share one load, which goes on if one of them gives up.
tpe::Future<std::string> Pages::join_load(int key) {
  const std::lock_guard lock(mutex_);
  tpe::SharedFuture<std::string>& load = latest_loads_[key];
  if (!load.valid() || load.is_done()) load = loads_.submit([this, key] { return load_with_retries(key); }).share();
  return load.future();
}

tpe::Future<std::string> Pages::load_with_retries(int key) {
  for (int attempt = 1;; ++attempt) {
    try {
      co_return co_await ask_backend(key, attempt);
    } catch (const BackendError&) {
      if (attempt == 3) throw;
    }
    co_await timers_.after(milliseconds(5 << attempt));
  }
}

// A stand-in. It takes as many milliseconds as the key says. An odd key fails at the first attempt, and 13 at all.
tpe::Future<std::string> Pages::ask_backend(int key, int attempt) {
  return timers_.after(milliseconds(key), [key, attempt, call = ++backend_calls_] {
    if (key == 13 || (key % 2 == 1 && attempt == 1)) throw BackendError("the backend has failed");
    return std::to_string(key) + " from call " + std::to_string(call);
  });
}
