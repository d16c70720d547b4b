#include "src/check/runtime/symbols.h"

#include <cxxabi.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <string_view>

// libbacktrace comes with gcc. Its header is in a folder of gcc's that clang does not search.
extern "C" {
struct backtrace_state;
using OnError = void (*)(void* data, const char* message, int error);
using OnLine = int (*)(void* data, std::uintptr_t pc, const char* file, int line, const char* function);
using OnSymbol = void (*)(void* data, std::uintptr_t pc, const char* name, std::uintptr_t start, std::uintptr_t size);
backtrace_state* backtrace_create_state(const char* file, int threaded, OnError on_error, void* data);
int backtrace_pcinfo(backtrace_state* state, std::uintptr_t pc, OnLine on_line, OnError on_error, void* data);
int backtrace_syminfo(backtrace_state* state, std::uintptr_t pc, OnSymbol on_symbol, OnError on_error, void* data);
}

namespace tpe::checking {
namespace {

// A missing line is shown as missing.
void ignore_error(void* /*data*/, const char* /*message*/, int /*error*/) {}

backtrace_state* state() {
  static backtrace_state* const state = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
  return state;
}

SourceFrame::Owner owner_of(std::string_view file) {
  const auto has = [file](std::string_view part) { return file.find(part) != std::string_view::npos; };
  if (has("src/tpe/") || has("include/tpe/") || has("_virtual_includes/tpe/")) return SourceFrame::Owner::tpe;
  const bool is_system = file.empty() || has("/include/c++/") || has("/c++/") || file.starts_with("/usr/include/") ||
                         file.starts_with("/usr/lib/") || has("src/check/runtime/") || has("src/sim/") ||
                         has("/sysdeps/") || has("libstdc++");
  return is_system ? SourceFrame::Owner::system : SourceFrame::Owner::user;
}

}  // namespace

const std::vector<SourceFrame>& frames_at(Address pc) {
  static std::map<Address, std::vector<SourceFrame>> known;
  const auto [entry, is_new] = known.try_emplace(pc);
  const auto add = [](void* frames, std::uintptr_t /*pc*/, const char* file, int line, const char* function) {
    const std::string path = file == nullptr ? "" : file;
    static_cast<std::vector<SourceFrame>*>(frames)->push_back({path, line, demangled(function), owner_of(path)});
    return 0;
  };
  if (is_new && pc != 0) backtrace_pcinfo(state(), pc - 1, add, ignore_error, &entry->second);
  return entry->second;
}

std::string symbol_at(Address pc) {
  std::string symbol;
  const auto keep = [](void* text, std::uintptr_t /*pc*/, const char* name, std::uintptr_t /*start*/,
                       std::uintptr_t /*size*/) { *static_cast<std::string*>(text) = demangled(name); };
  backtrace_syminfo(state(), pc - 1, keep, ignore_error, &symbol);
  return symbol;
}

std::string demangled(const char* name) {
  if (name == nullptr) return {};
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(name, nullptr, nullptr, nullptr),
                                                         std::free);
  return text ? text.get() : name;
}

std::string plain_name(const std::string& function) {
  std::string name;
  int depth = 0;
  for (const char c : function) {
    if (c == '(' && depth == 0) break;
    if (c == '<' || c == '[') ++depth;
    if (depth == 0) c == ' ' && !name.ends_with("operator") ? name.clear() : name.push_back(c);
    if ((c == '>' || c == ']') && depth > 0) --depth;
  }
  if (name.starts_with("tpe::checked::")) name.erase(5, 9);
  if (name.starts_with("std::__shared_ptr")) name.erase(5, 2);  // the base class, which has most of the members
  return name;
}

}  // namespace tpe::checking
