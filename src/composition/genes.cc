#include "src/composition/genes.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <utility>

namespace tpe::composition {
namespace {

using namespace model::composition;

// The first of a list is what a gene shrinks to, and an entry that is repeated is likelier.
template <class List>
auto pick(const List& list, unsigned number) {
  return list[number % list.size()];
}

// True for one value in `odds`, and not for 0.
bool one_in(unsigned odds, unsigned number) { return number % odds == odds - 1; }

class Builder {
 public:
  explicit Builder(const Gene& gene)
      : is_serial_(one_in(6, gene[4])), may_destroy_pool_(gene[4] % 6 == 4), is_structured_(one_in(2, gene[0] / 10U)) {
    using enum Preset;
    constexpr std::array presets{single_thread, fixed_pool,   cached_pool,  bounded_pool, tight_server,
                                 small_server,  large_server, large_server, small_server, stealing_pool};
    program_.setup = {.preset = pick(presets, gene[0]),
                      .policy = static_cast<Policy>(gene[1] % policy_names.size()),
                      .decorates = one_in(2, gene[2]),
                      .has_server_flags = one_in(2, gene[2] / 2U),
                      .expires = one_in(8, gene[2] / 4U),
                      .has_slow_hook = one_in(8, gene[3]),
                      .lacks_threads = one_in(8, gene[3] / 8U)};
    if (!is_structured_) return;
    // A wait for room has no time-out.
    program_.setup.scope_limit = program_.setup.lacks_threads ? 0 : pick(std::array{0, 1, 2, 0}, gene[1] / 5U);
    program_.setup.scope_keeps_going = one_in(3, gene[1] / 20U);
  }

  void add(const Gene& gene) {
    using enum Verb;
    constexpr std::array verbs{make,      make,      make,       make,       make,         make,   make,
                               make,      make,      make,       make,       rest,         rest,   pause,
                               pause,     get,       get_or_run, get_or_run, drop,         cancel, interrupt,
                               interrupt, interrupt, set_value,  set_value,  set_exception};
    constexpr std::array ends{shutdown, shutdown_now, drain, destroy_scheduler, destroy_pool, destroy_pool};
    constexpr std::array of_scope{join, join_async, close_scope, cancel_scope, join, close_scope, destroy_scope};
    Verb verb = one_in(16, gene[0]) ? pick(ends, gene[1]) : pick(verbs, gene[0]);
    if (is_structured_ && verb != make && one_in(5, gene[3])) verb = pick(of_scope, gene[4]);
    if (is_serial_) return add_serial_work(gene);
    if (verb == make) return add_work(gene);
    const bool is_meant_for_running_work =
        verb == interrupt || verb == cancel || verb == shutdown_now || verb == cancel_scope;
    if (is_meant_for_running_work && !one_in(3, gene[2] + 2U)) add_step(one_in(3, gene[2]) ? pause : rest, 0);
    add_step(verb, gene[1]);
  }

  Program finish() && { return std::move(program_); }

 private:
  [[nodiscard]] bool has(Verb verb) const { return std::ranges::count(program_.steps, verb, &Step::verb) > 0; }

  // Only the main thread may use a pool or a scheduler that it is going to destroy.
  [[nodiscard]] bool is_possible(const Work& work) const {
    using enum Maker;
    const bool needs_timers = work.maker == timer || work.maker == series || work.maker == coroutine_lambda ||
                              work.maker == within || (work.maker == coroutine && work.inputs.empty());
    if (needs_timers && has(Verb::destroy_scheduler)) return false;
    if (work.is_in_scope() && has(Verb::destroy_scope)) return false;
    const bool is_plain_piece = (work.maker == scoped || work.is_in_strand()) && !work.hops_first;
    if (has(Verb::destroy_pool)) return !work.has_body() || work.maker == on_done || is_plain_piece;
    return !(may_destroy_pool_ && work.maker == loop);
  }

