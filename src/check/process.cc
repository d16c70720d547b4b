#include "src/check/process.h"

#include <fcntl.h>
#include <unistd.h>

namespace tpe::checking {

int copy_aside(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, first_descriptor_aside); }

int move_aside(int descriptor) {
  const int moved = copy_aside(descriptor);
  if (moved < 0) return descriptor;
  close(descriptor);
  return moved;
}

ThreadStatus::ThreadStatus() : file_(move_aside(open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC))) {}
ThreadStatus::~ThreadStatus() { close(file_); }

// "0" if there is none.
std::string ThreadStatus::word_after(const std::string& key) const {
  std::string text(4096, ' ');
  if (pread(file_, text.data(), text.size(), 0) <= 0 || text.find(key) == std::string::npos) return "0";
  const std::size_t start = text.find(key) + key.size();
  return text.substr(start, text.find_first_of(" \n", start) - start);
}

}  // namespace tpe::checking
