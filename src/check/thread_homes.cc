#include "src/check/thread_homes.h"

#include <link.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <span>
#include <system_error>
#include <tuple>

#include "src/check/address_space.h"
#include "src/check/program/whole_program.h"
#include "src/check/real.h"
#include "src/engine/thread_pointer.h"

namespace tpe::checking {

// One library's thread-locals in one thread, and what they start as. The rest starts as zeros.
struct LocalsBlock {
  std::span<std::byte> storage;
  std::vector<std::byte> image;
};

namespace {

// The C library's hold the allocator's caches and the locale. They are left alone, except for a whole program, which
// has its own allocator.
int add_block(dl_phdr_info* library, std::size_t /*size*/, void* blocks) {
  for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_TLS || library->dlpi_tls_data == nullptr) continue;
    const std::span storage(static_cast<std::byte*>(library->dlpi_tls_data), segment.p_memsz);
    const bool is_of_c_library = address_of(&errno) - address_of(storage.data()) < storage.size();
    if (is_of_c_library && whole_program == nullptr) continue;
    const std::span start = storage.first(is_of_c_library ? segment.p_memsz : segment.p_filesz);
    static_cast<std::vector<LocalsBlock>*>(blocks)->push_back({storage, {start.begin(), start.end()}});
  }
  return 0;
}

void await(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) {
  }
}

}  // namespace

class ThreadHomes::Lender {
 public:
  explicit Lender(std::size_t thread) {
    AddressSpace::make_usable(thread);
    sem_init(&is_ready_, 0, 0);
    sem_init(&may_end_, 0, 0);
    sigset_t all;
    sigfillset(&all);
    const std::span<std::byte> memory = AddressSpace::thread_locals(thread);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memory.data(), memory.size());
    pthread_attr_setsigmask_np(&attributes, &all);
    const int error = pthread_create(&handle, &attributes, lend, this);
    pthread_attr_destroy(&attributes);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a real thread");
    await(is_ready_);
  }

  ~Lender() {
    reset();
    sem_post(&may_end_);
    pthread_join(handle, nullptr);
  }

  Lender(const Lender&) = delete;
  Lender& operator=(const Lender&) = delete;

  void reset() {
    for (const LocalsBlock& block : blocks_) {
      std::fill(std::ranges::copy(block.image, block.storage.begin()).out, block.storage.end(), std::byte{0});
    }
  }

  pthread_t handle{};
  pid_t kernel_id = 0;
  void* thread_pointer = nullptr;

 private:
  // Once it is ready, it must not touch the thread-locals that it has lent, so it calls the C library directly.
  static void* lend(void* argument) {
    Lender& self = *static_cast<Lender*>(argument);
    const auto wait = TPE_REAL(sem_wait);
    const auto post = TPE_REAL(sem_post);
    self.thread_pointer = engine::thread_pointer();
    self.kernel_id = gettid();
    dl_iterate_phdr(add_block, &self.blocks_);
    post(&self.is_ready_);
    while (wait(&self.may_end_) != 0) {
    }
    // An abandoned run may have left keys set, whose destructors must not run.
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; ++key) {
      if (pthread_getspecific(key) != nullptr) pthread_setspecific(key, nullptr);
    }
    return nullptr;
  }

  std::vector<LocalsBlock> blocks_;
  sem_t is_ready_{};
  sem_t may_end_{};
};

ThreadHomes::ThreadHomes() { AddressSpace::reserve(); }

// After a whole program's runs, the C library has lost count of these threads, and would end the process with one.
ThreadHomes::~ThreadHomes() {
  for (std::unique_ptr<Lender>& lender : lenders_) {
    if (whole_program != nullptr) std::ignore = lender.release();
  }
}

engine::Fiber::Home ThreadHomes::fresh_home(std::size_t thread) {
  if (thread == lenders_.size()) lenders_.push_back(std::make_unique<Lender>(thread));
  lenders_[thread]->reset();
  return {AddressSpace::stack(thread), lenders_[thread]->thread_pointer};
}

void ThreadHomes::visit(std::size_t thread, const std::function<void()>& function) const {
  void* const own = engine::thread_pointer();
  engine::set_thread_pointer(lenders_[thread]->thread_pointer);
  function();
  engine::set_thread_pointer(own);
}

pthread_t ThreadHomes::handle_of(std::size_t thread) const { return lenders_[thread]->handle; }
pid_t ThreadHomes::kernel_id_of(std::size_t thread) const { return lenders_[thread]->kernel_id; }

}  // namespace tpe::checking
