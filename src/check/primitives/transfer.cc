// Sending and receiving data, which comes after all that its sender did before.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <span>
#include <vector>

#include "src/check/primitives/system_call.h"

namespace tpe::checking {
namespace {

// Where a call's data is: in no place, in the next two arguments, in a list of iovec, in a msghdr, or in an eventfd_t.
enum class Data { none, buffer, list, message, count };

// For a call that has no argument of flags.
constexpr std::size_t no_flags = 0;

// The part of a call's data that is still to be moved.
class Remainder {
 public:
  Remainder(const SystemCall& system, Data data) : call_(system.call), is_count_(data == Data::count) {
    const iovec whole{system.pointer(1), is_count_ ? sizeof(std::uint64_t) : system.size(2)};
    std::span<const iovec> parts(&whole, data == Data::none ? 0 : 1);
    if (data == Data::list) parts = {system.pointer<iovec>(1), static_cast<std::size_t>(system.number(2))};
    if (data == Data::message) parts = {system.pointer<msghdr>(1)->msg_iov, system.pointer<msghdr>(1)->msg_iovlen};
    parts_.assign(parts.rbegin(), parts.rend());
  }

  // `size` is what the call has returned.
  void move(std::size_t size, Touch touch, bool is_random = false) {
    for (size = is_count_ ? sizeof(std::uint64_t) : size; !parts_.empty(); parts_.pop_back()) {
      iovec& part = parts_.back();
      const std::size_t length = std::min(size, part.iov_len);
      call_.touch_for_caller(part.iov_base, length, touch);
      if (is_random) fill_at_random(call_, part.iov_base, length);
      part = {static_cast<char*>(part.iov_base) + length, part.iov_len - length};
      size -= length;
      if (part.iov_len > 0) return;
    }
  }

  [[nodiscard]] bool is_empty() const { return parts_.empty(); }
  [[nodiscard]] const iovec& next() const { return parts_.back(); }

