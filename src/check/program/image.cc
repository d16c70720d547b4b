#include "src/check/program/image.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "src/check/address_space.h"
#include "src/check/loaded.h"
#include "src/check/outside_heap.h"

namespace tpe::checking {
namespace {

using Memory = std::span<std::byte>;

// The loader writes these, as it binds each function on its first call. Undoing that would only cost time.
std::vector<Memory> loaders_parts_of(const Loaded& library) {
  constexpr std::size_t reserved_slots = 3;
  std::vector<Memory> parts;
  if (const Address table = library.dynamic_entry(DT_PLTGOT)) {
    const std::size_t slots = reserved_slots + (library.dynamic_entry(DT_PLTRELSZ) / sizeof(ElfW(Rela)));
    parts.emplace_back(library.at<std::byte>(table), slots * sizeof(Address));
  }
  for (const ElfW(Phdr) & segment : library.segments) {
    if (segment.p_type == PT_GNU_RELRO) parts.emplace_back(library.at<std::byte>(segment.p_vaddr), segment.p_memsz);
  }
  std::ranges::sort(parts, {}, &Memory::data);
  return parts;
}

std::vector<Memory> without(Memory whole, const std::vector<Memory>& holes) {
  std::vector<Memory> pieces;
  std::byte* start = whole.data();
  std::byte* const end = start + whole.size();
  for (const Memory hole : holes) {
    pieces.emplace_back(start, std::clamp(hole.data(), start, end));
    start = std::clamp(hole.data() + hole.size(), start, end);
  }
  pieces.emplace_back(start, end);
  return pieces;
}

}  // namespace

Image::Image() {
  for (const Loaded& library : Loaded::all()) {
    if (library.holds(address_of(&outside_heap)) || library.base == _r_debug.r_ldbase) continue;
    for (const ElfW(Phdr) & segment : library.segments) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
      const Memory memory(library.at<std::byte>(segment.p_vaddr), segment.p_memsz);
      for (const Memory piece : without(memory.first(segment.p_filesz), loaders_parts_of(library))) add(piece);
      for (const Memory piece : without(memory.subspan(segment.p_filesz), loaders_parts_of(library)))
        add_uninitialised(piece);
    }
  }
  add_uninitialised(outside_heap.left);
}

void Image::add(Memory memory) {
  if (!memory.empty()) copies_.push_back({memory, {memory.begin(), memory.end()}});
}

// No file is behind its pages, so one that is dropped comes back as zeros.
void Image::add_uninitialised(Memory memory) {
  static constexpr std::size_t chunk_size = 64 * page_size;
  static const std::vector<std::byte> zeros(chunk_size);
  const std::size_t before_first_page = std::min(-address_of(memory.data()) % page_size, memory.size());
  add(memory.first(before_first_page));
  for (memory = memory.subspan(before_first_page); memory.size() >= chunk_size; memory = memory.subspan(chunk_size)) {
    if (std::memcmp(memory.data(), zeros.data(), chunk_size) != 0) {
      add(memory.first(chunk_size));
    } else if (!zeros_.empty() && zeros_.back().data() + zeros_.back().size() == memory.data()) {
      zeros_.back() = {zeros_.back().data(), zeros_.back().size() + chunk_size};
    } else {
      zeros_.push_back(memory.first(chunk_size));
    }
  }
  add(memory);
}

void Image::restore() const {
  for (const Copy& copy : copies_) std::ranges::copy(copy.bytes, copy.place.begin());
  for (const Memory pages : zeros_) madvise(pages.data(), pages.size(), MADV_DONTNEED);
}

}  // namespace tpe::checking
