// What a run knows of its file descriptors: which of them lead to each other, and whether anyone else can reach them.
#pragma once

#include <sys/epoll.h>

#include <cstdint>
#include <ctime>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "src/check/vector_clock.h"
#include "src/engine/simulation.h"

namespace tpe::checking {

class Descriptors {
 public:
  struct Channel;

  // A TCP socket of the run's, for which a Unix one stands in. An address is the bytes of a sockaddr.
  struct Socket {
    int family = 0;
    std::string own_address{};
    std::string peers_address{};
    bool holds_port = false;
    std::string listens_as{};           // the stand-in's own address
    std::deque<Channel*> unaccepted{};  // the server's ends
    int lingering = -1;                 // what keeps the stand-in open after the program has closed it
    std::map<std::pair<int, int>, std::string> options{};
  };

  // A pipe, an eventfd, a file or the like. Reading from it comes after all that has been written to it.
  struct Channel {
    VectorClock written;
    bool is_private = false;  // only the run's own threads can make it ready
    bool is_random = false;   // /dev/urandom
    Channel* peer = nullptr;  // the other end of a socket pair or a connection
    std::optional<Socket> socket{};
  };

  // A timerfd of the run's.
  struct Timer {
    clockid_t clock = 0;
    engine::Time due = engine::never;
    engine::Time interval = 0;
  };

  // What epoll_ctl has asked for.
  struct Interest {
    int epoll = 0;
    int descriptor = 0;
    epoll_event event{};
  };

  Channel& channel_of(int descriptor);

  // What a write to the descriptor goes into.
  Channel& channel_from(int descriptor) {
    Channel& channel = channel_of(descriptor);
    return channel.peer == nullptr ? channel : *channel.peer;
  }

  // For what the run creates: a private channel, and a second way to the same one.
  Channel& create_channel() { return channels_.emplace_back(Channel{{}, true}); }
  void attach(int descriptor, Channel& channel) { by_descriptor_[descriptor] = &channel; }
  void create(int descriptor) { attach(descriptor, create_channel()); }
  void join(int descriptor, int other) { attach(other, channel_of(descriptor)); }
  void create_pair(int one, int other);

  [[nodiscard]] bool is_only_way_to(const Channel& channel) const;
  [[nodiscard]] std::deque<Channel>& channels() { return channels_; }

  void close(int descriptor);
  void clear();

  // Another process may have been given any of them.
  void make_all_public();

  std::map<int, Timer> timers;  // by descriptor
  std::vector<Interest> interests;
  std::set<std::uint16_t> ports;  // that have been used in this run
  bool has_listened = false;
  bool has_connected = false;  // or tried to

 private:
  std::deque<Channel> channels_;
  std::map<int, Channel*> by_descriptor_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Channel*> by_file_;
};

}  // namespace tpe::checking
