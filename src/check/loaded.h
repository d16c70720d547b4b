// Reading what the loader knows of the executable and its libraries.
#pragma once

#include <link.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "src/check/index_map.h"

namespace tpe::checking {

struct Loaded {
  // The executable comes first, and a library before those that it needs.
  static std::vector<Loaded> all() {
    std::vector<Loaded> found;
    const auto add = [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
      static_cast<std::vector<Loaded>*>(list)->push_back(
          {info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}, info->dlpi_name});
      return 0;
    };
    dl_iterate_phdr(add, &found);
    return found;
  }

  // The loader has made some addresses absolute, and not others.
  template <class T>
  [[nodiscard]] T* at(Address address) const {
    return reinterpret_cast<T*>(address < base ? base + address : address);  // NOLINT(performance-no-int-to-ptr)
  }

  // 0 if there is none.
  [[nodiscard]] Address dynamic_entry(ElfW(Sxword) tag) const {
    for (const ElfW(Phdr) & segment : segments) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = at<ElfW(Dyn)>(segment.p_vaddr); entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
      }
    }
    return 0;
  }

  template <class T>
  [[nodiscard]] std::span<T> dynamic_array(ElfW(Sxword) start, ElfW(Sxword) bytes) const {
    return {at<T>(dynamic_entry(start)), dynamic_entry(bytes) / sizeof(T)};
  }

  [[nodiscard]] bool holds(Address address) const {
    return std::ranges::any_of(segments, [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD && address - base - segment.p_vaddr < segment.p_memsz;
    });
  }

  [[nodiscard]] bool mentions(std::string_view symbol) const {
    const std::span<const char> names = dynamic_array<const char>(DT_STRTAB, DT_STRSZ);
    return std::string_view(names.data(), names.size()).find(symbol) != std::string_view::npos;
  }

  Address base = 0;
  std::span<const ElfW(Phdr)> segments;
  const char* name = "";
};

}  // namespace tpe::checking
