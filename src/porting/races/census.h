#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "src/porting/races/sizes_watch.h"
#include "src/porting/races/stepped_port.h"

namespace tpe::audit {

// Which points a port has, and where it plainly lacks one. A search cannot switch threads inside a turn, so it would
// pass a port with no points whatever its races.
class Census {
 public:
  void begin_run() { sizes_.begin_run(); }

  // That thread's turn began at `from` and gave `reply`.
  void add(const Program& program, std::size_t thread, const Point& from, const Reply& reply);

  [[nodiscard]] bool has_seen(Point::Kind kind) const;

  // Such as `"ctl" (read, write), "wN" (write, park)`.
  [[nodiscard]] std::string points() const;

  // A sentence for each place where a point is missing.
  [[nodiscard]] std::vector<std::string> gaps() const;

 private:
  void add_effects(const Point& from, const Reply& reply);

  struct Pair {
    model::Kind first;
    model::Kind second;
    std::string lock;  // that the turn began by taking, if any

    auto operator<=>(const Pair&) const = default;
  };

  std::unordered_set<std::uint64_t> counted_;
  std::map<std::string, std::set<Point::Kind>> kinds_at_;
  std::set<model::Kind> unannounced_;  // writes in a turn that did not begin at a point for one
  std::set<Pair> in_one_turn_;
  std::set<std::string> state_locks_;  // under which the state advances
  std::optional<std::string> ctl_;     // its name, if it is an atomic
  SizesWatch sizes_;
};

}  // namespace tpe::audit
