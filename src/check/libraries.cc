#include "src/check/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "src/check/loaded.h"
#include "src/check/symbols.h"

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers

namespace tpe::checking {
namespace {

Dl_info library_at(const void* address) {
  Dl_info library{};
  dladdr(address, &library);
  return library;
}

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

void* function_at(Address pc) { return _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(pc)); }

const void* this_library() { return library_at(reinterpret_cast<void*>(&function_at)).dli_fbase; }

// A function whose name has ".cold" is a piece of another.
bool is_trusted(Address pc) {
  return is_in_checker(pc) ||
         mentions_any(library_name_at(pc), {"/libstdc++.", "/libc.", "/libgcc_s.", "/libatomic.", "/libgtest",
                                            "/libgmock", "/libcppunit"}) ||
         mentions_any(symbol_at(pc), {".cold", "testing::", "CppUnit::"});
}

}  // namespace

Libraries::Libraries() {
  for (const Loaded& library : Loaded::all()) {
    if (library.holds(reinterpret_cast<Address>(&function_at))) continue;
    if (!library.mentions("__tsan_func_entry")) {
      prebuilt_.emplace_back(library.name);
      continue;
    }
    for (const ElfW(Phdr) & segment : library.segments) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
        instrumented_.push_back({library.base + segment.p_vaddr, segment.p_memsz});
    }
  }
}

const Libraries& Libraries::loaded_now() {
  static std::uint64_t changes = count_changes();
  static Libraries libraries;
  if (std::exchange(changes, count_changes()) != count_changes()) libraries = Libraries();
  return libraries;
}

std::uint64_t Libraries::count_changes() {
  std::uint64_t changes = 0;
  const auto read = [](dl_phdr_info* library, std::size_t /*size*/, void* count) {
    *static_cast<std::uint64_t*>(count) = library->dlpi_adds + library->dlpi_subs;
    return 1;
  };
  dl_iterate_phdr(read, &changes);
  return changes;
}

bool Libraries::is_unseen(Address pc, Address instrumented) {
  if (instrumented == 0 || seen_callers_.contains(pc)) return false;
  const bool is_seen = function_at(pc) == function_at(instrumented) || is_trusted(pc);
  if (is_seen) seen_callers_.find_or_add(pc);
  return !is_seen;
}

bool Libraries::may_count_unseen(Address pc) const {
  if (has_instrumentation(pc)) return false;
  const Dl_info library = library_at(reinterpret_cast<void*>(pc));
  return library.dli_fname == nullptr ||
         (library.dli_fbase != this_library() && !mentions_any(library.dli_fname, {"/libc."}));
}

std::string Libraries::prebuilt_part_of(Address pc) const {
  const std::vector<SourceFrame>& frames = frames_at(pc);
  if (frames.empty() || frames.front().owner != SourceFrame::Owner::library) return {};
  const std::string name = "/lib" + library_of(frames.front());
  const auto found =
      std::ranges::find_if(prebuilt_, [&](const std::string& path) { return mentions_any(path, {name}); });
  return found == prebuilt_.end() ? "" : *found;
}

std::string Libraries::obstacle() {
  for (const char* name :
       {"__tsan_read1", "calloc", "pthread_mutex_clocklock", "__atomic_load", "_ZNSt6thread4joinEv"}) {
    const Dl_info owner = library_at(dlsym(RTLD_DEFAULT, name));
    if (owner.dli_fbase == this_library()) continue;
    return std::string(name) + " comes from " + (owner.dli_fname == nullptr ? "nowhere" : owner.dli_fname) +
           ", not from tpe::check. Link that before -lstdc++ and -latomic, without -fsanitize and without another "
           "allocator";
  }
  return {};
}

}  // namespace tpe::checking

// NOLINTEND(performance-no-int-to-ptr)
