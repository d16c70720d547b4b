// What would differ from one process to the next. In a whole program's runs it follows from the seed.
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "src/check/primitives/system_call.h"

namespace tpe::checking {
namespace {

template <class T>
T at_random(Call& call) {
  T value{};
  fill_at_random(call, &value, sizeof value);
  return value;
}

Word fills(SystemCall& system) {
  system.call.touch_for_caller(system.pointer(0), system.size(1), Touch::write);
  fill_at_random(system.call, system.pointer(0), system.size(1));
  return system.words[1];
}

Word fills_with_entropy(SystemCall& system) {
  constexpr std::size_t most = 256;
  return system.size(1) > most ? fail_with(EIO) : (fills(system), 0);
}

Word draws(SystemCall& system) { return at_random<std::uint32_t>(system.call); }

Word draws_below(SystemCall& system) {
  return static_cast<Word>(at_random<std::uint64_t>(system.call) %
                           std::max(static_cast<std::uint32_t>(system.words[0]), 1U));
}

// The threads share one sequence, so their order matters. It is no step, or a long loop of them would be a livelock.
Word draws_from_sequence(SystemCall& system) {
  Object& sequence = Call::run().object_at(&whole_program->seed);
  system.call.write(sequence);
  system.call.thread().loop.forget();
  return system.make();
}

Word tells_process_id(SystemCall& /*system*/) { return id_of_thread(0); }

// The kernel knows the thread that lends its identity.
template <std::size_t argument>
Word names_thread(SystemCall& system) {
  const auto index = static_cast<std::size_t>(system.number(argument) - id_of_thread(0));
  if (index < Call::run().threads().size()) system.words[argument] = Call::run().homes.kernel_id_of(index);
  if (system.number(argument) == 0) system.words[argument] = Call::run().homes.kernel_id_of(system.call.thread().index);
  return system.make();
}

}  // namespace

// Each thread has a sequence of its own, so that drawing from it conflicts with nothing.
void fill_at_random(Call& call, void* bytes, std::size_t size) {
  call.thread().loop.forget();
  for (std::size_t offset = 0; offset < size; offset += sizeof(std::uint64_t)) {
    engine::Fingerprint word{whole_program->seed, call.thread().index};
    word.add(call.thread().random_words++);
    std::memcpy(static_cast<char*>(bytes) + offset, &word.high, std::min(size - offset, sizeof word.high));
  }
}

pid_t id_of_thread(std::size_t index) {
  return whole_program != nullptr ? whole_program->process_id + static_cast<pid_t>(index)
                                  : Call::run().homes.kernel_id_of(index);
}

#define TPE_RANDOM_DEVICE "_ZNSt13random_device9_M_getvalEv"
unsigned on_random_device(void* device) asm(TPE_RANDOM_DEVICE);
unsigned on_random_device(void* device) {
  if (Call call; call && whole_program != nullptr) return at_random<unsigned>(call);
  return TPE_REAL_NAMED(on_random_device, TPE_RANDOM_DEVICE, nullptr)(device);
}

TPE_PROGRAM_CALL(getrandom, fills)
TPE_PROGRAM_CALL(getentropy, fills_with_entropy)
TPE_PROGRAM_CALL(arc4random, draws)
TPE_PROGRAM_CALL(arc4random_buf, fills)
TPE_PROGRAM_CALL(arc4random_uniform, draws_below)
TPE_PROGRAM_CALL(rand, draws_from_sequence)
TPE_PROGRAM_CALL(random, draws_from_sequence)
TPE_PROGRAM_CALL(getpid, tells_process_id)
TPE_PROGRAM_CALL(sched_getaffinity, names_thread<0>)
TPE_PROGRAM_CALL(sched_setaffinity, names_thread<0>)
TPE_PROGRAM_CALL(getpriority, names_thread<1>)
TPE_PROGRAM_CALL(setpriority, names_thread<1>)

}  // namespace tpe::checking
