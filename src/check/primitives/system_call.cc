// A system call is a step, since it is a shared access like any other: without one, no thread would ever be preempted
// between testing a flag and using a descriptor. Those that need no more than that are listed here.
#include "src/check/primitives/system_call.h"

namespace tpe::checking {

void step_in_kernel(Call& call, const Action& action, Call::Kind kind, const Call::Wait& wait) {
  Call::run().note_outside_effect();
  call.step(action, &Call::run().kernel(), kind, wait, call.descriptor);
  note_use(call, call.descriptor);
  expire_timers(call);
}

void note_kernel_change(Call& call) {
  Object& kernel = Call::run().kernel();
  call.change(kernel);
  for (Thread* const waiter : kernel.waiters) waiter->is_woken = true;
  kernel.waiters.clear();
}

void enter_kernel(Call& call, const Action& action) {
  step_in_kernel(call, action, Call::Kind::change);
  note_kernel_change(call);
}

Word steps(SystemCall& system) {
  enter_kernel(system.call, system.action);
  return system.make();
}

namespace {

Word spawns(SystemCall& system) {
  descriptors().make_all_public();
  return steps(system);
}

}  // namespace

TPE_SYSTEM_CALL(posix_spawn, spawns)
TPE_SYSTEM_CALL(posix_spawnp, spawns)
TPE_SYSTEM_CALL(popen, spawns)
TPE_SYSTEM_CALL(system, spawns)

TPE_DESCRIPTOR_CALL(splice, steps)
TPE_DESCRIPTOR_CALL(tee, steps)
TPE_DESCRIPTOR_CALL(copy_file_range, steps)
TPE_DESCRIPTOR_CALL(posix_fallocate, steps)
TPE_DESCRIPTOR_CALL(fchown, steps)
TPE_DESCRIPTOR_CALL(futimens, steps)
TPE_DESCRIPTOR_CALL(ioctl, steps)
TPE_DESCRIPTOR_CALL(flock, steps)
TPE_DESCRIPTOR_CALL(lockf, steps)
TPE_DESCRIPTOR_CALL(lockf64, steps)
TPE_DESCRIPTOR_CALL(lseek, steps)
TPE_DESCRIPTOR_CALL(lseek64, steps)
TPE_DESCRIPTOR_CALL(fsync, steps)
TPE_DESCRIPTOR_CALL(fdatasync, steps)
TPE_DESCRIPTOR_CALL(ftruncate, steps)
TPE_DESCRIPTOR_CALL(ftruncate64, steps)
TPE_DESCRIPTOR_CALL(fallocate, steps)
TPE_DESCRIPTOR_CALL(fallocate64, steps)
TPE_DESCRIPTOR_CALL(fstat, steps)
TPE_DESCRIPTOR_CALL(fstat64, steps)
TPE_DESCRIPTOR_CALL(fchmod, steps)
TPE_DESCRIPTOR_CALL(inotify_add_watch, steps)
TPE_DESCRIPTOR_CALL(inotify_rm_watch, steps)

TPE_SYSTEM_CALL(chown, steps)
TPE_SYSTEM_CALL(fchmodat, steps)
TPE_SYSTEM_CALL(utimensat, steps)
TPE_SYSTEM_CALL(readlinkat, steps)
TPE_SYSTEM_CALL(renameat2, steps)
TPE_SYSTEM_CALL(shm_unlink, steps)
TPE_SYSTEM_CALL(truncate, steps)
TPE_SYSTEM_CALL(truncate64, steps)
TPE_SYSTEM_CALL(stat, steps)
TPE_SYSTEM_CALL(stat64, steps)
TPE_SYSTEM_CALL(lstat, steps)
TPE_SYSTEM_CALL(lstat64, steps)
TPE_SYSTEM_CALL(fstatat, steps)
TPE_SYSTEM_CALL(fstatat64, steps)
TPE_SYSTEM_CALL(statx, steps)
TPE_SYSTEM_CALL(access, steps)
TPE_SYSTEM_CALL(faccessat, steps)
TPE_SYSTEM_CALL(mkdir, steps)
TPE_SYSTEM_CALL(mkdirat, steps)
TPE_SYSTEM_CALL(rmdir, steps)
TPE_SYSTEM_CALL(unlink, steps)
TPE_SYSTEM_CALL(unlinkat, steps)
TPE_SYSTEM_CALL(remove, steps)
TPE_SYSTEM_CALL(rename, steps)
TPE_SYSTEM_CALL(renameat, steps)
TPE_SYSTEM_CALL(link, steps)
TPE_SYSTEM_CALL(linkat, steps)
TPE_SYSTEM_CALL(symlink, steps)
TPE_SYSTEM_CALL(symlinkat, steps)
TPE_SYSTEM_CALL(readlink, steps)
TPE_SYSTEM_CALL(chmod, steps)
TPE_SYSTEM_CALL(chdir, steps)
TPE_SYSTEM_CALL(mkfifo, steps)
TPE_SYSTEM_CALL(opendir, steps)
TPE_SYSTEM_CALL(waitpid, steps)

}  // namespace tpe::checking
