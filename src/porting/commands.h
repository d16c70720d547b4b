#pragma once

#include <iterator>

#include "model/settled.h"
#include "src/scenario/configs.h"

namespace tpe::audit {

// A command that `pool` allows. Only inside a generator.
inline model::Command pick_command(const model::Settled& pool) {
  using Choice = model::Command::Verb;
  static const rc::Gen<Choice> verbs = rc::gen::weightedElement<Choice>({{40, Choice::execute},
                                                                         {18, Choice::finish},
                                                                         {6, Choice::throw_},
                                                                         {6, Choice::expire},
                                                                         {8, Choice::resize},
                                                                         {3, Choice::set_core},
                                                                         {3, Choice::core_timeout},
                                                                         {5, Choice::remove},
                                                                         {4, Choice::prestart},
                                                                         {3, Choice::shutdown},
                                                                         {2, Choice::shutdown_now}});
  const std::set<model::Id>& running = pool.figures.running;
  // Every execute adds to one of these, so this number is new unless a task has left the queue unrun.
  model::Id fresh = static_cast<model::Id>(pool.figures.tasks + pool.figures.rejected) + 1;
  while (!is_allowed(pool, {Choice::execute, fresh})) ++fresh;

  model::Command command{*verbs, fresh};
  if (command.verb == Choice::finish || command.verb == Choice::throw_) {
    if (running.empty()) return {Choice::execute, fresh};
    command.task = *std::next(running.begin(), pick(1, static_cast<int>(running.size())) - 1);
  }
  if (command.verb == Choice::remove)
    command.task = static_cast<model::Id>(std::max(1, static_cast<int>(fresh) - pick(0, 3)));
  if (command.verb == Choice::execute && pool.state.config.order == model::Order::priority)
    command.priority = pick(0, 2);
  if (command.verb == Choice::core_timeout) command.allow = one_in(2);
  if (command.verb == Choice::resize || command.verb == Choice::set_core) {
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
