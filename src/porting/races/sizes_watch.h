#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>

#include "src/porting/races/stepped_port.h"

namespace tpe::audit {

// Whether resize has a point on the sizes. They may be an atomic, several, or guarded by a lock, so their name is not
// known. But an execute reads them before it reserves a worker, so the two calls must have some name in common.
class SizesWatch {
 public:
  void begin_run() { trails_.clear(); }

  // That thread's turn began at `from` and gave `reply`.
  void add(const Program& program, std::size_t thread, const Point& from, const Reply& reply) {
    if (const auto trail = trails_.find(thread); trail != trails_.end()) {
      const bool counts = trail->second.verb == Op::Verb::execute || from.kind != Point::Kind::read;
      if (counts) trail->second.objects.insert(from.object);
    }
    for (const auto& item : reply.events) {
      if (const auto* event = std::get_if<model::Event>(&item)) {
        end_trail(thread, event->kind);
        continue;
      }
      const Note& note = std::get<Note>(item);
      trails_.erase(thread);
      if (note.kind == Note::Kind::perform) begin_trail(program, thread, program.calls.at(note.number));
    }
  }

  [[nodiscard]] bool lacks_a_point() const {
    if (!used_in_calls_.contains(Op::Verb::execute) || !used_in_calls_.contains(Op::Verb::resize)) return false;
    const Objects& read = used_in_calls_.at(Op::Verb::execute);
    return std::ranges::none_of(used_in_calls_.at(Op::Verb::resize),
                                [&](auto written) { return read.contains(written); });
  }

 private:
  using Objects = std::set<std::uint64_t>;

  // The points of a call, up to its reserve or its reconfigure.
  struct Trail {
    Op::Verb verb;
    Objects objects{};
  };

  void begin_trail(const Program& program, std::size_t thread, const Program::Call& call) {
    // Core is the one size that every execute reads.
    const bool changes_core = call.verb == Op::Verb::resize && call.sizes.core != program.scenario.config.sizes.core;
    if (call.verb == Op::Verb::execute || changes_core) trails_.emplace(thread, Trail{call.verb});
  }

  void end_trail(std::size_t thread, model::Kind kind) {
    if (kind == model::Kind::enqueue) trails_.erase(thread);  // what follows may take the lock that resize takes too
    if (kind != model::Kind::reserve && kind != model::Kind::reconfigure) return;
    if (auto trail = trails_.extract(thread)) used_in_calls_[trail.mapped().verb].merge(trail.mapped().objects);
  }

  std::map<std::size_t, Trail> trails_;        // by thread
  std::map<Op::Verb, Objects> used_in_calls_;  // of every run
};

}  // namespace tpe::audit