  void add_work(const Gene& gene) {
    using enum Maker;
    using enum Body;
    constexpr std::array makers{submit,           then,     coroutine, promise, timer,     on_done,
                                when_all,         when_any, submit,    then,    coroutine, promise,
                                coroutine_lambda, series,   handler,   loop,    on_done,   coroutine};
    constexpr std::array structured{scoped,         adopt,  collect, within,        share, strand_submit,
                                    strand_execute, scoped, scoped,  strand_submit, within};
    constexpr std::array bodies{returns,
                                throws,
                                sleeps,
                                sleeps_and_settles,
                                returns,
                                throws,
                                sleeps,
                                sleeps,
                                sleeps_and_settles,
                                waits_for_subtask,
                                runs_subtask,
                                runs_parallel_for,
                                invokes_any};
    Work work{
        .maker = pick(makers, gene[1]), .body = pick(bodies, gene[2]), .has_slow_capture = one_in(8, gene[4] / 4U)};
    if (is_structured_ && !one_in(3, gene[0] / 26U)) work.maker = pick(structured, gene[1]);
    if (work.maker == scoped && one_in(2, gene[3])) work.body = one_in(4, gene[3]) ? submits_to_scope : throws;
    const std::size_t inputs = std::min(inputs_wanted(work.maker, gene[3]), consumable_.size());
    if (inputs == 0 && inputs_wanted(work.maker, gene[3]) > 0 && work.maker != coroutine) work.maker = submit;
    if (may_destroy_pool_ && work.body > sleeps_and_settles) work.body = returns;
    if (!work.has_body()) work = {.maker = work.maker};
    if (work.body == sleeps_and_settles && !promises_.empty()) work.promise = pick(promises_, gene[3]);
    if (work.maker == coroutine || work.maker == coroutine_lambda || work.maker == series || work.maker == scoped ||
        work.maker == strand_submit) {
      work.hops_first = one_in(2, gene[4]);
      work.hops_last = one_in(2, gene[4] / 2U);
    }
    std::vector<int> left = consumable_;
    for (std::size_t i = 0; i < inputs; ++i) {
      work.inputs.push_back(left[left.size() - 1 - (gene[3] / 4U % left.size())]);
      std::erase(left, work.inputs.back());
    }
    if (is_possible(work)) keep(std::move(work));
  }

  static std::size_t inputs_wanted(Maker maker, unsigned number) {
    using enum Maker;
    if (maker == when_all || maker == when_any || maker == collect) return one_in(4, number) ? 3 : 2;
    if (maker == coroutine) return one_in(4, number) ? 0 : 1;
    return maker == then || maker == on_done || maker == loop || Work{maker}.passes_input_on() ? 1 : 0;
  }

  // Chains that are each waited for before the next, which a server must never refuse.
  void add_serial_work(const Gene& gene) {
    using enum Maker;
    const bool is_link = !roots_.empty() && one_in(3, gene[0]);
    if (!is_link && !roots_.empty()) add_step(Verb::get, 0);
    Work work{.maker = is_link ? pick(std::array{then, coroutine}, gene[1])
                               : pick(std::array{submit, coroutine, timer, coroutine}, gene[1]),
              .body = pick(std::array{Body::returns, Body::throws, Body::sleeps}, gene[2]),
              .inputs = roots_,
              .has_slow_capture = one_in(8, gene[4] / 4U)};
    if (is_structured_ && !is_link && one_in(2, gene[3])) work.maker = pick(std::array{scoped, strand_submit}, gene[1]);
    work.hops_first = work.maker == coroutine && !is_link && one_in(2, gene[4]);
    work.hops_last = work.maker == coroutine && one_in(2, gene[4] / 2U);
    keep(std::move(work));
  }

  void keep(Work work) {
    const int number = static_cast<int>(program_.works.size());
    for (const int input : work.inputs) let_go_of(input);
    roots_.push_back(number);
    if (work.maker != Maker::series) consumable_.push_back(number);
    if (work.maker == Maker::promise) promises_.push_back(number);
    program_.works.push_back(std::move(work));
    program_.steps.push_back({Verb::make, number});
  }

  void let_go_of(int work) {
    std::erase(roots_, work);
    std::erase(consumable_, work);
  }

