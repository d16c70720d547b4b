// What the model knows of a pool. It has no threads, clock or program counters, and the count is derived.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <limits>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "model/event.h"

namespace tpe::model {

inline constexpr int unlimited = std::numeric_limits<int>::max();

enum class Order { fifo, lifo, priority, any, stealing };

// On a stealing queue, how many of its own tasks a worker may take while the oldest from outside waits.
inline constexpr int most_overtakes = 16;

struct Config {
  Sizes sizes{};
  Order order = Order::fifo;
  int capacity = unlimited;  // 0 is a synchronous queue
  bool threads_first = false;
};

struct Range {
  int least = std::numeric_limits<int>::max();
  int most = 0;
};

// What has held at some moment since a call, or a worker's search for a task, began. An executor reads the queue and
// the sizes without holding ctl still, so guards on those ask what it may have seen, not what is so.
struct Seen {
  Range count, core, maximum, kept_when_idle;
  bool running = false;
  bool queue_full = false;
  bool queued_in_shutdown = false;
  bool empty_in_shutdown = false;
  bool empty_as_last_worker = false;
  bool idle = false;
  Range capacity;  // these three only under threads_first
  int most_unfinished = 0;
  int most_demand = 0;
};

// All but `retired` are in the count. All but `reserved` are registered.
enum class Phase { reserved, idle, holding, running, failed, retired };

struct Worker {
  Phase phase = Phase::reserved;
  Id task = no_task;
  bool interrupted = false;
  bool timed_out = false;
  Seen seen{};
  Id thread = 0;  // 0 unless it is running a task of a stealing queue
};

struct Call {
  enum class Custody { caller, worker_to_be, pool, rejected };

  Id thread = 0;
  Operation operation = Operation::execute;
  Id task = no_task;
  int priority = 0;
  Custody custody = Custody::caller;  // who has the task
  bool queued_late = false;           // after the pool had shut down
  bool spawn_failed = false;
  bool is_given_back = false;  // its task was accepted before, for a worker whose thread never came
  bool is_from_own_task = false;
  bool found_tasks_queued = false;  // of a shutdown_now
  Seen seen{};
  std::optional<Id> reserved{};  // the worker that its thread is starting
  int most_other_workers = 0;    // the highest count but for that one, since the call began or queued its task
};

using Rank = std::pair<std::int64_t, std::int64_t>;  // the least runs next

// On a stealing queue, a rank is a lane and then an age. A lane is the worker whose task submitted it, or this.
inline constexpr std::int64_t outside = -1;

struct State {
  Config config;
  RunState run_state = RunState::running;
  std::map<Id, Worker> workers{};
  std::vector<Call> calls{};  // each thread's innermost is its last
  std::map<Rank, Id> queue{};
  std::map<Id, Rank> rank_of{};
  std::int64_t enqueued = 0;
  bool emptied_in_shutdown = false;
  bool stop_has_returned = false;  // a call of shutdown_now has
  bool out_of_threads = false;     // a spawn has failed, and none has succeeded since
  bool is_draining = false;        // SHUTDOWN was entered by drain
  std::set<Id> unfinished{};       // under threads_first: admitted, and not yet discharged
  int retained = 0;                // discharged, and still in the demand for workers
  std::map<Id, int> overtakes{};   // by each worker, of the oldest task from outside

  void enqueue(Id task, std::int64_t priority, Id thread = 0) {
    const std::int64_t age = ++enqueued;
    Rank rank{config.order == Order::priority ? -priority : 0, config.order == Order::lifo ? -age : age};
    if (config.order == Order::stealing) rank.first = lane_of(thread);
    queue[rank] = task;
    rank_of[task] = rank;
  }

  [[nodiscard]] std::int64_t lane_of(Id thread) const {
    for (const auto& [id, worker] : workers) {
      if (worker.thread != 0 && worker.thread == thread) return static_cast<std::int64_t>(id);
    }
    return outside;
  }

  // Both are no_task if it is empty.
  struct Ends {
    Id oldest = no_task;
    Id newest = no_task;
  };
  [[nodiscard]] Ends ends_of(std::int64_t lane) const {
    const auto first = queue.lower_bound({lane, 0});
    const auto last = queue.upper_bound({lane, enqueued});
    return first == last ? Ends() : Ends{first->second, std::prev(last)->second};
  }

  [[nodiscard]] bool is_open_to(const Call& call) const {
    return run_state == RunState::running || (run_state == RunState::shutdown && is_draining && call.is_from_own_task);
  }

  // Under threads_first, a built-in queue takes whatever is admitted. A custom one still decides for itself.
  [[nodiscard]] bool limits_admissions() const { return config.threads_first && config.order != Order::any; }

  [[nodiscard]] int workers_in(Phase phase) const {
    return static_cast<int>(std::ranges::count_if(workers, [=](const auto& w) { return w.second.phase == phase; }));
  }
  [[nodiscard]] int count() const { return static_cast<int>(workers.size()) - workers_in(Phase::retired); }
  [[nodiscard]] int pool_size() const { return static_cast<int>(workers.size()) - workers_in(Phase::reserved); }
  [[nodiscard]] bool queue_is_full() const { return std::cmp_greater_equal(queue.size(), config.capacity); }

  [[nodiscard]] bool is_idle() const {
    return queue.empty() && workers_in(Phase::holding) + workers_in(Phase::running) == 0;
  }

  [[nodiscard]] bool all_running_are_interrupted() const {
    return std::ranges::all_of(workers,
                               [](const auto& w) { return w.second.phase != Phase::running || w.second.interrupted; });
  }
};

}  // namespace tpe::model
