// The life of each descriptor's number. Like memory, it must be opened before every use and closed after them all, or a
// use may go to whatever gets that number next.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "src/check/shadow.h"
#include "src/check/trace.h"

namespace tpe::checking {

class DescriptorLives {
 public:
  void open(int descriptor, const Access& access);

  // `clock` is that of the thread which makes the access.
  std::optional<Finding> use(int descriptor, const Access& access, const VectorClock& clock);
  std::optional<Finding> close(int descriptor, const Access& access, const VectorClock& clock);

  void clear() { lives_.clear(); }

 private:
  struct Life {
    std::optional<Access> closing;    // the latest
    std::optional<Access> reopening;  // after that
    std::vector<Access> uses;         // each thread's latest
  };

  std::map<int, Life> lives_;
};

}  // namespace tpe::checking
