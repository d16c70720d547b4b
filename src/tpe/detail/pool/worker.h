#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <map>
#include <memory>

#include "tpe/detail/platform/event.h"
#include "tpe/detail/platform/platform.h"
#include "tpe/detail/pool/gate.h"
#include "tpe/detail/task/run.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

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
  void reset() { word_.store(0); }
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
using WorkerMap = std::map<WorkerId, Worker*>;

struct ThreadHandle {
  platform::Thread thread;
  bool is_slow_to_end = false;  // a start has waited for it in vain
};

// JDK: Worker.
struct alignas(platform::cache_line) Worker : std::enable_shared_from_this<Worker> {
  // Its entry is made here, so that neither registering nor leaving needs memory.
  explicit Worker(WorkerId worker_id) : id(worker_id), entry(WorkerMap{{id, this}}.extract(id)) {
    run.stop_thread_with(stop);
  }

  [[nodiscard]] bool is_registered() const { return entry.empty(); }

  // Runs no user code. For a running task, the caller also owes a request_stop once it holds no lock.
  void interrupt() {
    run.raise_flag();
    report(event::Interrupt{id});
    run.parker().unpark();
  }

  WorkerId id;
  WorkerLock lock;
  Atomic<std::uint64_t> removed_tasks{0};  // by its tasks, from the queue
  Run run{nullptr};
  Run stop{nullptr};                      // shutdown_now's interrupt alone, for the sequels of its tasks
  Pool* running_task_of = nullptr;        // null between tasks
  std::chrono::nanoseconds started_at{};  // of its task, if the pool keeps times

  // The starter's until the gate opens, and the worker's own from then on.
  std::shared_ptr<Pool> pool;
  Task first_task;
  WorkerMap::node_type entry;      // in the WorkerSet while it is registered
  std::list<ThreadHandle> thread;  // one, as a node that can be handed in
  std::shared_ptr<Gate> gate;
};

}  // namespace TPE_NAMESPACE::detail
