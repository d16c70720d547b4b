// Rounds of everything at once on real threads, with a ledger showing that each task met exactly one fate. The seed
// fixes what each thread tries; the interleaving is the machine's.
#include <CLI/CLI.hpp>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <future>
#include <iostream>
#include <random>

#include "src/scenario/options_for.h"

namespace tpe::testing {
namespace {

using namespace audit;

using namespace std::chrono_literals;

enum class Fate { ran, refused, dropped_by_policy, cancelled, removed, drained, orphaned, lost };
constexpr std::array fate_names{"ran",     "refused", "dropped by policy", "cancelled",
                                "removed", "drained", "orphaned",          "LOST"};

// A task may be destroyed unrun only by a thread that is doing something that allows it.
thread_local Fate excuse = Fate::lost;

template <class Action>
void excused_as(Fate fate, Action action) {
  const Fate outer = std::exchange(excuse, fate);
  try {
    action();
  } catch (const RejectedExecution&) {  // NOLINT(bugprone-empty-catch): the ledger has recorded it
  } catch (const Interrupted&) {        // NOLINT(bugprone-empty-catch)
  } catch (const std::range_error&) {   // NOLINT(bugprone-empty-catch): a task's, under caller-runs
  }
  excuse = outer;
}

void require(bool holds, const char* rule) {
  if (holds) return;
  std::cout << "FAILED: " << rule << '\n' << std::flush;
  std::_Exit(1);
}

struct Ledger {
  std::atomic<std::uint64_t> created = 0;
  std::array<std::atomic<std::uint64_t>, fate_names.size()> fates{};

  [[nodiscard]] std::uint64_t settled() const {
    std::uint64_t sum = 0;
    for (const auto& count : fates) sum += count;
    return sum;
  }
};

// Travels with a task, and enters its fate when it is destroyed.
class Ticket {
 public:
  explicit Ticket(Ledger& ledger) : ledger_(&ledger) { ++ledger.created; }
  Ticket(Ticket&& other) noexcept : ledger_(std::exchange(other.ledger_, nullptr)), has_run_(other.has_run_) {}

  ~Ticket() {
    if (ledger_ == nullptr) return;
    const Fate fate = has_run_ ? Fate::ran : excuse;
    require(fate != Fate::lost, "a task was destroyed unrun, and nobody asked for that");
    ++ledger_->fates.at(static_cast<std::size_t>(fate));
  }

  void punch() { require(ledger_ != nullptr && !std::exchange(has_run_, true), "a task ran twice"); }

 private:
  Ledger* ledger_;
  bool has_run_ = false;
};

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  bool one_in(int times) { return below(times) == 0; }
  std::uint64_t seed() { return random_(); }

 private:
  std::mt19937_64 random_;
};

class Round {
 public:
  Round(std::uint64_t seed, Ledger& ledger) : dice_(seed), ledger_(ledger), pool_(random_options()) {}

  void run() {
    std::vector<std::deque<Future<void>>> futures(static_cast<std::size_t>(2 + dice_.below(6)));
    {
      std::vector<std::jthread> producers;
      producers.reserve(futures.size());
      for (auto& own : futures) producers.emplace_back([this, &own, seed = dice_.seed()] { produce(Dice(seed), own); });
    }
    excused_as(Fate::orphaned, [this] {
      if (!threads_may_fail_) excuse = Fate::lost;
      if (dice_.one_in(2)) return pool_.close();
      const std::vector<Task> unrun = pool_.close(50us);
      excuse = Fate::drained;
    });
    const Stats stats = pool_.stats();
    require(ledger_.settled() == ledger_.created, "a task outlived its pool");
    require(pool_.is_terminated() && terminated_calls_ == 1, "the pool did not terminate exactly once");
    require(stats.completed_task_count == runs_on_workers_ && stats.task_count == runs_on_workers_ &&
                stats.rejected_count == policy_calls_ && stats.queue_size == 0,
            "the pool's figures are not those observed");
    for (const auto& own : futures) {
      require(std::ranges::all_of(own, &Future<void>::is_done), "a future outlived its pool, pending");
    }
  }