 private:
  Call& call_;
  const bool is_count_;
  std::vector<iovec> parts_;  // the last comes first
};

int flags_of(const SystemCall& system, std::size_t argument) {
  return argument == no_flags ? 0 : system.number(argument);
}

template <class Attempt>
int without_blocking(int descriptor, Attempt attempt) {
  const int flags = fcntl(descriptor, F_GETFL);
  fcntl(descriptor, F_SETFL, flags | O_NONBLOCK);
  const int result = as_int(attempt());
  const int error = errno;
  fcntl(descriptor, F_SETFL, flags);
  errno = error;
  return result;
}

// Returns false if the socket's own time-out ends the wait.
bool wait_again(const SystemCall& system, short direction) {
  step_in_kernel(system.call, system.action, Call::Kind::change);
  if (await_descriptor(system.call, system.action, system.number(0), direction)) return true;
  errno = EAGAIN;
  return false;
}

void note_sending(const SystemCall& system) {
  note_kernel_change(system.call);
  system.call.thread().release(descriptors().channel_from(system.number(0)).written);
  note_sent(descriptors().channel_of(system.number(0)));
}

// In pieces, as a reader makes room.
int send_all(const SystemCall& system, Data data, int flags) {
  const int descriptor = system.number(0);
  std::optional<Remainder> rest;
  int sent = 0;
  do {
    const int count = without_blocking(descriptor, [&] {
      if (!rest) return system.make();
      const auto [start, size] = rest->next();
      return flags == 0 ? write(descriptor, start, size) : send(descriptor, start, size, flags);
    });
    if (count < 0 && errno != EAGAIN) break;
    if (count < 0) continue;
    if (!rest) rest.emplace(system, data);
    rest->move(static_cast<std::size_t>(count), Touch::read);
    note_sending(system);
    sent += count;
    if (rest->is_empty()) return sent;
  } while (wait_again(system, POLLOUT));
  return sent > 0 ? sent : -1;
}

int send_once(const SystemCall& system, Data data) {
  const int count = as_int(system.make());
  if (count < 0) return count;
  Remainder(system, data).move(static_cast<std::size_t>(count), Touch::read);
  note_sending(system);
  return count;
}

template <Data data, std::size_t flags_at = no_flags>
Word sends(SystemCall& system) {
  enter_kernel(system.call, system.action);
  const int flags = flags_of(system, flags_at);
  if (descriptors().channel_of(system.number(0)).socket)
    system.words[4] = system.words[5] = 0;  // TCP ignores an address
  const bool may_wait = (flags & MSG_DONTWAIT) == 0 && waits_on_run(system.number(0), POLLOUT);
  const int count = may_wait ? send_all(system, data, flags) : send_once(system, data);
  if (count >= 0 || errno != EPIPE || (flags & MSG_NOSIGNAL) != 0 || whole_program == nullptr) return count;
  raise_signal(system.call, SIGPIPE);
  return fail_with(EPIPE);
}

// It also ends a read at its own end.
Word shuts_down(SystemCall& system) {
  enter_kernel(system.call, system.action);
  Descriptors::Channel& channel = descriptors().channel_of(system.number(0));
  if (channel.socket && channel.peer == nullptr && channel.socket->listens_as.empty()) return fail_with(ENOTCONN);
  const Word result = system.make();
  if (as_int(result) != 0) return result;
  if (channel.socket && channel.peer == nullptr && system.number(1) != SHUT_WR) channel.socket->holds_port = false;
  system.call.thread().release(descriptors().channel_from(system.number(0)).written);
  system.call.thread().release(channel.written);
  return result;
}

void note_receipt(const SystemCall& system, Remainder& rest, int count) {
  Descriptors::Channel& channel = descriptors().channel_of(system.number(0));
  note_kernel_change(system.call);
  system.call.thread().acquire(channel.written);
  rest.move(static_cast<std::size_t>(count), Touch::write, channel.is_random && whole_program != nullptr);
}

// For MSG_WAITALL, after the first piece.
int receive_rest(const SystemCall& system, Remainder& rest, int flags) {
  int received = 0;
  while (!rest.is_empty() && wait_again(system, POLLIN)) {
    const auto count = static_cast<int>(recv(system.number(0), rest.next().iov_base, rest.next().iov_len, flags));
    if (count < 0) break;
    note_receipt(system, rest, count);
    if (count == 0) break;
    received += count;
  }
  return received;
}

bool is_stream(int descriptor) {
  int type = 0;
  socklen_t size = sizeof type;
  return getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

// A call that finds nothing changes nothing, so a loop of them is a spin.
template <Data data, std::size_t flags_at = no_flags>
Word receives(SystemCall& system) {
  const int descriptor = system.number(0);
  const int flags = flags_of(system, flags_at);
  step_in_kernel(system.call, system.action, Call::Kind::look);
  const Descriptors::Channel& channel = descriptors().channel_of(descriptor);
  if (channel.socket && channel.peer == nullptr) return fail_with(ENOTCONN);
  const bool may_wait =
      (flags & MSG_DONTWAIT) == 0 && (data != Data::buffer || system.size(2) > 0) && waits_on_run(descriptor, POLLIN);
  if (may_wait && !await_descriptor(system.call, system.action, descriptor, POLLIN)) return fail_with(EAGAIN);
  const bool waits_for_all = may_wait && (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && is_stream(descriptor);
  if (waits_for_all) system.words[flags_at] = flags & ~MSG_WAITALL;
  const int count = as_int(system.make());
  system.call.read(Call::run().kernel());
  if (count < 0) return count;
  Remainder rest(system, data);
  note_receipt(system, rest, count);
  return waits_for_all && count > 0 ? count + receive_rest(system, rest, flags & ~MSG_WAITALL) : count;
}

// TCP does not say who has sent the data, and its stand-in would.
template <Data data, std::size_t flags_at>
Word receives_with_sender(SystemCall& system) {
  const Word count = receives<data, flags_at>(system);
  if (count < 0 || !descriptors().channel_of(system.number(0)).socket) return count;
  socklen_t* const size =
      data == Data::message ? &system.pointer<msghdr>(1)->msg_namelen : system.pointer<socklen_t>(5);
  if (size != nullptr) *size = 0;
  return count;
}

}  // namespace

TPE_DESCRIPTOR_CALL(write, sends<Data::buffer>)
TPE_DESCRIPTOR_CALL(pwrite, sends<Data::buffer>)
TPE_DESCRIPTOR_CALL(pwrite64, sends<Data::buffer>)
TPE_DESCRIPTOR_CALL(send, (sends<Data::buffer, 3>))
TPE_DESCRIPTOR_CALL(sendto, (sends<Data::buffer, 3>))
TPE_DESCRIPTOR_CALL(writev, sends<Data::list>)
TPE_DESCRIPTOR_CALL(pwritev, sends<Data::list>)
TPE_DESCRIPTOR_CALL(pwritev64, sends<Data::list>)
TPE_DESCRIPTOR_CALL(sendmsg, (sends<Data::message, 2>))
TPE_DESCRIPTOR_CALL(eventfd_write, sends<Data::none>)
TPE_DESCRIPTOR_CALL(shutdown, shuts_down)
TPE_DESCRIPTOR_CALL(sendfile, sends<Data::none>)
TPE_DESCRIPTOR_CALL(sendfile64, sends<Data::none>)
TPE_DESCRIPTOR_CALL(sendmmsg, (sends<Data::none, 3>))

TPE_DESCRIPTOR_CALL(read, receives<Data::buffer>)
TPE_DESCRIPTOR_CALL(pread, receives<Data::buffer>)
TPE_DESCRIPTOR_CALL(pread64, receives<Data::buffer>)
TPE_DESCRIPTOR_CALL(recv, (receives<Data::buffer, 3>))
TPE_DESCRIPTOR_CALL(recvfrom, (receives_with_sender<Data::buffer, 3>))
TPE_DESCRIPTOR_CALL(readv, receives<Data::list>)
TPE_DESCRIPTOR_CALL(preadv, receives<Data::list>)
TPE_DESCRIPTOR_CALL(preadv64, receives<Data::list>)
TPE_DESCRIPTOR_CALL(recvmsg, (receives_with_sender<Data::message, 2>))
TPE_DESCRIPTOR_CALL(recvmmsg, (receives<Data::none, 3>))
TPE_DESCRIPTOR_CALL(eventfd_read, receives<Data::count>)

}  // namespace tpe::checking
