// TCP between the run's own threads. Real connections have timers and random ports, and outlive a run, so a Unix socket
// stands in for each, and the addresses and ports are kept here. Any other socket is real.
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "src/check/primitives/system_call.h"
#include "src/check/process.h"

namespace tpe::checking {
namespace {

using Channel = Descriptors::Channel;
using Socket = Descriptors::Socket;

// ---- Addresses. Both families have the port in the same place ----

constexpr std::uint16_t first_chosen_port = 49'152;

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
T read_as(const std::string& bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

int family_of(const std::string& address) { return read_as<sockaddr>(address).sa_family; }
std::uint16_t port_of(const std::string& address) { return ntohs(read_as<sockaddr_in>(address).sin_port); }

// As an IPv6 address, into which those of IPv4 are mapped. Either family's "any" is all zeros.
in6_addr host_of(const std::string& address) {
  if (family_of(address) == AF_INET6) return read_as<sockaddr_in6>(address).sin6_addr;
  in6_addr host{};
  host.s6_addr32[3] = read_as<sockaddr_in>(address).sin_addr.s_addr;
  if (host.s6_addr32[3] != INADDR_ANY) host.s6_addr32[2] = htonl(0xffff);
  return host;
}

bool is_any(const in6_addr& host) { return IN6_IS_ADDR_UNSPECIFIED(&host); }
bool is_of_version_4(const in6_addr& host) { return IN6_IS_ADDR_V4MAPPED(&host); }
bool is_loopback(const in6_addr& host) {
  return IN6_IS_ADDR_LOOPBACK(&host) || (is_of_version_4(host) && host.s6_addr[12] == IN_LOOPBACKNET);
}

std::string address_for(int family, const in6_addr& host, std::uint16_t port) {
  if (family == AF_INET6) return bytes_of(sockaddr_in6{AF_INET6, htons(port), 0, host, 0});
  return bytes_of(sockaddr_in{AF_INET, htons(port), {host.s6_addr32[3]}, {}});
}

std::uint16_t choose_port() {
  std::uint16_t port = first_chosen_port;
  while (!descriptors().ports.insert(port).second) ++port;
  return port;
}

// Empty, with errno set, if the call's address does not suit the socket.
std::string address_given(const SystemCall& system, const Socket& socket) {
  const std::size_t size = socket.family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  if (system.pointer(1) == nullptr || static_cast<socklen_t>(system.size(2)) < size) return errno = EINVAL, "";
  system.call.touch_for_caller(system.pointer(1), size, Touch::read);
  std::string address(system.pointer<char>(1), size);
  return family_of(address) == socket.family ? address : (errno = EAFNOSUPPORT, "");
}

// Into the call's argument `at`, whose size the next one has.
int give_bytes(const SystemCall& system, std::size_t at, const std::string& bytes) {
  auto* const size = system.pointer<socklen_t>(at + 1);
  if (system.pointer(at) == nullptr || size == nullptr) return 0;
  system.call.touch_for_caller(system.pointer(at), std::min<std::size_t>(*size, bytes.size()), Touch::write);
  std::memcpy(system.pointer(at), bytes.data(), std::min<std::size_t>(*size, bytes.size()));
  *size = static_cast<socklen_t>(bytes.size());
  return 0;
}

// ---- Ports ----

bool has_option(const Socket& socket, int level, int name) {
  const auto found = socket.options.find({level, name});
  return found != socket.options.end() && read_as<int>(found->second) != 0;
}

bool covers_host(const Socket& bound, const in6_addr& host) {
  const in6_addr own = host_of(bound.own_address);
  if (!is_any(own)) return IN6_ARE_ADDR_EQUAL(&own, &host);
  if (bound.family == AF_INET) return is_of_version_4(host);
  return !is_of_version_4(host) || !has_option(bound, IPPROTO_IPV6, IPV6_V6ONLY);
}

bool is_port_taken(const Socket& socket, const std::string& address) {
  return std::ranges::any_of(descriptors().channels(), [&](const Channel& other) {
    if (!other.socket || !other.socket->holds_port || other.socket->family != socket.family) return false;
    const auto both_have = [&](int name) {
      return has_option(socket, SOL_SOCKET, name) && has_option(*other.socket, SOL_SOCKET, name);
    };
    if (both_have(SO_REUSEPORT) || (both_have(SO_REUSEADDR) && other.socket->listens_as.empty())) return false;
    return port_of(other.socket->own_address) == port_of(address) &&
           (is_any(host_of(address)) || covers_host(*other.socket, host_of(address)));
  });
}

Channel* listener_for(const in6_addr& host, std::uint16_t port) {
  for (Channel& channel : descriptors().channels()) {
    if (!channel.socket || !channel.socket->holds_port || channel.socket->listens_as.empty()) continue;
    const bool is_reached =
        covers_host(*channel.socket, host) && (is_loopback(host) || !is_any(host_of(channel.socket->own_address)));
    if (is_reached && port_of(channel.socket->own_address) == port) return &channel;
  }
  return nullptr;
}

// ---- The calls ----

// It also tells an edge-triggered epoll that the socket can be written to, as a connection that is made does.
void widen(int descriptor) {
  constexpr int most = INT_MAX / 2;
  setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &most, sizeof most);
}

// One that a static makes outlives the run, and so stays real.
Word creates_socket(SystemCall& system) {
  enter_kernel(system.call, system.action);
  const int family = system.number(0);
  const bool is_tcp = (family == AF_INET || family == AF_INET6) &&
                      (system.number(1) & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) == SOCK_STREAM &&
                      (system.number(2) == 0 || system.number(2) == IPPROTO_TCP) &&
                      system.call.thread().initialisers == 0;
  const int descriptor = is_tcp ? socket(AF_UNIX, system.number(1), 0) : as_int(system.make());
  note_opening(system.call, descriptor);
  if (!is_tcp || descriptor < 0) return descriptor;
  descriptors().create(descriptor);
  descriptors().channel_of(descriptor).socket = {family, address_for(family, {}, 0)};
  return descriptor;
}

// Takes the step, and calls `stand_in` if the socket is one of the run's.
template <Word (*stand_in)(SystemCall&, Channel&)>
Word for_socket(SystemCall& system) {
  enter_kernel(system.call, system.action);
  Channel& channel = descriptors().channel_of(system.number(0));
  return channel.socket ? stand_in(system, channel) : system.make();
}

Word binds(SystemCall& system, Channel& channel) {
  Socket& socket = *channel.socket;
  const std::string address = address_given(system, socket);
  if (address.empty()) return -1;
  if (port_of(socket.own_address) != 0) return fail_with(EINVAL);
  if (is_port_taken(socket, address)) return fail_with(EADDRINUSE);
  socket.own_address =
      address_for(socket.family, host_of(address), port_of(address) == 0 ? choose_port() : port_of(address));
  socket.holds_port = true;
  descriptors().ports.insert(port_of(socket.own_address));
  return 0;
}

// The backlog is as long as can be, so that a connect never waits.
Word listens(SystemCall& system, Channel& channel) {
  Socket& socket = *channel.socket;
  if (channel.peer != nullptr) return fail_with(EINVAL);
  if (!socket.listens_as.empty()) return 0;
  if (!std::exchange(socket.holds_port, true)) socket.own_address = address_for(socket.family, {}, choose_port());
  sockaddr_un name{AF_UNIX, {}};
  auto* const as_any = reinterpret_cast<sockaddr*>(&name);
  socklen_t size = sizeof name;
  const int descriptor = system.number(0);
  if (bind(descriptor, as_any, sizeof name.sun_family) != 0 || getsockname(descriptor, as_any, &size) != 0) return -1;
  socket.listens_as = bytes_of(name).substr(0, size);
  descriptors().has_listened = true;
  return listen(descriptor, INT_MAX);
}

// A real socket takes the place of the stand-in, if it is not refused.
int connect_outside(int descriptor, Channel& channel, const std::string& address) {
  const int real = socket(family_of(address), SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool is_connected =
      connect(real, reinterpret_cast<const sockaddr*>(address.data()), static_cast<socklen_t>(address.size())) == 0;
  const int error = errno;
  if (is_connected) {
    for (const auto& [name, value] : channel.socket->options)
      setsockopt(real, name.first, name.second, value.data(), static_cast<socklen_t>(value.size()));
    fcntl(real, F_SETFL, fcntl(descriptor, F_GETFL));
    dup3(real, descriptor, fcntl(descriptor, F_GETFD) == FD_CLOEXEC ? O_CLOEXEC : 0);
    channel = {};
    for (Descriptors::Interest& interest : descriptors().interests) {
      if (interest.descriptor != descriptor) continue;
      epoll_ctl(interest.epoll, EPOLL_CTL_ADD, descriptor, &interest.event);
      descriptors().channel_of(interest.epoll).is_private = false;
    }
  }
  close(real);
  return is_connected ? 0 : fail_with(error);
}

int connect_to(Channel& listener, int descriptor, Channel& client, const in6_addr& host) {
  const std::string& name = listener.socket->listens_as;
  if (connect(descriptor, reinterpret_cast<const sockaddr*>(name.data()), static_cast<socklen_t>(name.size())) != 0)
    return -1;
  widen(descriptor);
  Socket& socket = *client.socket;
  const std::uint16_t own_port = socket.holds_port ? port_of(socket.own_address) : choose_port();
  const std::uint16_t servers_port = port_of(listener.socket->own_address);
  socket.own_address = address_for(socket.family, host, own_port);
  socket.peers_address = address_for(socket.family, host, servers_port);
  const int family = listener.socket->family;
  Channel& server = descriptors().create_channel();
  server.socket = {.family = family,
                   .own_address = address_for(family, host, servers_port),
                   .peers_address = address_for(family, host, own_port),
                   .options = listener.socket->options};
  server.peer = &client;
  client.peer = &server;
  listener.socket->unaccepted.push_back(&server);
  return (fcntl(descriptor, F_GETFL) & O_NONBLOCK) != 0 ? fail_with(EINPROGRESS) : 0;
}

// The other end may take it before the call has succeeded.
Word connects(SystemCall& system) {
  enter_kernel(system.call, system.action);
  const int descriptor = system.number(0);
  Channel& channel = descriptors().channel_of(descriptor);
  system.call.thread().release(channel.written);
  if (!channel.socket) return system.make();
  descriptors().has_connected = true;
  if (channel.peer != nullptr || !channel.socket->listens_as.empty()) return fail_with(EISCONN);
  const std::string address = address_given(system, *channel.socket);
  if (address.empty()) return -1;
  const in6_addr own_loopback = channel.socket->family == AF_INET6
                                    ? in6addr_loopback
                                    : host_of(bytes_of(sockaddr_in{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}}));
  const in6_addr host = is_any(host_of(address)) ? own_loopback : host_of(address);
  if (Channel* const listener = listener_for(host, port_of(address))) {
    system.call.thread().release(listener->written);
    return connect_to(*listener, descriptor, channel, host);
  }
  if (is_loopback(host) && descriptors().ports.contains(port_of(address))) return fail_with(ECONNREFUSED);
  return connect_outside(descriptor, channel, address);
}

template <bool has_flags>
Word accepts(SystemCall& system) {
  Call& call = system.call;
  const int listener = system.number(0);
  step_in_kernel(call, system.action, Call::Kind::look);
  Channel& channel = descriptors().channel_of(listener);
  const bool may_wait = channel.socket && !channel.socket->listens_as.empty() && waits_on_run(listener, POLLIN);
  if (may_wait && !await_descriptor(call, system.action, listener, POLLIN)) return fail_with(EAGAIN);
  if (channel.socket && !channel.socket->holds_port) return call.read(Call::run().kernel()), fail_with(EINVAL);
  const int accepted =
      channel.socket ? accept4(listener, nullptr, nullptr, has_flags ? system.number(3) : 0) : as_int(system.make());
  call.read(Call::run().kernel());
  if (accepted < 0) return accepted;
  note_kernel_change(call);
  call.thread().acquire(channel.written);
  note_opening(call, accepted);
  if (!channel.socket) return accepted;
  Channel& server = *channel.socket->unaccepted.front();
  channel.socket->unaccepted.pop_front();
  descriptors().attach(accepted, server);
  widen(accepted);
  give_bytes(system, 1, server.socket->peers_address);
  return accepted;
}

Word tells_own_address(SystemCall& system, Channel& channel) {
  return give_bytes(system, 1, channel.socket->own_address);
}

Word tells_peers_address(SystemCall& system, Channel& channel) {
  return channel.peer == nullptr ? fail_with(ENOTCONN) : give_bytes(system, 1, channel.socket->peers_address);
}

// The options of TCP and IP are remembered, and have no effect.
bool is_for_stand_in(const SystemCall& system) {
  return system.number(1) == SOL_SOCKET && system.number(2) != SO_REUSEPORT;
}

Word sets_option(SystemCall& system, Channel& channel) {
  if (is_for_stand_in(system) && as_int(system.make()) != 0) return -1;
  channel.socket->options[{system.number(1), system.number(2)}].assign(system.pointer<char>(3),
                                                                       static_cast<socklen_t>(system.size(4)));
  return 0;
}

Word tells_option(SystemCall& system, Channel& channel) {
  const std::pair name(system.number(1), system.number(2));
  if (name == std::pair(SOL_SOCKET, SO_DOMAIN)) return give_bytes(system, 3, bytes_of(channel.socket->family));
  if (name == std::pair(SOL_SOCKET, SO_PROTOCOL)) return give_bytes(system, 3, bytes_of(int{IPPROTO_TCP}));
  if (is_for_stand_in(system)) return system.make();
  const auto found = channel.socket->options.find(name);
  return give_bytes(
      system, 3,
      found != channel.socket->options.end() ? found->second : std::string(*system.pointer<socklen_t>(4), 0));
}

// What it has been sent is read first, or its peer would get a reset.
void stop_lingering(Socket& socket) {
  if (socket.lingering < 0) return;
  std::string unread(page_size, 0);
  while (recv(socket.lingering, unread.data(), unread.size(), MSG_DONTWAIT) > 0) {
  }
  close(std::exchange(socket.lingering, -1));
}

}  // namespace

// The peer of a closed Unix socket gets POLLHUP and EPIPE at once. Under TCP it sees only the end of the data, until it
// has sent something more. So the stand-in is only shut down until then.
void close_socket(int descriptor, Channel& channel) {
  channel.socket->holds_port = false;
  if (channel.peer == nullptr) return;
  if (channel.peer->socket->lingering >= 0) return stop_lingering(*channel.peer->socket);
  if (int unread = 0; ioctl(descriptor, FIONREAD, &unread) != 0 || unread > 0) return;
  for (const Descriptors::Interest& interest : descriptors().interests) {
    if (interest.descriptor == descriptor) epoll_ctl(interest.epoll, EPOLL_CTL_DEL, descriptor, nullptr);
  }
  shutdown(descriptor, SHUT_WR);
  channel.socket->lingering = copy_aside(descriptor);
}

void note_sent(Channel& channel) {
  if (channel.socket && channel.peer != nullptr) stop_lingering(*channel.peer->socket);
}

TPE_SYSTEM_CALL(socket, creates_socket)
TPE_DESCRIPTOR_CALL(bind, for_socket<binds>)
TPE_DESCRIPTOR_CALL(listen, for_socket<listens>)
TPE_DESCRIPTOR_CALL(connect, connects)
TPE_DESCRIPTOR_CALL(accept, accepts<false>)
TPE_DESCRIPTOR_CALL(accept4, accepts<true>)
TPE_DESCRIPTOR_CALL(getsockname, for_socket<tells_own_address>)
TPE_DESCRIPTOR_CALL(getpeername, for_socket<tells_peers_address>)
TPE_DESCRIPTOR_CALL(setsockopt, for_socket<sets_option>)
TPE_DESCRIPTOR_CALL(getsockopt, for_socket<tells_option>)

}  // namespace tpe::checking
