#include "src/check/address_space.h"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

namespace tpe::checking {

void AddressSpace::reserve() {
  if (base_ != nullptr) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the same in every process, if it is free, for replays and shards
  void* const wanted = reinterpret_cast<void*>(Address{0x2000'0000'0000});
  void* const got =
      mmap(wanted, most_threads * slot_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (got == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot reserve 32 GiB of addresses");
  base_ = static_cast<std::byte*>(got);
}

void AddressSpace::make_usable(std::size_t thread) {
  if (mprotect(stack(thread).data(), slot_size - guard_end, PROT_READ | PROT_WRITE) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot map a thread's memory");
  }
}

}  // namespace tpe::checking