  // get_or_run has no time-out, and cannot reach all that a pool with no thread leaves undone.
  void add_step(Verb verb, unsigned number) {
    using enum Verb;
    if (verb == get_or_run && program_.setup.lacks_threads) verb = get;
    if (verb == join && program_.setup.lacks_threads) verb = join_async;
    if (verb >= join && has(destroy_scope)) return;
    if (verb == destroy_pool && !may_destroy_pool_) return;
    const bool needs_pool = verb == shutdown || verb == shutdown_now || verb == drain;
    if (needs_pool && has(destroy_pool)) return;
    const bool consumes = verb == get || verb == get_or_run || verb == drop;
    const bool cancels = verb == cancel || verb == interrupt;
    if (!consumes && !cancels && verb != set_value && verb != set_exception) return program_.steps.push_back({verb});
    const std::vector<int>& targets = consumes ? consumable_ : cancels ? roots_ : promises_;
    if (targets.empty()) return;
    program_.steps.push_back({verb, pick(targets, number)});
    if (consumes) let_go_of(program_.steps.back().work);
  }

  const bool is_serial_;
  const bool may_destroy_pool_;
  const bool is_structured_;
  Program program_;
  std::vector<int> roots_;       // whose futures the main thread still has
  std::vector<int> consumable_;  // those of them that end by themselves
  std::vector<int> promises_;
};

std::string label(int work) { return "#" + std::to_string(work); }

std::string word_if(bool holds, const char* word) { return holds ? std::string(", ") + word : ""; }

std::string describe_work(const Work& work) {
  std::string text(name_of(work.maker));
  for (const int input : work.inputs) text += " " + label(input);
  if (!work.has_body()) return text;
  text += ": " + std::string(name_of(work.body)) + (work.promise == nothing ? "" : " " + label(work.promise));
  return text + word_if(work.hops_first, "hops first") + word_if(work.hops_last, "hops last") +
         word_if(work.has_slow_capture, "slow capture");
}

constexpr std::string_view hex_digits = "0123456789abcdef";

}  // namespace

Program program_from(const Genes& genes) {
  if (genes.empty()) return {};
  Builder builder(genes.front());
  std::for_each(genes.begin() + 1, genes.end(), [&](const Gene& gene) { builder.add(gene); });
  return std::move(builder).finish();
}

std::string to_text(const Genes& genes) {
  std::string text;
  for (const Gene& gene : genes) {
    if (!text.empty()) text += '.';
    for (const unsigned number : gene) text += {hex_digits[number / 16], hex_digits[number % 16]};
  }
  return text;
}

Genes genes_from(std::string_view text) {
  constexpr std::size_t width = (2 * Gene().size()) + 1;
  Genes genes((text.size() + 1) / width);
  for (std::size_t i = 0; i < genes.size(); ++i) {
    const char* digits = text.data() + (i * width);
    for (std::uint8_t& number : genes[i]) digits = std::from_chars(digits, digits + 2, number, 16).ptr;
  }
  if (genes.empty() || to_text(genes) != text)
    throw std::invalid_argument("that is no program, as a failure prints it");
  return genes;
}

std::string describe(const Program& program) {
  const Setup& setup = program.setup;
  std::string text = "  pool: " + std::string(name_of(setup.preset)) + ", " + std::string(name_of(setup.policy)) +
                     word_if(setup.decorates, "decorates") + word_if(setup.has_server_flags, "server flags") +
                     word_if(setup.expires, "expires") + word_if(setup.has_slow_hook, "slow after_execute") +
                     word_if(setup.lacks_threads, "a thread may fail to start") + '\n';
  if (setup.scope_limit > 0 || setup.scope_keeps_going) {
    text += "  scope: " + (setup.scope_limit > 0 ? "limit " + std::to_string(setup.scope_limit) : "no limit") +
            word_if(setup.scope_keeps_going, "keeps going") + '\n';
  }
  for (const auto& [verb, work] : program.steps) {
    text += verb == Verb::make ? "  " + label(work) + " = " + describe_work(program[work])
                               : "  " + std::string(name_of(verb)) + (work == nothing ? "" : " " + label(work));
    text += '\n';
  }
  return text;
}

}  // namespace tpe::composition
