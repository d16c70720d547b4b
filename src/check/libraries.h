// Which code in this process reports its accesses, and whether its calls really arrive here.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "src/check/index_map.h"

namespace tpe::checking {

class Libraries {
 public:
  static const Libraries& loaded_now();

  // How often a library has been loaded or unloaded.
  static std::uint64_t count_changes();

  // Whether the executable or shared library that holds `pc` has any instrumented code.
  [[nodiscard]] bool has_instrumentation(Address pc) const {
    return std::ranges::any_of(instrumented_, [pc](const Range& range) { return pc - range.start < range.size; });
  }

  // Whether the function that holds `pc` takes locks for data that cannot be seen. The C and C++ libraries and the test
  // frameworks are trusted. `instrumented` is an address in the innermost function that has reported its entry.
  bool is_unseen(Address pc, Address instrumented);

  // Whether the code there may free a block after counting its references with atomics that are not seen.
  [[nodiscard]] bool may_count_unseen(Address pc) const;

  // The shared library without instrumentation that belongs to the installed header which holds `pc`, or nothing.
  [[nodiscard]] std::string prebuilt_part_of(Address pc) const;

  // Why nothing can be checked in this process, or nothing.
  static std::string obstacle();

 private:
  Libraries();

  struct Range {
    Address start;
    Address size;
  };

  std::vector<Range> instrumented_;
  std::vector<std::string> prebuilt_;
  IndexMap seen_callers_;
};

}  // namespace tpe::checking
