#pragma once

#include <iterator>

#include "model/settled.h"
#include "src/scenario/configs.h"

namespace tpe::audit {

// A command that `pool` allows. Only inside a generator.
inline model::Command pick_command(const model::Settled& pool) {
  using Verb = model::Command::Verb;
  static const rc::Gen<Verb> verbs = rc::gen::weightedElement<Verb>({{40, Verb::execute},
                                                                     {18, Verb::finish},
                                                                     {6, Verb::throw_},
                                                                     {6, Verb::expire},
                                                                     {8, Verb::resize},
                                                                     {3, Verb::set_core},
                                                                     {3, Verb::core_timeout},
                                                                     {5, Verb::remove},
                                                                     {4, Verb::prestart},
                                                                     {3, Verb::shutdown},
                                                                     {2, Verb::shutdown_now}});
  const std::set<model::Id>& running = pool.figures.running;
  // Every execute adds to one of these, so this number is new unless a task has left the queue unrun.
  model::Id fresh = static_cast<model::Id>(pool.figures.tasks + pool.figures.rejected) + 1;
  while (!is_allowed(pool, {Verb::execute, fresh})) ++fresh;

  model::Command command{*verbs, fresh};
  if (command.verb == Verb::finish || command.verb == Verb::throw_) {
    if (running.empty()) return {Verb::execute, fresh};
    command.task = *std::next(running.begin(), pick(1, static_cast<int>(running.size())) - 1);
  }
  if (command.verb == Verb::remove)
    command.task = static_cast<model::Id>(std::max(1, static_cast<int>(fresh) - pick(0, 3)));
  if (command.verb == Verb::execute && pool.state.config.order == model::Order::priority) command.priority = pick(0, 2);
  if (command.verb == Verb::core_timeout) command.allow = one_in(2);
  if (command.verb == Verb::resize || command.verb == Verb::set_core) {
    command.core = pick(0, 3);
    command.maximum = one_in(8) ? pick(0, 2) : std::max(command.core, 1) + pick(0, 2);
  }
  return command;
}

// A new pool. The settled mode needs an order that it can predict.
inline model::Settled pick_settled_pool() {
  model::Config config = pick_config();
  if (config.order == model::Order::any) config.order = model::Order::priority;
  return {{config}, static_cast<model::Policy>(pick(0, 3))};
}

}  // namespace tpe::audit
