// The C library's streams, whose own system calls are not seen. Logging is no step: it would only multiply the
// schedules.
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "src/check/primitives/seen.h"
#include "src/check/primitives/system_call.h"

namespace tpe::checking {
namespace {

bool is_log(const std::FILE* stream) { return stream == stdout || stream == stderr || stream == nullptr; }

bool holds_lock(const Call& call, const Object& lock) { return std::ranges::count(lock.holders, &call.thread()) > 0; }

// It waits while another thread has the stream locked.
void use_stream(Call& call, const Action& action, const std::FILE* stream, Patience patience = {}) {
  if (is_log(stream)) return;
  const Object& lock = Call::run().object_at(stream);
  step_in_kernel(call, action, Call::Kind::change,
                 {.until_set = holds_lock(call, lock) ? nullptr : &lock.is_available, .deadline = patience.deadline});
  note_kernel_change(call);
  if (stream == stdin) fetch_input(call);
  call.touch(stream, 1, Touch::atomic_read);
  release_to_other_end(call, stream->_fileno);
}

template <std::size_t argument>
Word uses_stream(SystemCall& system) {
  use_stream(system.call, system.action, system.pointer<std::FILE>(argument));
  return system.make();
}

template <Touch touch>
Word moves_items(SystemCall& system) {
  const Word count = uses_stream<3>(system);
  const std::size_t size = static_cast<std::size_t>(count) * system.size(1);
  system.call.touch_for_caller(system.pointer(0), size, touch);
  if (touch == Touch::write && whole_program != nullptr &&
      descriptors().channel_of(system.pointer<std::FILE>(3)->_fileno).is_random)
    fill_at_random(system.call, system.pointer(0), size);
  return count;
}

template <std::size_t argument, Touch touch>
Word moves_text(SystemCall& system) {
  const Word result = uses_stream<argument>(system);
  const char* const text = system.pointer<char>(0);
  if (touch == Touch::read || result != 0) system.call.touch_for_caller(text, std::strlen(text) + 1, touch);
  return result;
}

template <const Patience& patience>
Word locks_stream(SystemCall& system) {
  const std::FILE* const stream = system.pointer<std::FILE>(0);
  if (is_log(stream)) return system.make();
  use_stream(system.call, system.action, stream, patience);
  Object& lock = Call::run().object_at(stream);
  if (lock.is_available) return take_mutex(system.call, lock), 0;
  if (!holds_lock(system.call, lock)) return patience.error;
  return ++lock.count, 0;
}

Word unlocks_stream(SystemCall& system) {
  const std::FILE* const stream = system.pointer<std::FILE>(0);
  Object& lock = Call::run().object_at(stream);
  if (!holds_lock(system.call, lock)) return system.make();
  use_stream(system.call, system.action, stream);
  if (--lock.count == 0) release_mutex(system.call, lock);
  return 0;
}

Word opens_stream(SystemCall& system) {
  const Word stream = steps(system);
  if (stream != 0) note_opening(system.call, std::bit_cast<std::FILE*>(stream)->_fileno);
  return stream;
}

Word reads_standard_input(SystemCall& system) {
  use_stream(system.call, system.action, stdin);
  return system.make();
}

constexpr Patience for_ever;
constexpr Action uses_file{"uses a FILE", "waits for a FILE"};

}  // namespace

TPE_SYSTEM_CALL(fopen, opens_stream)
TPE_SYSTEM_CALL(fopen64, opens_stream)
TPE_SYSTEM_CALL(getchar, reads_standard_input)
TPE_SYSTEM_CALL(__uflow, uses_stream<0>)
TPE_SYSTEM_CALL(fflush, uses_stream<0>)
TPE_SYSTEM_CALL(fgetc, uses_stream<0>)
TPE_SYSTEM_CALL(getc, uses_stream<0>)
TPE_SYSTEM_CALL(vfprintf, uses_stream<0>)
TPE_SYSTEM_CALL(fseek, uses_stream<0>)
TPE_SYSTEM_CALL(ftell, uses_stream<0>)
TPE_SYSTEM_CALL(fseeko, uses_stream<0>)
TPE_SYSTEM_CALL(fseeko64, uses_stream<0>)
TPE_SYSTEM_CALL(ftello, uses_stream<0>)
TPE_SYSTEM_CALL(ftello64, uses_stream<0>)
TPE_SYSTEM_CALL(fgetpos, uses_stream<0>)
TPE_SYSTEM_CALL(fgetpos64, uses_stream<0>)
TPE_SYSTEM_CALL(fsetpos, uses_stream<0>)
TPE_SYSTEM_CALL(fsetpos64, uses_stream<0>)
TPE_SYSTEM_CALL(rewind, uses_stream<0>)
TPE_SYSTEM_CALL(feof, uses_stream<0>)
TPE_SYSTEM_CALL(ferror, uses_stream<0>)
TPE_SYSTEM_CALL(clearerr, uses_stream<0>)
TPE_SYSTEM_CALL(__isoc99_vfscanf, uses_stream<0>)
TPE_SYSTEM_CALL(__isoc23_vfscanf, uses_stream<0>)
TPE_SYSTEM_CALL(ungetc, uses_stream<1>)
TPE_SYSTEM_CALL(fputs, (moves_text<1, Touch::read>))
TPE_SYSTEM_CALL(fputc, uses_stream<1>)
TPE_SYSTEM_CALL(putc, uses_stream<1>)
TPE_SYSTEM_CALL(fgets, (moves_text<2, Touch::write>))
TPE_SYSTEM_CALL(fread, moves_items<Touch::write>)
TPE_SYSTEM_CALL(fwrite, moves_items<Touch::read>)
TPE_SYSTEM_CALL(flockfile, locks_stream<for_ever>)
TPE_SYSTEM_CALL(ftrylockfile, locks_stream<only_tries>)
TPE_SYSTEM_CALL(funlockfile, unlocks_stream)

// The real call is made after the Call has ended, so that its free is seen.
int on_fclose(std::FILE* stream) asm("fclose");
int on_fclose(std::FILE* stream) {
  static constexpr Action action{"calls fclose", "is blocked in fclose"};
  if (Call call; call) {
    use_stream(call, action, stream);
    if (!is_log(stream)) note_closing(call, fileno(stream));
  }
  return TPE_REAL(fclose)(stream);
}

// These too allocate for the program.
TPE_SEEN(Word, on_getline, "getline", (Word line, Word room, std::FILE* stream), (line, room, stream),
         use_stream(call, uses_file, stream))
#define TPE_GET_UNTIL(name, symbol)                                                                           \
  TPE_SEEN(Word, name, symbol, (Word line, Word room, int end, std::FILE* stream), (line, room, end, stream), \
           use_stream(call, uses_file, stream))
TPE_GET_UNTIL(on_getdelim, "getdelim")
TPE_GET_UNTIL(on_inlined_getline, "__getdelim")

#define TPE_FORMATS(name, symbol, with_list)                                                     \
  int name(std::FILE* stream, const char* pattern, ...) asm(symbol);                             \
  int name(std::FILE* stream, const char* pattern, ...) {                                        \
    static constexpr Action action{"calls " symbol, "is blocked in " symbol};                    \
    if (Call call; call) use_stream(call, action, stream);                                       \
    std::va_list arguments;                                                                      \
    va_start(arguments, pattern);                                                                \
    const int result = TPE_REAL_NAMED(vfprintf, with_list, nullptr)(stream, pattern, arguments); \
    va_end(arguments);                                                                           \
    return result;                                                                               \
  }
TPE_FORMATS(on_fprintf, "fprintf", "vfprintf")
TPE_FORMATS(on_fscanf, "__isoc99_fscanf", "__isoc99_vfscanf")
TPE_FORMATS(on_newer_fscanf, "__isoc23_fscanf", "__isoc23_vfscanf")

#define TPE_SCANS(name, symbol, with_list)                                                      \
  int name(const char* pattern, ...) asm(symbol);                                               \
  int name(const char* pattern, ...) {                                                          \
    if (Call call; call) use_stream(call, uses_file, stdin);                                    \
    std::va_list arguments;                                                                     \
    va_start(arguments, pattern);                                                               \
    const int result = TPE_REAL_NAMED(vfprintf, with_list, nullptr)(stdin, pattern, arguments); \
    va_end(arguments);                                                                          \
    return result;                                                                              \
  }
TPE_SCANS(on_scanf, "__isoc99_scanf", "__isoc99_vfscanf")
TPE_SCANS(on_newer_scanf, "__isoc23_scanf", "__isoc23_vfscanf")

}  // namespace tpe::checking