 private:
  Options random_options() {
    const int core = dice_.below(4);
    const std::array capacities{0, 1, 3, 100, unlimited, unlimited};
    model::Config config{{core, std::max(core, 1) + dice_.below(4), dice_.one_in(4)},
                         static_cast<model::Order>(dice_.one_in(2) ? 0 : dice_.below(4)),
                         capacities.at(static_cast<std::size_t>(dice_.below(capacities.size())))};
    if (dice_.one_in(5)) config = {config.sizes, model::Order::stealing};
    const RejectionPolicy policy = policy_number(static_cast<std::size_t>(dice_.below(policy_count)));
    Options options = options_for(config, [this, policy](Task task, Rejection& rejection) {
      ++policy_calls_;
      excuse = Fate::dropped_by_policy;
      policy(std::move(task), rejection);
    });
    if (dice_.one_in(2)) options.keep_alive = std::chrono::microseconds(1 + dice_.below(200));
    options.thread_factory = [this, start = default_thread_factory()](std::function<void()> body) {
      return threads_may_fail_ && ++spawns_ % 3 == 0 ? Thread() : start(std::move(body));
    };
    options.before_execute = [this](const Task& /*task*/) { ++runs_on_workers_; };
    options.terminated = [this] { ++terminated_calls_; };
    options.on_error = [](TaskId /*id*/, const std::exception_ptr& /*error*/) {};
    return options;
  }

  auto random_task(Dice& dice) {
    return [this, ticket = Ticket(ledger_), kind = dice.below(100)](const std::stop_token& token) mutable {
      ticket.punch();
      if (kind == 0) throw std::range_error("on purpose");
      if (kind == 1 && !token.stop_requested()) this_task::sleep_for(20us);
      if (kind == 2) std::this_thread::yield();
      if (kind == 3)
        excused_as(Fate::refused, [this] { pool_.try_execute([t = Ticket(ledger_)]() mutable { t.punch(); }); });
    };
  }

  void produce(Dice dice, std::deque<Future<void>>& futures) {
    for (int i = dice.below(1000); i > 0; --i) {
      if (dice.one_in(8)) {
        disturb(dice, futures);
      } else if (dice.one_in(3)) {
        excused_as(Fate::lost, [&] { futures.push_back(pool_.submit(random_task(dice), {dice.below(3)})); });
      } else {
        excused_as(Fate::lost, [&] { pool_.execute(random_task(dice), {dice.below(3)}); });
      }
    }
  }

  void disturb(Dice& dice, std::deque<Future<void>>& futures) {
    const int core = dice.below(4);
    // With orphans, a wait could rightly last until the pool is closed.
    const Duration patience = threads_may_fail_ ? Duration(100us) : forever;
    switch (futures.empty() ? dice.below(4) : dice.below(8)) {
      case 0: return pool_.resize(core, std::max(core, 1) + dice.below(3));
      case 1: return dice.one_in(2) ? pool_.purge_cancelled() : (void)pool_.await_idle(10us);
      case 2: return dice.one_in(150) ? pool_.shutdown() : (void)pool_.prestart_core_thread();
      case 3:
        return dice.one_in(150) ? excused_as(Fate::drained, [this] { pool_.shutdown_now(); }) : (void)pool_.stats();
      case 4: return excused_as(Fate::removed, [&] { pool_.remove(futures.back().id()); });
      case 5: return (void)futures.back().wait_for(patience);  // hangs if a wake-up is lost
      default: return excused_as(Fate::cancelled, [&] { futures.back().cancel(dice.one_in(2)); });
    }
  }

  Dice dice_;
  Ledger& ledger_;
  const bool threads_may_fail_ = dice_.one_in(8);
  std::atomic<std::uint64_t> runs_on_workers_ = 0, policy_calls_ = 0, terminated_calls_ = 0, spawns_ = 0;
  ThreadPoolExecutor pool_;
};

void stress(std::uint64_t seed, double seconds) {
  std::cout << "seed " << seed << '\n';
  Ledger ledger;
  Dice dice(seed);
  std::uint64_t rounds = 0;
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  do {
    std::future<void> round = std::async(std::launch::async, [&] { Round(dice.seed(), ledger).run(); });
    require(round.wait_for(2min) == std::future_status::ready, "a round hung");
    round.get();
    ++rounds;
  } while (std::chrono::steady_clock::now() < end);

  std::cout << rounds << " pools, " << ledger.created << " tasks, each with one fate\n";
  for (std::size_t i = 0; i < fate_names.size(); ++i)
    std::cout << "  " << fate_names.at(i) << ": " << ledger.fates.at(i) << '\n';
}

}  // namespace
}  // namespace tpe::testing

int main(int argc, char** argv) try {
  CLI::App app("Stresses pools on real threads and accounts for every task.");
  std::uint64_t seed = 1;
  double seconds = 3;
  app.add_option("--seed", seed)->capture_default_str();
  app.add_option("--seconds", seconds)->capture_default_str()->check(CLI::NonNegativeNumber);
  CLI11_PARSE(app, argc, argv);
  tpe::testing::stress(seed, seconds);
} catch (const std::exception& error) {
  std::cout << "FAILED: " << error.what() << '\n';
  return 1;
}
