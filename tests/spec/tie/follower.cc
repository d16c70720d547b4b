#include "tests/spec/tie/follower.h"

#include <algorithm>
#include <cstring>
#include <sstream>
#include <utility>

namespace tpe::tie {
namespace {

// In a thread's list, it hides what the thread had to do before the present call.
constexpr Location start_of_call = -2;

std::uint64_t packed(const Sighting& sighting) {
  static_assert(sizeof(Sighting) <= sizeof(std::uint64_t));
  std::uint64_t word = 0;
  std::memcpy(&word, &sighting, sizeof(Sighting));
  return word;
}

}  // namespace

void Follower::begin_run() {
  if (start_ == nullptr) start_ = &node_for({Reading{Variables(system_.variables.size()), {}}});
  node_ = start_;
  is_new_ground_ = false;
  path_.clear();
  fatal_move_ = nullptr;
}

void Follower::see(const Sighting& sighting) {
  if (is_lost()) return;
  const auto known = std::ranges::find(node_->exits, packed(sighting), &Node::Exit::sighting);
  const Node::Exit& exit = known == node_->exits.end() ? add_exit(sighting) : *known;
  if (exit.to == nullptr) {
    fatal_move_ = exit.move;
    return;
  }
  node_ = exit.to;
  path_.push_back(exit.move);
}

// Only the steps of one reading that lasted to the end count as taken.
void Follower::end_run() {
  sightings_ += path_.size();
  if (!is_new_ground_) return;
  walk_back([this](const Step& step, const Sighting& /*sighting*/) {
    was_taken_[static_cast<std::size_t>(&step - system_.steps.data())] = true;
  });
}

void Follower::forget() {
  start_ = node_ = nullptr;
  path_.clear();
  nodes_.clear();
  moves_.clear();
}

Follower::Node& Follower::node_for(Readings readings) {
  auto& [stored, node] = *nodes_.try_emplace(std::move(readings)).first;
  node.readings = &stored;
  return node;
}

const Follower::Node::Exit& Follower::add_exit(const Sighting& sighting) {
  is_new_ground_ = true;
  Move& move = moves_.emplace_back(work_out(sighting));
  const bool is_fatal = move.to.empty() || !move.broken_invariant.empty();
  return node_->exits.emplace_back(
      Node::Exit{packed(sighting), is_fatal ? nullptr : &node_for(std::move(move.to)), &move});
}

// ---- Where a sighting leads ----

Follower::Move Follower::work_out(const Sighting& sighting) const {
  std::map<Reading, Origin> results;
  for (std::size_t i = 0; i < node_->readings->size(); ++i) {
    Reading before = (*node_->readings)[i];
    before.to_do.resize(std::max<std::size_t>(before.to_do.size(), std::max(sighting.thread, sighting.other) + 1));
    for (const Step* step : steps_that_fit(before, sighting)) {
      Reading after = before;
      take(*step, sighting, after);
      results.try_emplace(std::move(after), Origin{i, step});
    }
    if (passes_without_a_step(before, sighting)) results.try_emplace(std::move(before), Origin{i, nullptr});
  }

  Move move{.sighting = sighting};
  for (const auto& [reading, origin] : results) {
    if (!agrees_with_reality(reading, sighting)) continue;
    for (const Formula& part : system_.invariant) {
      if (part.value(reading.variables) == 0) move.broken_invariant = part.name;
    }
    move.to.push_back(reading);
    move.origins.push_back(origin);
  }
  return move;
}

std::vector<const Step*> Follower::steps_that_fit(const Reading& reading, const Sighting& sighting) const {
  std::vector<const Step*> steps;
  for (const Step& step : system_.steps) {
    if (step.access == sighting.access) steps.push_back(&step);
  }
  const auto prefer = [&steps](auto is_specific, auto is_general) {
    const bool has_specific = std::ranges::any_of(steps, is_specific);
    std::erase_if(steps, [&](const Step* step) { return has_specific ? !is_specific(step) : !is_general(step); });
  };

  // A thread goes on from where it is, if it can. Otherwise it begins something new.
  const std::vector<Location>& own = reading.to_do[sighting.thread];
  prefer([&](const Step* step) { return !own.empty() && step->at == own.back(); },
         [](const Step* step) { return step->at == nowhere; });
  std::erase_if(steps, [&](const Step* step) { return !step->is_enabled(reading.variables); });

  // If the other thread is where such a step would move it, then it is moved.
  const auto moves_the_other = [&](const Step* step) {
    return sighting.other != nobody && std::ranges::count(reading.to_do[sighting.other], step->other_from) > 0;
  };
  prefer(moves_the_other, [&](const Step* step) {
    return step->other_from == nowhere && (step->other_to == nowhere || sighting.other != nobody);
  });
  return steps;
}

void Follower::take(const Step& step, const Sighting& sighting, Reading& reading) {
  step.apply(Variables(reading.variables), reading.variables);
  for (std::vector<Location>& list : reading.to_do) std::ranges::replace(list, step.everyone_from, step.everyone_to);

  std::vector<Location>& own = reading.to_do[sighting.thread];
  if (step.at != nowhere) own.pop_back();
  own.insert(own.end(), step.then.rbegin(), step.then.rend());

  if (step.other_from == nowhere && step.other_to == nowhere) return;
  std::vector<Location>& others = reading.to_do[sighting.other];
  auto place = others.begin();
  if (step.other_from != nowhere) place = others.erase(std::ranges::find(others, step.other_from));
  if (step.other_to != nowhere) others.insert(place, step.other_to);
}

bool Follower::passes_without_a_step(Reading& reading, const Sighting& sighting) const {
  std::vector<Location>& own = reading.to_do[sighting.thread];
  switch (sighting.access) {
    case Access::begin_call: own.push_back(start_of_call); return true;
    case Access::end_call:
      if (own.empty() || own.back() != start_of_call) return false;
      own.pop_back();
      return true;
    case Access::be_outside: return own.empty();
    case Access::come_to_rest:
      return std::ranges::none_of(system_.steps,
                                  [&](const Step& step) { return step.is_sure && step.is_enabled(reading.variables); });
    default: return std::ranges::count(system_.ignorable, sighting.access) > 0;
  }
}

bool Follower::agrees_with_reality(const Reading& reading, const Sighting& sighting) const {
  return std::ranges::equal(system_.visible, sighting.real, [&](const Formula& visible, std::int8_t real) {
    return real == unknown || visible.value(reading.variables) == real;
  });
}

// ---- Reports ----

template <class Visit>
void Follower::walk_back(Visit visit) const {
  std::size_t reading = 0;
  for (auto move = path_.rbegin(); move != path_.rend(); ++move) {
    const Origin& origin = (*move)->origins[reading];
    if (origin.step != nullptr) visit(*origin.step, (*move)->sighting);
    reading = origin.reading;
  }
}

std::set<std::string_view> Follower::steps_never_taken() const {
  std::set<std::string_view> names;
  for (const Step& step : system_.steps) names.insert(step.name);
  for (std::size_t i = 0; i < system_.steps.size(); ++i) {
    if (was_taken_[i]) names.erase(system_.steps[i].name);
  }
  return names;
}

std::string Follower::explain() const {
  std::string steps;
  walk_back([&](const Step& step, const Sighting& sighting) {
    steps.insert(0, "  thread " + std::to_string(sighting.thread) + "  " + std::string(step.name) + '\n');
  });
  std::ostringstream text;
  text << steps << "Then " << describe(fatal_move_->sighting) << ".\n";
  if (fatal_move_->broken_invariant.empty()) {
    text << "No run of spec/proof/" << system_.name << ".py does that. Just before, it could be in these states:\n";
  } else {
    text << "That breaks the invariant: " << fatal_move_->broken_invariant << " The states just before:\n";
  }
  for (const Reading& reading : *node_->readings) text << "  " << describe(reading) << '\n';
  return text.str();
}

std::string Follower::describe(const Reading& reading) const {
  std::ostringstream text;
  for (const Formula& visible : system_.visible)
    text << visible.name << ' ' << visible.value(reading.variables) << "; ";
  for (std::size_t thread = 0; thread < reading.to_do.size(); ++thread) {
    for (const Location location : reading.to_do[thread]) {
      if (location != start_of_call) text << "thread " << thread << " at " << system_.variables[location] << "; ";
    }
  }
  return text.str();
}

std::string Follower::describe(const Sighting& sighting) const {
  std::ostringstream text;
  const std::string thread = "thread " + std::to_string(sighting.thread);
  switch (sighting.access) {
    case Access::come_to_rest: text << "the run comes to rest"; break;
    case Access::begin_call: text << thread << " begins a call"; break;
    case Access::end_call: text << thread << " returns from its call"; break;
    case Access::be_outside: text << thread << " has left this part of the code"; break;
    default: text << thread << " makes the access " << name_of(sighting.access);
  }
  if (sighting.other != nobody) text << ", to thread " << int{sighting.other};
  for (std::size_t i = 0; i < system_.visible.size(); ++i) {
    if (sighting.real.at(i) != unknown) text << "; " << system_.visible[i].name << " is " << int{sighting.real.at(i)};
  }
  return text.str();
}

}  // namespace tpe::tie
