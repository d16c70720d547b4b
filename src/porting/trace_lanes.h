#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <unordered_map>

#include "model/event.h"
#include "src/porting/concerned.h"

namespace tpe::audit {

// Keeps as much of a long trace as it takes to show what led to a failure: the latest events, and the latest event of
// each task and worker that is still in the pool.
class TraceLanes {
 public:
  void add(std::size_t line_number, const model::Event& event);

  // Each row begins with its line's number.
  [[nodiscard]] std::string leading_to(const Concerned& concerned) const;

 private:
  struct Entry {
    std::size_t line_number = 0;
    model::Event event;
  };

  void set_aside(const Entry& entry);

  std::deque<Entry> latest_;
  std::unordered_map<model::Id, Entry> earlier_of_task_;
  std::unordered_map<model::Id, Entry> earlier_of_worker_;
};

}  // namespace tpe::audit
