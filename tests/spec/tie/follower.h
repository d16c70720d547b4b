// Finds, for a run of the real code, a run of a proved system that makes the same accesses in the same order.
//
// One access may fit several steps, and only later ones tell which it was. So the follower keeps every reading that
// still fits, and the run has left the proof when none does. Runs of a search have much in common, so each set of
// readings, and where each sighting leads from it, is worked out once.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tests/spec/tie/system.h"

namespace tpe::tie {

using ThreadNumber = std::int8_t;
inline constexpr ThreadNumber nobody = -1;
inline constexpr std::int8_t unknown = -1;

// A sighting has a byte for each number.
std::int8_t small(auto number) {
  if (!std::in_range<std::int8_t>(number)) throw std::length_error("the tie follows at most 127 threads or tasks");
  return static_cast<std::int8_t>(number);
}

// For a size or a count that may be anything. No run that is followed reaches so large a one.
std::int8_t within_reach(auto number) { return std::cmp_less(number, INT8_MAX) ? small(number) : INT8_MAX; }

// One thing that a real thread did.
struct Sighting {
  Access access = Access::come_to_rest;
  ThreadNumber thread = 0;
  ThreadNumber other = nobody;                                 // the thread that it did it to
  std::array<std::int8_t, 3> real{unknown, unknown, unknown};  // just afterwards, in the order of System::visible
};

class Follower {
 public:
  explicit Follower(const System& system) : system_(system) {}

  void begin_run();
  void see(const Sighting& sighting);  // does nothing once the run is lost
  void end_run();

  [[nodiscard]] bool is_lost() const { return fatal_move_ != nullptr; }

  // The steps up to the point where the run was lost, and what went wrong there.
  [[nodiscard]] std::string explain() const;

  // Frees what was worked out for earlier runs.
  void forget();

  [[nodiscard]] const System& system() const { return system_; }
  [[nodiscard]] std::uint64_t sightings() const { return sightings_; }
  [[nodiscard]] std::set<std::string_view> steps_never_taken() const;

 private:
  // A state of the proved system, with the real thread that each counted one stands for.
  struct Reading {
    Variables variables;
    std::vector<std::vector<Location>> to_do;  // of each thread, soonest last

    auto operator<=>(const Reading&) const = default;
  };
  using Readings = std::vector<Reading>;

  struct Origin {
    std::size_t reading = 0;
    const Step* step = nullptr;  // null if the sighting was no step
  };

  struct Move;

  // All that is known of one set of readings. Finding a known move is most of the tie's work, so the first few are
  // kept in place.
  struct Node {
    struct Exit {
      std::uint64_t sighting;
      Node* to;  // null if the run is lost
      const Move* move;
    };
    boost::container::small_vector<Exit, 2> exits;
    const Readings* readings = nullptr;
  };

  struct Move {
    Sighting sighting;
    Readings to{};                  // until they are moved to their node
    std::vector<Origin> origins{};  // of each of those
    std::string_view broken_invariant{};
  };

  Node& node_for(Readings readings);
  const Node::Exit& add_exit(const Sighting& sighting);
  [[nodiscard]] Move work_out(const Sighting& sighting) const;
  [[nodiscard]] std::vector<const Step*> steps_that_fit(const Reading& reading, const Sighting& sighting) const;
  [[nodiscard]] bool passes_without_a_step(Reading& reading, const Sighting& sighting) const;
  [[nodiscard]] bool agrees_with_reality(const Reading& reading, const Sighting& sighting) const;
  static void take(const Step& step, const Sighting& sighting, Reading& reading);

  template <class Visit>
  void walk_back(Visit visit) const;
  [[nodiscard]] std::string describe(const Reading& reading) const;
  [[nodiscard]] std::string describe(const Sighting& sighting) const;

  const System& system_;
  std::map<Readings, Node> nodes_;
  std::deque<Move> moves_;
  Node* start_ = nullptr;
  std::vector<bool> was_taken_ = std::vector<bool>(system_.steps.size());
  std::uint64_t sightings_ = 0;

  // Of the present run.
  Node* node_ = nullptr;
  bool is_new_ground_ = false;
  std::vector<const Move*> path_;
  const Move* fatal_move_ = nullptr;
};

}  // namespace tpe::tie
