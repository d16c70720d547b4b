#include "src/check/loop_watch.h"

#include <algorithm>

namespace tpe::checking {
namespace {

// A thread that yields in a loop has asked for a shorter turn.
constexpr int steps_for_yield_in_turn = 100;
constexpr int steps_for_yield_in_spin = 15;

}  // namespace

LoopWatch::Pace LoopWatch::pace_of(Kind kind, Site site, Address object) {
  const int rounds = kind == Kind::change ? 0 : rounds_at(site, object);
  if (rounds >= (takes_lock_ ? open_rounds_with_lock : open_rounds)) {
    spin_ += kind == Kind::yield ? steps_for_yield_in_spin : 1;
    if (!is_over(spin_, steps_in_spin)) return Pace::repeating;
    spin_ = 0;
    ++turns_;
    return Pace::end_of_spin;
  }
  const bool yields_again = kind == Kind::yield && std::exchange(latest_yield_, site) == site && rounds == 0;
  turn_ += yields_again ? steps_for_yield_in_turn : 1;
  if (!is_over(turn_, steps_in_turn)) return Pace::usual;
  turn_ = 0;
  ++turns_;
  return Pace::end_of_turn;
}

// A loop that always gave way while it held a lock would starve the others after all. So a turn runs on a little to
// leave a mutex, and turns differ in length, for the sake of locks that are built of atomics.
bool LoopWatch::is_over(int steps, int limit) const {
  const auto scatter = static_cast<int>((turns_ * turns_ * 0x9e3779b9U) >> 27);
  return steps >= limit + scatter + (locks_held > 0 ? 64 : 0);
}

void LoopWatch::note(Kind kind, Site site, Address object) {
  is_fresh = false;
  for (Look& look : std::span(looks_).first(look_count_)) {
    if (look.site != site || look.object != object) continue;
    ++look.rounds;
    takes_lock_ = takes_lock_ || kind == Kind::lock;
    return;
  }
  looks_[look_count_ < looks_.size() ? look_count_++ : oldest_++ % looks_.size()] = {site, object, 1};
  spin_ = 0;
}

int LoopWatch::rounds_at(Site site, Address object) const {
  for (const Look& look : std::span(looks_).first(look_count_)) {
    if (look.site == site && look.object == object) return look.rounds;
  }
  return 0;
}

bool LoopWatch::has_looked_at(Address object) const {
  return std::ranges::count(std::span(looks_).first(look_count_), object, &Look::object) > 0;
}

void LoopWatch::forget() {
  look_count_ = oldest_ = 0;
  takes_lock_ = false;
  is_fresh = true;
  spin_ = 0;
}

}  // namespace tpe::checking
