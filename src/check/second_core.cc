#include "src/check/second_core.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <utility>

namespace tpe::checking {

struct SecondCore::Shared {
  News news;
  engine::FinishedStates by_original;
  engine::FinishedStates by_copy;
};

namespace {

// It takes only a core that is idle, and what it prints goes to a file of its own.
void keep_out_of_the_way() {
  constexpr int lowest_priority = 19;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpriority(PRIO_PROCESS, 0, lowest_priority);
  const int output = memfd_create("output", 0);
  if (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0) _exit(0);
  SecondCore::has_printed();  // which empties the buffers
}

}  // namespace

bool SecondCore::exists() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) > 1;
}

SecondCore::SecondCore(engine::Search& search, const std::function<void(News&)>& go_on) {
  void* const memory =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return;
  shared_ = static_cast<Shared*>(memory);
  copy_ = fork();
  if (copy_ != 0) {
    search.cooperate(shared_->by_original, shared_->by_copy);
    return;
  }
  try {
    keep_out_of_the_way();
    search.cooperate(shared_->by_copy, shared_->by_original);
    search.begin_at_other_end();
    go_on(shared_->news);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

SecondCore::~SecondCore() {
  stop();
  if (shared_ != nullptr) munmap(shared_, sizeof(Shared));
}

SecondCore::News SecondCore::stop() {
  if (copy_ <= 0) return {};
  kill(copy_, SIGKILL);
  waitpid(std::exchange(copy_, -1), nullptr, 0);
  return shared_->news;
}

bool SecondCore::has_printed() {
  std::cout.flush();
  std::clog.flush();
  (void)std::fflush(stdout);
  const off_t printed = lseek(STDOUT_FILENO, 0, SEEK_CUR);
  lseek(STDOUT_FILENO, 0, SEEK_SET);
  return printed != 0;
}

}  // namespace tpe::checking
