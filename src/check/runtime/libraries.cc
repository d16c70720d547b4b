#include "src/check/runtime/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "src/check/runtime/symbols.h"

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers

namespace tpe::checking {
namespace {

Dl_info library_at(const void* address) {
  Dl_info library{};
  dladdr(address, &library);
  return library;
}

std::string_view dynamic_names_of(const dl_phdr_info& library) {
  Address names = 0;
  std::size_t size = 0;
  for (const ElfW(Phdr) & segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (auto* entry = reinterpret_cast<const ElfW(Dyn)*>(library.dlpi_addr + segment.p_vaddr); entry->d_tag != DT_NULL;
         ++entry) {
      if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
      if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
    }
  }
  if (names < library.dlpi_addr) names += library.dlpi_addr;  // the loader has not relocated a read-only table
  return {reinterpret_cast<const char*>(names), size};
}

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

void* function_at(Address pc) { return _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(pc)); }

const void* this_library() { return library_at(reinterpret_cast<void*>(&function_at)).dli_fbase; }

}  // namespace

Libraries::Libraries() {
  const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* ranges) {
    if (!mentions_any(dynamic_names_of(*library), {"__tsan_func_entry"})) return 0;
    for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      const Range range{library->dlpi_addr + segment.p_vaddr, segment.p_memsz};
      const bool is_ours = reinterpret_cast<Address>(&function_at) - range.start < range.size;
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && !is_ours) {
        static_cast<std::vector<Range>*>(ranges)->push_back(range);
      }
    }
    return 0;
  };
  dl_iterate_phdr(add, &instrumented_);
}

bool Libraries::is_unseen(Address pc, Address instrumented) {
  if (instrumented == 0 || seen_callers_.contains(pc)) return false;
  const char* const library = library_at(reinterpret_cast<void*>(pc)).dli_fname;
  const bool is_seen =
      function_at(pc) == function_at(instrumented) ||
      (library != nullptr && mentions_any(library, {"/libstdc++.", "/libc.", "/libgcc_s.", "/libatomic.", "/libgtest",
                                                    "/libgmock", "/libcppunit"})) ||
      mentions_any(symbol_at(pc), {".cold", "testing::", "CppUnit::"});  // the first is a piece of another function
  if (is_seen) seen_callers_.find_or_add(pc);
  return !is_seen;
}

std::string Libraries::obstacle() {
  for (const char* name : {"__tsan_read1", "calloc", "pthread_mutex_clocklock"}) {
    const Dl_info owner = library_at(dlsym(RTLD_DEFAULT, name));
    if (owner.dli_fbase == this_library()) continue;
    return std::string(name) + " comes from " + (owner.dli_fname == nullptr ? "nowhere" : owner.dli_fname) +
           ", not from tpe::check. Link the test without -fsanitize and without another allocator";
  }
  return {};
}

}  // namespace tpe::checking

// NOLINTEND(performance-no-int-to-ptr)
