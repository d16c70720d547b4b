#include "src/check/symbols.h"

#include <cxxabi.h>
#include <dlfcn.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <string_view>

#include "src/check/loaded.h"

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

using Owner = SourceFrame::Owner;

constexpr std::string_view installed_headers = "/usr/include/";

Dl_info library_at(Address pc) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(pc), &library);  // NOLINT(performance-no-int-to-ptr)
  return library;
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// They may have debugging information, whose paths are those of whoever built them.
bool is_in_system_library(Address pc) {
  const std::string name = library_name_at(pc);
  return is_in_checker(pc) || has(name, "/libc.so") || has(name, "/libstdc++.so") || has(name, "/libgcc_s.so");
}

// The name of a folder is not enough, in this function and the next: the user's own may be called tpe or c++.
bool is_of_tpe(std::string_view file) {
  for (const std::string_view folder : {"src/tpe/", "include/tpe/", "_virtual_includes/tpe/tpe/"}) {
    const std::size_t start = file.rfind(folder);
    if (start == std::string_view::npos) continue;
    const std::string_view rest = file.substr(start + folder.size());
    if (rest.starts_with("detail/") || !has(rest, "/")) return true;
  }
  return false;
}

// As in include/c++/12, include/x86_64-linux-gnu/c++/12 and lib/gcc/x86_64-linux-gnu/16/include/c++.
bool is_of_toolchain(std::string_view file) {
  if (has(file, "/lib/gcc/") || has(file, "/lib/clang/") || has(file, "/sysroot/usr/include/")) return true;
  if (file.starts_with("/usr/lib/") || (file.starts_with(installed_headers) && has(file, "-gnu/"))) return true;
  for (const std::string_view folder : {"/include/c++/", "-gnu/c++/"}) {
    const std::size_t start = file.rfind(folder);
    if (start != std::string_view::npos && std::isdigit(file[start + folder.size()]) != 0) return true;
  }
  return false;
}

Owner owner_of(std::string_view file) {
  if (is_of_tpe(file)) return Owner::tpe;
  if (file.empty() || is_of_toolchain(file)) return Owner::system;
  return file.starts_with(installed_headers) ? Owner::library : Owner::user;
}

// A C function called f would be demangled as the type float.
std::string symbol_named(const char* name) {
  return name == nullptr ? "" : std::string_view(name).starts_with("_Z") ? demangled(name) : name;
}

// For what the C++ library cannot demangle, such as clang's constraints: "a::b" for "_ZN1a1bI...". Else the name
// itself.
std::string leading_names(const std::string& mangled) {
  std::string names;
  const char* next =
      mangled.c_str() + (mangled.starts_with("_ZN") ? mangled.find_first_not_of("KRO", 3) : mangled.size());
  if (std::string_view(next).starts_with("St")) {
    names = "std";
    next += 2;
  }
  while (std::isdigit(*next) != 0) {
    char* start = nullptr;
    const std::size_t length = std::strtoul(next, &start, 10);
    const std::string_view name = std::string_view(start).substr(0, length);
    names += (names.empty() ? "" : "::") + std::string(name);
    next = start + name.size();
  }
  return names.empty() ? mangled : names;
}

}  // namespace

const std::vector<SourceFrame>& frames_at(Address pc) {
  static std::map<Address, std::vector<SourceFrame>> known;
  const auto [entry, is_new] = known.try_emplace(pc);
  const auto add = [](void* frames, std::uintptr_t /*pc*/, const char* file, int line, const char* function) {
    const std::string path = file == nullptr ? "" : std::filesystem::path(file).lexically_normal().string();
    static_cast<std::vector<SourceFrame>*>(frames)->push_back({path, line, symbol_named(function), owner_of(path)});
    return 0;
  };
  if (!is_new || pc == 0) return entry->second;
  backtrace_pcinfo(state(), pc - 1, add, ignore_error, &entry->second);
  // g++ 12 gives no lines for some of the functions that only a coroutine calls.
  if (entry->second.size() == 1 && entry->second.front().file.empty()) {
    SourceFrame& frame = entry->second.front();
    frame.function = symbol_at(pc);
    if (plain_name(frame.function).starts_with("tpe::")) frame.owner = Owner::tpe;
  }
  if (is_in_system_library(pc)) {
    for (SourceFrame& frame : entry->second) frame.owner = Owner::system;
  }
  return entry->second;
}

std::string symbol_at(Address pc) {
  std::string symbol;
  const auto keep = [](void* text, std::uintptr_t /*pc*/, const char* name, std::uintptr_t /*start*/,
                       std::uintptr_t /*size*/) { *static_cast<std::string*>(text) = symbol_named(name); };
  backtrace_syminfo(state(), pc - 1, keep, ignore_error, &symbol);
  return symbol;
}

const std::string& variable_at(Address address) {
  static std::map<Address, std::string> known;
  const auto [entry, is_new] = known.try_emplace(address);
  if (is_new) entry->second = symbol_at(address + 1);
  return entry->second;
}

std::string library_name_at(Address pc) {
  const char* const name = library_at(pc).dli_fname;
  return name == nullptr ? "" : name;
}

bool is_in_a_library(Address address) {
  return std::ranges::any_of(Loaded::all(), [address](const Loaded& library) { return library.holds(address); });
}

bool is_in_checker(Address pc) {
  return library_at(pc).dli_fbase == library_at(reinterpret_cast<Address>(&state)).dli_fbase;
}

std::string library_of(const SourceFrame& frame) {
  const std::string_view path = std::string_view(frame.file).substr(installed_headers.size());
  return std::string(path.substr(0, path.find_first_of("/.", path.starts_with("boost/") ? 6 : 0)));
}

std::string demangled(const char* name) {
  if (name == nullptr) return {};
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(name, nullptr, nullptr, nullptr),
                                                         std::free);
  return text ? text.get() : leading_names(name);
}

std::string plain_name(const std::string& function) {
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < function.size(); ++i) {
    const char c = function[i];
    if (depth == 0 && (name == "operator" || name.ends_with("::operator")) && std::isalnum(c) == 0 && c != '_') {
      name += function.substr(i, function.find('(', i + 1) - i);  // it may hold spaces and brackets
      break;
    }
    if (c == '(' && depth == 0) break;
    if (c == '<' || c == '[') ++depth;
    if (depth == 0) c == ' ' ? name.clear() : name.push_back(c);
    if ((c == '>' || c == ']') && depth > 0) --depth;
  }
  if (name.starts_with("tpe::checked::")) name.erase(5, 9);
  if (name.starts_with("std::__shared_ptr")) name.erase(5, 2);  // the base class, which has most of the members
  return name;
}

}  // namespace tpe::checking
