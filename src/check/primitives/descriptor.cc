// Opening, duplicating and closing descriptors.
#include <fcntl.h>
#include <sys/stat.h>

#include "src/check/primitives/system_call.h"

namespace tpe::checking {
namespace {

void fail_if_found(std::optional<Finding> finding) {
  if (finding && !Call::run().is_redundant()) Call::run().fail(std::move(*finding));
}

Word opens(SystemCall& system) {
  const Word result = steps(system);
  note_opening(system.call, as_int(result));
  return result;
}

Word creates_one(SystemCall& system) {
  const Word result = opens(system);
  if (as_int(result) >= 0) descriptors().create(as_int(result));
  return result;
}

enum class Ends { of_pipe, of_sockets };

template <Ends kind>
Word creates_two(SystemCall& system) {
  const Word result = steps(system);
  if (as_int(result) < 0) return result;
  const int* const ends = system.pointer<int>(kind == Ends::of_pipe ? 0 : 3);
  system.call.touch_for_caller(ends, 2 * sizeof(int), Touch::write);
  note_opening(system.call, ends[0]);
  note_opening(system.call, ends[1]);
  if (kind == Ends::of_sockets) {
    descriptors().create_pair(ends[0], ends[1]);
  } else {
    descriptors().create(ends[0]);
    descriptors().join(ends[0], ends[1]);
  }
  return result;
}

Word duplicates(SystemCall& system) {
  const Word result = opens(system);
  if (as_int(result) >= 0) descriptors().join(system.number(0), as_int(result));
  return result;
}

// The number is never free, so other threads may go on using it.
Word duplicates_onto(SystemCall& system) {
  enter_kernel(system.call, system.action);
  release_to_other_end(system.call, system.number(1));
  const Word result = system.make();
  if (as_int(result) < 0 || system.number(0) == system.number(1)) return result;
  descriptors().close(system.number(1));
  descriptors().join(system.number(0), system.number(1));
  return result;
}

// F_GETFD is the way to ask whether a descriptor is open.
Word controls(SystemCall& system) {
  if (system.number(1) == F_GETFD) system.call.descriptor = -1;
  return system.number(1) == F_DUPFD || system.number(1) == F_DUPFD_CLOEXEC ? duplicates(system) : steps(system);
}

// It is no use that standard input must be fetched for.
Word closes(SystemCall& system) {
  const int descriptor = system.number(0);
  system.call.step(system.action, &Call::run().kernel(), Call::Kind::change, {}, descriptor);
  Call::run().note_outside_effect();
  note_kernel_change(system.call);
  if (whole_program != nullptr && whole_program->streams.is_checkers(descriptor)) return fail_with(EBADF);
  note_closing(system.call, descriptor);
  return system.make();
}

}  // namespace

void note_opening(Call& call, int descriptor) {
  if (descriptor >= 0) Call::run().descriptor_lives.open(descriptor, call.access_here(Touch::write));
}

void note_use(Call& call, int descriptor) {
  if (descriptor < 0) return;
  if (descriptor == STDIN_FILENO) fetch_input(call);
  fail_if_found(Call::run().descriptor_lives.use(descriptor, call.access_here(Touch::read), call.thread().clock));
}

void note_closing(Call& call, int descriptor) {
  if (descriptor < 0) return;
  const Access access = call.access_here(Touch::free);
  fail_if_found(Call::run().descriptor_lives.use(descriptor, access, call.thread().clock));
  fail_if_found(Call::run().descriptor_lives.close(descriptor, access, call.thread().clock));
  release_to_other_end(call, descriptor);
  Descriptors::Channel& channel = descriptors().channel_of(descriptor);
  if (channel.socket && descriptors().is_only_way_to(channel)) close_socket(descriptor, channel);
  descriptors().close(descriptor);
}

void fetch_input(const Call& call) {
  if (whole_program == nullptr) return;
  Call::run().note_outside_effect();
  if (!whole_program->streams.fetch_input())
    call.refuse("standard input has more than 256 MiB, or cannot be read", "Redirect it from a file.");
}

void release_to_other_end(Call& call, int descriptor) {
  struct stat file{};
  if (descriptor < 0 || fstat(descriptor, &file) != 0 || !(S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode))) return;
  call.thread().release(descriptors().channel_from(descriptor).written);
}

TPE_SYSTEM_CALL(open, opens)
TPE_SYSTEM_CALL(open64, opens)
TPE_SYSTEM_CALL(openat, opens)
TPE_SYSTEM_CALL(openat64, opens)
TPE_SYSTEM_CALL(creat, opens)
TPE_SYSTEM_CALL(creat64, opens)
TPE_SYSTEM_CALL(memfd_create, opens)
TPE_SYSTEM_CALL(shm_open, opens)
TPE_SYSTEM_CALL(mkstemp, opens)
TPE_SYSTEM_CALL(mkstemp64, opens)
TPE_SYSTEM_CALL(eventfd, creates_one)
TPE_SYSTEM_CALL(epoll_create, creates_one)
TPE_SYSTEM_CALL(epoll_create1, creates_one)
TPE_SYSTEM_CALL(pipe, creates_two<Ends::of_pipe>)
TPE_SYSTEM_CALL(pipe2, creates_two<Ends::of_pipe>)
TPE_SYSTEM_CALL(socketpair, creates_two<Ends::of_sockets>)
TPE_DESCRIPTOR_CALL(dup, duplicates)
TPE_DESCRIPTOR_CALL(dup2, duplicates_onto)
TPE_DESCRIPTOR_CALL(dup3, duplicates_onto)
TPE_DESCRIPTOR_CALL(fcntl, controls)
TPE_DESCRIPTOR_CALL(fcntl64, controls)
TPE_DESCRIPTOR_CALL(close, closes)

}  // namespace tpe::checking
