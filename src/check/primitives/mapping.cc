// Mappings, whose addresses the system gives out again. A whole program's are put where the end of the run finds them.
#include <sys/mman.h>

#include <algorithm>

#include "src/check/primitives/system_call.h"

namespace tpe::checking {
namespace {

Word maps(SystemCall& system) {
  if (whole_program != nullptr && system.words[0] == 0)
    system.words[0] = static_cast<Word>(whole_program->place_for_mapping(system.size(1)));
  const Word result = steps(system);
  const bool replaces = (system.number(3) & MAP_FIXED) != 0 && result != -1;
  if (replaces) system.call.unmap(system.pointer(0), system.size(1));
  return result;
}

Word unmaps(SystemCall& system) {
  const Word result = steps(system);
  if (as_int(result) == 0) system.call.unmap(system.pointer(0), system.size(1));
  return result;
}

Word remaps(SystemCall& system) {
  if (whole_program != nullptr && system.number(3) == MREMAP_MAYMOVE && system.size(2) > system.size(1)) {
    system.words[3] = MREMAP_MAYMOVE | MREMAP_FIXED;
    system.words[4] = static_cast<Word>(whole_program->place_for_mapping(system.size(2)));
  }
  const Word result = steps(system);
  const std::size_t kept = result == system.words[0] ? std::min(system.size(1), system.size(2)) : 0;
  if (result != -1) system.call.unmap(system.pointer<char>(0) + kept, system.size(1) - kept);
  return result;
}

Word protects(SystemCall& system) {
  const Word result = steps(system);
  if (as_int(result) != 0 || (system.number(2) & PROT_WRITE) != 0) return result;
  system.call.protect(system.pointer(0), system.size(1), system.number(2) == PROT_NONE ? Touch::write : Touch::read);
  return result;
}

}  // namespace

TPE_SYSTEM_CALL(mmap, maps)
TPE_SYSTEM_CALL(mmap64, maps)
TPE_SYSTEM_CALL(munmap, unmaps)
TPE_SYSTEM_CALL(mremap, remaps)
TPE_SYSTEM_CALL(mprotect, protects)
TPE_SYSTEM_CALL(madvise, steps)
TPE_SYSTEM_CALL(msync, steps)

}  // namespace tpe::checking
