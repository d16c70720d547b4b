// Which code in this process reports its accesses, and whether its calls really arrive here.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "src/check/runtime/index_map.h"

namespace tpe::checking {

class Libraries {
 public:
  Libraries();

  // Whether the executable or shared library that holds `pc` has any instrumented code.
  [[nodiscard]] bool has_instrumentation(Address pc) const {
    return std::ranges::any_of(instrumented_, [pc](const Range& range) { return pc - range.start < range.size; });
  }

  // Whether the function that holds `pc` takes locks for data that cannot be seen. The C and C++ libraries and the test
  // frameworks are trusted. `instrumented` is an address in the innermost function that has reported its entry.
  bool is_unseen(Address pc, Address instrumented);

  // Why nothing can be checked in this process, or nothing.
  static std::string obstacle();

 private:
  struct Range {
    Address start;
    Address size;
  };

  std::vector<Range> instrumented_;
  IndexMap seen_callers_;
};

}  // namespace tpe::checking
