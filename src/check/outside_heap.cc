#include "src/check/outside_heap.h"

#include <gnu/lib-names.h>
#include <unistd.h>

#include <stdexcept>
#include <string>

namespace tpe::checking {

void OutsideHeap::move_apart() {
  void* const library = dlmopen(LM_ID_NEWLM, LIBC_SO, RTLD_NOW);
  if (library == nullptr)
    throw std::runtime_error(std::string("cannot load a second ") + dlerror());  // NOLINT(concurrency-mt-unsafe)
  const auto take = [library]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
  };
  take(malloc, "malloc");
  take(calloc, "calloc");
  take(realloc, "realloc");
  take(memalign, "memalign");
  take(free, "free");
  measure_what_it_left();
}

// It is all in one piece, since src/check/main/start.cc has kept malloc from mapping large blocks.
void OutsideHeap::measure_what_it_left() {
  const std::size_t size = mallinfo2().arena;
  left = {static_cast<std::byte*>(sbrk(0)) - size, size};
}

}  // namespace tpe::checking
