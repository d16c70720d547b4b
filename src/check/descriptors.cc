#include "src/check/descriptors.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace tpe::checking {

// Of the sockets that the run has not paired, it is not known which is the peer of which. They all share
// one channel, as they do in ThreadSanitizer.
Descriptors::Channel& Descriptors::channel_of(int descriptor) {
  if (const auto known = by_descriptor_.find(descriptor); known != by_descriptor_.end()) return *known->second;
  struct stat file{};
  const int error = errno;
  const bool is_open = fstat(descriptor, &file) == 0;
  errno = error;
  if (!is_open) return channels_.emplace_back();
  if ((file.st_mode & S_IFMT) == 0) return *(by_descriptor_[descriptor] = &channels_.emplace_back());  // it is no file
  Channel*& channel = S_ISSOCK(file.st_mode) ? by_file_[{}] : by_file_[{file.st_dev, file.st_ino}];
  if (channel == nullptr) channel = &channels_.emplace_back();
  channel->is_random = S_ISCHR(file.st_mode) && (file.st_rdev == makedev(1, 8) || file.st_rdev == makedev(1, 9));
  return *channel;
}

void Descriptors::create_pair(int one, int other) {
  create(one);
  create(other);
  channel_of(one).peer = &channel_of(other);
  channel_of(other).peer = &channel_of(one);
}

bool Descriptors::is_only_way_to(const Channel& channel) const {
  return std::ranges::count_if(by_descriptor_, [&](const auto& way) { return way.second == &channel; }) == 1;
}

void Descriptors::close(int descriptor) {
  std::erase_if(interests,
                [=](const Interest& each) { return each.epoll == descriptor || each.descriptor == descriptor; });
  by_descriptor_.erase(descriptor);
  timers.erase(descriptor);
}

void Descriptors::clear() {
  for (const Channel& channel : channels_) {
    if (channel.socket && channel.socket->lingering >= 0) ::close(channel.socket->lingering);
  }
  timers.clear();
  interests.clear();
  ports.clear();
  has_listened = has_connected = false;
  channels_.clear();
  by_descriptor_.clear();
  by_file_.clear();
}

void Descriptors::make_all_public() {
  for (Channel& channel : channels_) channel.is_private = false;
}

}  // namespace tpe::checking
