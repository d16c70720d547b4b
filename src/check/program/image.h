// A copy of all the memory that a process starts with: the globals of the executable and of its libraries, those of the
// C and C++ libraries too, and the heap that their initialisers have left. The checker and the loader are left out.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tpe::checking {

class Image {
 public:
  Image();

  // No other thread may be using the C or C++ library's state.
  void restore() const;

 private:
  struct Copy {
    std::span<std::byte> place;
    std::vector<std::byte> bytes;
  };

  void add(std::span<std::byte> memory);
  void add_uninitialised(std::span<std::byte> memory);

  std::vector<Copy> copies_;
  std::vector<std::span<std::byte>> zeros_;  // long runs of pages, which are quicker to drop than to fill
};

}  // namespace tpe::checking
