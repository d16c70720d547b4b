#pragma once

#include <cstdint>
#include <list>
#include <memory>

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/task/run.h"
#include "tpe/task.h"
#include "tpe/thread.h"

namespace tpe::detail {

class Pool;

// Tells idle workers from busy ones. It is not a mutex because it must not be reentrant: a task that calls shutdown
// must find its own worker busy. The same word counts completed tasks, so that no observer sees a task counted and
// its worker still busy.
class WorkerLock {
 public:
  enum class Holder : std::uint8_t { starting_thread, nobody, task, interrupter };

  bool try_lock(Holder holder) {
    std::uint64_t word = word_.load();
    return holder_in(word) == Holder::nobody && word_.compare_exchange_strong(word, with(word, holder));
  }

  void unlock() { word_.store(with(word_.load(), Holder::nobody)); }
  void count_task_and_unlock() { word_.store(with(word_.load() + one_task, Holder::nobody)); }

  [[nodiscard]] bool is_held_by_task() const { return holder_in(word_.load()) == Holder::task; }
  [[nodiscard]] std::uint64_t completed_tasks() const { return word_.load() / one_task; }

 private:
  static constexpr std::uint64_t one_task = 4;  // the holder is in the two bits below

  static Holder holder_in(std::uint64_t word) { return static_cast<Holder>(word % one_task); }
  static std::uint64_t with(std::uint64_t word, Holder holder) {
    return word - (word % one_task) + static_cast<std::uint64_t>(holder);
  }

  Atomic<std::uint64_t> word_{0};
};

struct Worker;
using WorkerList = std::list<std::shared_ptr<Worker>>;

struct alignas(platform::cache_line) Worker {
  enum class Gate { closed, open, turned_away };

  explicit Worker(WorkerId worker_id) : id(worker_id) {}

  // The new thread waits here until the pool has decided whether to keep it.
  bool pass_gate() {
    Deadline never(forever);
    Gate decision = Gate::closed;
    while ((decision = gate.load()) == Gate::closed) run.parker().park(never);
    return decision == Gate::open;
  }

  void decide_gate(Gate decision) {
    gate.store(decision);
    run.parker().unpark();
  }

  // Runs no user code. For a running task, the caller also owes a request_stop once it holds no lock.
  void interrupt() {
    run.raise_flag();
    report({.effect = Effect::interrupt, .worker = id});
    run.parker().unpark();
  }

  const WorkerId id;
  WorkerLock lock;
  Run run{nullptr};
  Atomic<Gate> gate{Gate::closed};

  // Set at registration, before the gate opens; the worker's own from then on.
  std::shared_ptr<Pool> pool;
  Task first_task;
  Thread thread;
  WorkerList::iterator entry;
};

}  // namespace tpe::detail
