// Linked into an executable, this makes it search itself. It must need nothing of the C++ library, since a C compiler
// may link it.
#include "src/check/program/start.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/auxv.h>
#include <sys/personality.h>
#include <unistd.h>

// Null unless the program has GoogleTest.
[[gnu::weak]] void run_google_test() asm("_ZN7testing8UnitTest3RunEv");

namespace {

// Before any library's initialiser. Without random addresses, a replay has those of the search.
[[gnu::no_sanitize_thread]] void prepare(int /*argc*/, char** argv, char** environment) {
  const int persona = personality(~0U);
  const bool is_randomised = persona >= 0 && (persona & ADDR_NO_RANDOMIZE) == 0 && getauxval(AT_SECURE) == 0;
  const auto* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  if (is_randomised && personality(static_cast<unsigned>(persona) | ADDR_NO_RANDOMIZE) >= 0)
    execve(path, argv, environment);
  mallopt(M_MMAP_MAX, 0);  // NOLINT(concurrency-mt-unsafe)
}

[[gnu::used, gnu::section(".preinit_array")]] void (*const preparation)(int, char**, char**) = prepare;

}  // namespace

// The C library's function of this name runs the executable's initialisers, and then main.
int start_main(int (*main)(int, char**, char**), int argc, char** argv, void* init, void* fini, void* loaders_fini,
               void* stack_end) asm("__libc_start_main");
[[gnu::no_sanitize_thread]] int start_main(int (*main)(int, char**, char**), int argc, char** argv, void* init,
                                           void* fini, void* loaders_fini, void* stack_end) {
  tpe::check::detail::search_program({main, argc, argv, run_google_test != nullptr});
  const auto real = reinterpret_cast<decltype(&start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  return real(main, argc, argv, init, fini, loaders_fini, stack_end);
}
