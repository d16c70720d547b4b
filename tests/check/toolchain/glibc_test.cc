// Each call that the checker replaces, against the real one: a body is run on real threads and then under every
// schedule, and must note the same results both ways.
#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "tests/check/toolchain/verdicts.h"

extern "C" void* exit_through_handlers(void* total);
extern "C" void call_from_c(void (*function)());

// NOLINTBEGIN(concurrency-mt-unsafe)
namespace {

using namespace tpe::testing;

std::string notes;

void note(const char* call, long result) {
  const int error = result == -1 ? errno : 0;
  notes += call + (" = " + std::to_string(result)) + (error == 0 ? "" : strerrorname_np(error)) + "\n";
}

void compare_both_ways(void (*body)()) {
  notes.clear();
  body();
  const std::string real = notes;
  const tpe::check::Report report = tpe::check::explore([&] {
    notes.clear();
    body();
    tpe::check::expect(notes == real);
  });
  CHECK_EQUAL(notes, real);
  check_passed(report);
}

#define NOTE(...) note(#__VA_ARGS__, static_cast<long>(__VA_ARGS__))
#define BOTH_WAYS(name)                          \
  void name##_body();                            \
  TEST(name) { compare_both_ways(name##_body); } \
  void name##_body()

constexpr timespec past{1, 0};
constexpr timespec before_1970{-1, 0};
constexpr timespec too_many{0, 1'500'000'000};
constexpr timespec too_few{0, -1};
constexpr timespec no_time{};
constexpr std::array deadlines = {&past, &before_1970, &too_many, &too_few};
constexpr clockid_t no_clock = 999;
constexpr std::array clocks = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_BOOTTIME, no_clock};

void on_another_thread(const std::function<void()>& function) { std::thread(function).join(); }

void init(pthread_mutex_t& mutex, int type, int robustness = PTHREAD_MUTEX_STALLED) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, type);
  pthread_mutexattr_setrobust(&attributes, robustness);
  NOTE(pthread_mutex_init(&mutex, &attributes));
}

// ---- Locks and waits ----

BOTH_WAYS(mutexes) {
  for (const int type : {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK}) {
    pthread_mutex_t mutex;
    init(mutex, type);
    const auto let_go_if_taken = [&](int error) { return error == 0 ? pthread_mutex_unlock(&mutex) : error; };
    const auto try_every_way = [&] {
      NOTE(let_go_if_taken(pthread_mutex_trylock(&mutex)));
      for (const timespec* deadline : deadlines) NOTE(let_go_if_taken(pthread_mutex_timedlock(&mutex, deadline)));
      for (const clockid_t clock : clocks) NOTE(let_go_if_taken(pthread_mutex_clocklock(&mutex, clock, &past)));
    };
    try_every_way();
    if (type != PTHREAD_MUTEX_NORMAL) NOTE(pthread_mutex_unlock(&mutex));
    NOTE(pthread_mutex_lock(&mutex));
    try_every_way();
    on_another_thread(try_every_way);
    if (type != PTHREAD_MUTEX_NORMAL) NOTE(let_go_if_taken(pthread_mutex_lock(&mutex)));
    if (type != PTHREAD_MUTEX_NORMAL) on_another_thread([&] { NOTE(pthread_mutex_unlock(&mutex)); });
    NOTE(pthread_mutex_destroy(&mutex));
    NOTE(pthread_mutex_unlock(&mutex));
    NOTE(pthread_mutex_destroy(&mutex));
  }
}

BOTH_WAYS(robust_mutexes) {
  for (const bool is_mended : {true, false}) {
    pthread_mutex_t mutex;
    init(mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    NOTE(pthread_mutex_unlock(&mutex));
    NOTE(pthread_mutex_consistent(&mutex));
    on_another_thread([&] { NOTE(pthread_mutex_lock(&mutex)); });
    NOTE(pthread_mutex_lock(&mutex));
    if (is_mended) NOTE(pthread_mutex_consistent(&mutex));
    NOTE(pthread_mutex_unlock(&mutex));
    NOTE(pthread_mutex_lock(&mutex));
    NOTE(pthread_mutex_unlock(&mutex));
    NOTE(pthread_mutex_destroy(&mutex));
  }
}

BOTH_WAYS(spin_locks) {
  pthread_spinlock_t spin = 0;
  NOTE(pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE));
  NOTE(pthread_spin_lock(&spin));
  NOTE(pthread_spin_trylock(&spin));
  NOTE(pthread_spin_unlock(&spin));
  NOTE(pthread_spin_destroy(&spin));
}

BOTH_WAYS(conditions) {
  pthread_mutex_t mutex;
  init(mutex, PTHREAD_MUTEX_RECURSIVE);
  pthread_cond_t condition;
  NOTE(pthread_cond_init(&condition, nullptr));
  NOTE(pthread_cond_wait(&condition, &mutex));
  for (int holds = 1; holds <= 2; ++holds) {
    pthread_mutex_lock(&mutex);
    for (const timespec* deadline : deadlines) NOTE(pthread_cond_timedwait(&condition, &mutex, deadline));
    for (const clockid_t clock : clocks) NOTE(pthread_cond_clockwait(&condition, &mutex, clock, &past));
  }
  for (int i = 0; i < 3; ++i) NOTE(pthread_mutex_unlock(&mutex));
  NOTE(pthread_cond_signal(&condition));
  NOTE(pthread_cond_broadcast(&condition));
  NOTE(pthread_cond_destroy(&condition));
}

BOTH_WAYS(read_write_locks) {
  pthread_rwlock_t lock;
  NOTE(pthread_rwlock_init(&lock, nullptr));
  const auto let_go_if_taken = [&](int error) { return error == 0 ? pthread_rwlock_unlock(&lock) : error; };
  const auto try_every_way = [&] {
    NOTE(let_go_if_taken(pthread_rwlock_tryrdlock(&lock)));
    NOTE(let_go_if_taken(pthread_rwlock_trywrlock(&lock)));
    for (const timespec* deadline : deadlines) {
      NOTE(let_go_if_taken(pthread_rwlock_timedrdlock(&lock, deadline)));
      NOTE(let_go_if_taken(pthread_rwlock_timedwrlock(&lock, deadline)));
    }
    for (const clockid_t clock : clocks) {
      NOTE(let_go_if_taken(pthread_rwlock_clockrdlock(&lock, clock, &past)));
      NOTE(let_go_if_taken(pthread_rwlock_clockwrlock(&lock, clock, &past)));
    }
  };
  try_every_way();
  NOTE(pthread_rwlock_rdlock(&lock));
  try_every_way();
  NOTE(pthread_rwlock_unlock(&lock));
  NOTE(pthread_rwlock_wrlock(&lock));
  try_every_way();
  on_another_thread(try_every_way);
  NOTE(pthread_rwlock_rdlock(&lock));
  NOTE(pthread_rwlock_wrlock(&lock));
  NOTE(pthread_rwlock_unlock(&lock));
  NOTE(pthread_rwlock_destroy(&lock));
}

BOTH_WAYS(a_lock_that_prefers_writers) {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  pthread_rwlock_rdlock(&lock);
  NOTE(pthread_rwlock_timedwrlock(&lock, &past));
  NOTE(pthread_rwlock_tryrdlock(&lock));
  pthread_rwlock_unlock(&lock);
  const std::jthread writer([&] {
    pthread_rwlock_wrlock(&lock);
    pthread_rwlock_unlock(&lock);
  });
  for (; pthread_rwlock_tryrdlock(&lock) == 0; sched_yield()) pthread_rwlock_unlock(&lock);
  NOTE(pthread_rwlock_timedrdlock(&lock, &past));
  pthread_rwlock_unlock(&lock);
}

BOTH_WAYS(semaphores) {
  sem_t semaphore;
  NOTE(sem_init(&semaphore, 0, 1));
  NOTE(sem_timedwait(&semaphore, &too_many));
  NOTE(sem_wait(&semaphore));
  NOTE(sem_trywait(&semaphore));
  for (const timespec* deadline : deadlines) NOTE(sem_timedwait(&semaphore, deadline));
  for (const clockid_t clock : clocks) NOTE(sem_clockwait(&semaphore, clock, &past));
  NOTE(sem_post(&semaphore));
  int count = 0;
  NOTE(sem_getvalue(&semaphore, &count));
  NOTE(count);
  NOTE(sem_destroy(&semaphore));
}

BOTH_WAYS(barriers) {
  pthread_barrier_t barrier;
  NOTE(pthread_barrier_init(&barrier, nullptr, 0));
  NOTE(pthread_barrier_init(&barrier, nullptr, 2));
  int theirs = 0;
  std::thread other([&] { theirs = pthread_barrier_wait(&barrier); });
  const int mine = pthread_barrier_wait(&barrier);
  other.join();
  NOTE(mine + theirs == PTHREAD_BARRIER_SERIAL_THREAD);
  NOTE(pthread_barrier_destroy(&barrier));
}

BOTH_WAYS(futexes) {
  int word = 1;
  NOTE(syscall(SYS_futex, &word, FUTEX_WAIT, 0, nullptr));
  NOTE(syscall(SYS_futex, &word, FUTEX_WAIT, 1, &no_time));
  for (const timespec* deadline : deadlines) {
    NOTE(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 1, deadline, nullptr, FUTEX_BITSET_MATCH_ANY));
  }
  NOTE(syscall(SYS_futex, &word, FUTEX_WAKE, 1));
  NOTE(syscall(SYS_gettid) == gettid());
  NOTE(syscall(SYS_close, -1));
}

BOTH_WAYS(once_flags) {
  static int calls = 0;
  calls = 0;
  pthread_once_t posix = PTHREAD_ONCE_INIT;
  once_flag c = ONCE_FLAG_INIT;
  const auto initialise = [&] {
    pthread_once(&posix, [] { ++calls; });
    call_once(&c, [] { calls += 10; });
  };
  std::thread other(initialise);
  initialise();
  NOTE(calls);
  other.join();
}

// ---- Threads ----

BOTH_WAYS(joins) {
  sem_t may_end;
  sem_init(&may_end, 0, 0);
  const auto wait = [](void* semaphore) -> void* { return sem_wait(static_cast<sem_t*>(semaphore)), semaphore; };
  pthread_t thread{};
  NOTE(pthread_create(&thread, nullptr, wait, &may_end));
  NOTE(pthread_join(pthread_self(), nullptr));
  NOTE(pthread_tryjoin_np(pthread_self(), nullptr));
  NOTE(pthread_tryjoin_np(thread, nullptr));
  NOTE(pthread_timedjoin_np(thread, nullptr, &past));
  for (const clockid_t clock : clocks) NOTE(pthread_clockjoin_np(thread, nullptr, clock, &past));
  sem_post(&may_end);
  void* result = nullptr;
  NOTE(pthread_timedjoin_np(thread, &result, &too_many));
  NOTE(result == &may_end);
}

BOTH_WAYS(detached_threads) {
  static sem_t may_end;
  static sem_t is_ending;
  sem_init(&may_end, 0, 0);
  sem_init(&is_ending, 0, 0);
  pthread_t thread{};
  pthread_create(&thread, nullptr, [](void* none) { return sem_wait(&may_end), sem_post(&is_ending), none; }, nullptr);
  NOTE(pthread_detach(thread));
  NOTE(pthread_detach(thread));
  NOTE(pthread_join(thread, nullptr));
  sem_post(&may_end);
  sem_wait(&is_ending);
}

BOTH_WAYS(names_and_keys) {
  std::array<char, 16> name{};
  const auto note_name = [&] {
    NOTE(pthread_getname_np(pthread_self(), name.data(), name.size()));
    notes += name.data();
  };
  pthread_key_t key{};
  NOTE(pthread_key_create(&key, [](void* value) { notes += static_cast<const char*>(value); }));
  on_another_thread([&] {
    note_name();
    NOTE(pthread_setname_np(pthread_self(), "a name that is too long"));
    NOTE(pthread_setname_np(pthread_self(), "parent"));
    NOTE(pthread_getname_np(pthread_self(), name.data(), 8));
    on_another_thread(note_name);
    NOTE(pthread_setspecific(key, "destroyed"));
  });
  pthread_key_delete(key);
}

BOTH_WAYS(cleanup_handlers_of_c) {
  int total = 0;
  pthread_t thread{};
  const auto start = [](void* argument) {
    struct Last {
      ~Last() {
        const std::lock_guard lock(mutex);
        NOTE(*total);
      }
      int* total;
      std::mutex mutex{};
    } last{static_cast<int*>(argument)};
    return exit_through_handlers(argument);
  };
  pthread_create(&thread, nullptr, start, &total);
  void* result = nullptr;
  pthread_join(thread, &result);
  NOTE(result == &total);
  CHECK_EQUAL(total, 121);
}

// A lock is refused unless the function that takes it is the latest to have reported its entry.
BOTH_WAYS(jumps) {
  static sigjmp_buf out;
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  if (setjmp(out) == 0) call_from_c([] { longjmp(out, 1); });
  NOTE(pthread_mutex_lock(&mutex));
  pthread_mutex_unlock(&mutex);
  if (_setjmp(out) == 0) call_from_c([] { _longjmp(out, 1); });
  if (sigsetjmp(out, 1) == 0) call_from_c([] { siglongjmp(out, 1); });
  try {
    call_from_c([] { throw 1; });
  } catch (int) {
    NOTE(pthread_mutex_lock(&mutex));
    pthread_mutex_unlock(&mutex);
  }
}

// ---- Time and memory ----

BOTH_WAYS(clocks_and_sleeps) {
  timespec now{};
  for (const clockid_t clock :
       {CLOCK_MONOTONIC_RAW, CLOCK_THREAD_CPUTIME_ID, CLOCK_BOOTTIME, no_clock, CLOCK_REALTIME}) {
    NOTE(clock_gettime(clock, &now));
    NOTE(clock_nanosleep(clock, 0, &no_time, nullptr));
    NOTE(clock_nanosleep(clock, TIMER_ABSTIME, &too_many, nullptr));
  }
  timespec by_c{};
  timeval by_bsd{};
  NOTE(timespec_get(&by_c, TIME_UTC));
  NOTE(timespec_get(&by_c, 99));
  NOTE(gettimeofday(&by_bsd, nullptr));
  for (const time_t other : {by_c.tv_sec, by_bsd.tv_sec, time(nullptr)}) NOTE(std::abs(other - now.tv_sec) < 600);
  for (const timespec* span : {&no_time, &before_1970, &too_many, &too_few}) NOTE(nanosleep(span, nullptr));
  NOTE(usleep(0));
  NOTE(sleep(0));
  NOTE(sched_yield());
  for (const clock_t start = clock(); clock() < start + 10;) {
  }
}

BOTH_WAYS(allocation) {
  const volatile std::size_t too_much = PTRDIFF_MAX;
  const auto is_given = [](void* block) {
    const volatile bool is_null = block == nullptr;
    std::free(block);
    return !is_null;
  };
  NOTE(is_given(std::malloc(0)));
  NOTE(is_given(std::malloc(too_much)) ? 0 : -1);
  NOTE(is_given(std::calloc(too_much, 4)) ? 0 : -1);
  NOTE(is_given(std::realloc(nullptr, 0)));
  NOTE(is_given(std::aligned_alloc(64, 64)));
  NOTE(is_given(memalign(64, 1)) && is_given(valloc(1)) && is_given(pvalloc(1)));
  void* volatile block = std::realloc(std::calloc(1, 8), 100);
  NOTE(malloc_usable_size(block) >= 100 && *static_cast<char*>(block) == 0);
  NOTE(is_given(std::realloc(block, 0)));
  void* aligned = &notes;
  NOTE(posix_memalign(&aligned, 24, 8));
  NOTE(posix_memalign(&aligned, 64, too_much));
  NOTE(aligned == &notes);
}

[[gnu::format(printf, 3, 4)]] void format_every_way(char* to, std::FILE* stream, const char* pattern, ...) {
  std::array<std::va_list, 3> arguments;
  for (std::va_list& each : arguments) va_start(each, pattern);
  NOTE(vsnprintf(to, 3, pattern, arguments[0]));
  NOTE(vsprintf(to + 2, pattern, arguments[1]));
  NOTE(vfprintf(stream, pattern, arguments[2]));
  for (std::va_list& each : arguments) va_end(each);
}

BOTH_WAYS(streams_and_formats) {
  std::FILE* const stream = std::tmpfile();
  std::array<char, 64> text{};
  format_every_way(text.data(), stream, "%d %.1f", 7, 2.5);
  char* const copy = strdup(text.data());
  NOTE(fprintf(stream, "%s %.1f", copy, 0.5));
  std::free(copy);
  NOTE(fputs("ab\n", stream) + fputc('c', stream) + putc('d', stream) + fwrite("ef", 1, 2, stream));
  NOTE(fflush(stream) + ftell(stream));
  NOTE(fseek(stream, 0, SEEK_SET));
  notes += fgets(text.data(), text.size(), stream);
  NOTE(fgetc(stream) + getc(stream));
  NOTE(fread(text.data(), 1, text.size(), stream));
  NOTE(feof(stream) + ferror(stream));
  clearerr(stream), rewind(stream), flockfile(stream);  // NOLINT(bugprone-unsafe-functions): the call under test
  NOTE(ftrylockfile(stream));
  on_another_thread([&] { NOTE(ftrylockfile(stream)); });
  funlockfile(stream), funlockfile(stream);
  fpos_t position{};
  NOTE(fgetpos(stream, &position) + fsetpos(stream, &position) + fseeko(stream, 1, SEEK_SET));
  NOTE(ungetc('1', stream));
  NOTE(fscanf(stream, "%3s", text.data()));
  char* line = nullptr;
  std::size_t room = 0;
  NOTE(getdelim(&line, &room, '.', stream));
  NOTE(getline(&line, &room, stream));
  std::free(line);
  NOTE(ftello(stream));
  NOTE(fclose(stream));
  NOTE(fopen("", "r") == nullptr ? -1 : 0);
}

BOTH_WAYS(mappings) {
  void* pages = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *static_cast<int*>(pages) = 7;
  pages = mremap(pages, 4096, 65536, MREMAP_MAYMOVE);
  NOTE(*static_cast<int*>(pages));
  NOTE(mprotect(pages, 4096, PROT_READ) + madvise(pages, 4096, MADV_NORMAL) + msync(pages, 4096, MS_ASYNC));
  NOTE(munmap(pages, 0));
  NOTE(munmap(pages, 65536));
}

// ---- Descriptors ----

BOTH_WAYS(pipes_and_readiness) {
  std::array<int, 2> ends{};
  NOTE(pipe(ends.data()));
  const auto [out, in] = ends;
  const int epoll = epoll_create1(0);
  epoll_event event{EPOLLIN, {}};
  NOTE(epoll_ctl(epoll, EPOLL_CTL_ADD, out, &event));
  std::array<char, 8> bytes{};
  pollfd polled{out, POLLIN, 0};
  fd_set set{};
  NOTE(poll(&polled, 1, 0) + ppoll(&polled, 1, &no_time, nullptr) + epoll_wait(epoll, &event, 1, 0));
  NOTE(ppoll(&polled, 1, &too_many, nullptr));
  NOTE(read(out, bytes.data(), 0));
  NOTE(read(in, bytes.data(), 1));
  std::thread writer([&] { (void)!write(ends[1], "abc", 3); });
  FD_SET(out, &set);
  NOTE(select(out + 1, &set, nullptr, nullptr, nullptr));
  NOTE(pselect(out + 1, &set, nullptr, nullptr, &no_time, nullptr));
  NOTE(poll(&polled, 1, -1) + epoll_pwait(epoll, &event, 1, -1, nullptr));
  writer.join();
  const int copy = dup(out);
  NOTE(dup2(out, copy) == copy && dup3(out, copy, 0) == copy);
  NOTE(close(in));
  const iovec part{bytes.data(), 2};
  NOTE(readv(copy, &part, 1));
  for (int i = 0; i < 2; ++i) NOTE(read(out, bytes.data(), bytes.size()));
  for (const int descriptor : {out, copy, epoll, epoll, epoll_create(0), pipe2(ends.data(), -1)})
    NOTE(close(descriptor));
}

BOTH_WAYS(event_counters) {
  const int counter = eventfd(0, EFD_NONBLOCK);
  eventfd_t count = 0;
  NOTE(eventfd_read(counter, &count));
  NOTE(eventfd_write(counter, 3));
  NOTE(eventfd_read(counter, &count));
  NOTE(count);
  NOTE(inotify_add_watch(counter, ".", IN_CREATE));
  NOTE(inotify_rm_watch(counter, 1));
  NOTE(close(counter));
}

BOTH_WAYS(timers) {
  NOTE(timerfd_create(no_clock, 0));
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  const itimerspec invalid{{}, too_many};
  const itimerspec due{{}, past};
  const itimerspec hourly{{3600, 0}, {3600, 0}};
  itimerspec setting{};
  std::uint64_t expirations = 0;
  pollfd polled{timer, POLLIN, 0};
  NOTE(timerfd_settime(timer, 0, &invalid, nullptr));
  NOTE(timerfd_settime(timer, TFD_TIMER_ABSTIME, &due, nullptr));
  NOTE(read(timer, &expirations, sizeof expirations) + expirations);
  NOTE(timerfd_settime(timer, TFD_TIMER_ABSTIME, &due, nullptr) + poll(&polled, 1, -1));
  NOTE(timerfd_settime(timer, 0, &hourly, &setting) + poll(&polled, 1, 0) + setting.it_value.tv_sec);
  NOTE(timerfd_gettime(timer, &setting) + setting.it_interval.tv_sec + (setting.it_value.tv_sec > 3000));
  NOTE(close(timer));
}

BOTH_WAYS(sockets) {
  std::array<int, 2> ends{};
  NOTE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends.data()));
  std::array<char, 8> bytes{};
  iovec part{bytes.data(), bytes.size()};
  mmsghdr message{};
  message.msg_hdr.msg_iov = &part;
  message.msg_hdr.msg_iovlen = 1;
  NOTE(recv(ends[0], bytes.data(), 8, MSG_DONTWAIT));
  NOTE(send(ends[1], "a", 1, 0) + sendto(ends[1], "bc", 2, 0, nullptr, 0) + writev(ends[1], &part, 1));
  NOTE(sendmsg(ends[1], &message.msg_hdr, 0) + sendmmsg(ends[1], &message, 1, 0));
  NOTE(recvfrom(ends[0], bytes.data(), 8, 0, nullptr, nullptr));
  NOTE(recvmsg(ends[0], &message.msg_hdr, 0));
  NOTE(recvmmsg(ends[0], &message, 1, 0, nullptr));
  NOTE(shutdown(ends[1], SHUT_WR) + close(ends[0]) + close(ends[1]));

  // Binding to no name gets one that is the test's own.
  const int server = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  const int client = socket(AF_UNIX, SOCK_STREAM, 0);
  sockaddr_un name{AF_UNIX, {}};
  auto* const address = reinterpret_cast<sockaddr*>(&name);
  socklen_t size = sizeof name;
  NOTE(bind(server, address, sizeof name.sun_family));
  NOTE(listen(server, 1) + getsockname(server, address, &size));
  NOTE(accept(server, nullptr, nullptr));
  NOTE(connect(client, address, size));
  NOTE(getpeername(client, address, &size));
  NOTE(close(accept4(server, nullptr, nullptr, 0)));
  int flag = 1;
  size = sizeof flag;
  NOTE(setsockopt(client, SOL_SOCKET, SO_PASSCRED, &flag, size) +
       getsockopt(client, SOL_SOCKET, SO_TYPE, &flag, &size));
  NOTE(close(client) + close(server));
}

BOTH_WAYS(files) {
  const char* const scratch = std::getenv("TEST_TMPDIR");
  std::string path = std::string(scratch == nullptr ? "/tmp" : scratch) + "/XXXXXX";
  const int file = mkstemp(path.data());
  std::array<char, 8> bytes{};
  const iovec part{bytes.data(), bytes.size()};
  struct stat status{};
  NOTE(pwrite(file, "abc", 3, 1) + pwritev(file, &part, 1, 4));
  NOTE(pread(file, bytes.data(), 2, 2) + preadv(file, &part, 1, 9));
  NOTE(lseek(file, 2, SEEK_SET) + fcntl(file, F_GETFL) + flock(file, LOCK_EX) + lockf(file, F_TEST, 0));
  NOTE(ftruncate(file, 5) + fsync(file) + fdatasync(file) + fchmod(file, 0600));
  NOTE(fstat(file, &status) + stat(path.c_str(), &status) + lstat(path.c_str(), &status));
  NOTE(status.st_size);
  NOTE(close(open(path.c_str(), O_RDONLY)) + close(openat(AT_FDCWD, path.c_str(), O_RDONLY)));
  NOTE(unlink(path.c_str()) + close(file));

  // The rest are only passed on, which a failure shows as well as a success.
  const char* const none = "";
  struct statx more{};
  NOTE(ioctl(-1, FIONREAD, &status) + fallocate(-1, 0, 0, 1) + sendfile(-1, -1, nullptr, 1));
  NOTE(creat(none, 0) + truncate(none, 0) + access(none, F_OK) + faccessat(AT_FDCWD, none, F_OK, 0));
  NOTE(fstatat(AT_FDCWD, none, &status, 0) + statx(AT_FDCWD, none, 0, 0, &more) + chmod(none, 0) + chdir(none));
  NOTE(mkdir(none, 0) + mkdirat(AT_FDCWD, none, 0) + mkfifo(none, 0) + rmdir(none) + remove(none));
  NOTE(rename(none, none) + renameat(AT_FDCWD, none, AT_FDCWD, none) + unlinkat(AT_FDCWD, none, 0));
  NOTE(link(none, none) + linkat(AT_FDCWD, none, AT_FDCWD, none, 0) + readlink(none, bytes.data(), 8));
  NOTE(splice(-1, nullptr, -1, nullptr, 1, 0) + tee(-1, -1, 1, 0) + copy_file_range(-1, nullptr, -1, nullptr, 1, 0));
  NOTE(posix_fallocate(-1, 0, 1) + fchown(-1, 0, 0) + chown(none, 0, 0) + fchmodat(AT_FDCWD, none, 0, 0));
  NOTE(utimensat(AT_FDCWD, none, nullptr, 0) + futimens(-1, nullptr) + readlinkat(-1, none, bytes.data(), 8));
  NOTE(renameat2(-1, none, -1, none, 0) + close(memfd_create(none, 0)) + shm_open(none, 0, 0) + shm_unlink(none));
  NOTE(symlink(none, none) + symlinkat(none, AT_FDCWD, none) + (opendir(none) == nullptr));
}

// ---- TCP. The real packets may take a moment, so each is waited for ----

struct Connection {
  explicit Connection(int flags = 0) : client(socket(AF_INET, SOCK_STREAM | flags, 0)) {
    NOTE(bind(listener, any(), size) + getsockname(listener, any(), &size) + listen(listener, 1));
    NOTE(connect(client, any(), size));
    sockaddr_in peer{};
    server = accept(listener, reinterpret_cast<sockaddr*>(&peer), &size);
    sockaddr_in own{};
    NOTE(getsockname(client, reinterpret_cast<sockaddr*>(&own), &size) == 0 && std::memcmp(&own, &peer, size) == 0);
    NOTE(getpeername(client, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
         std::memcmp(&address, &peer, size) == 0);
  }
  ~Connection() { close(client), close(server), close(listener); }

  sockaddr* any() { return reinterpret_cast<sockaddr*>(&address); }

  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  int client;
  int server = -1;
};

int events_of(int descriptor, short awaited) {
  pollfd polled{descriptor, awaited, 0};
  poll(&polled, 1, -1);
  polled.events = POLLIN | POLLRDHUP;
  return poll(&polled, 1, 0), polled.revents & ~POLLERR;
}

BOTH_WAYS(tcp_addresses_and_options) {
  Connection connection(SOCK_NONBLOCK);
  const int other = socket(AF_INET, SOCK_STREAM, 0);
  int value = 1;
  socklen_t size = sizeof value;
  NOTE(bind(other, connection.any(), connection.size));
  NOTE(bind(connection.listener, connection.any(), connection.size));
  NOTE(getpeername(other, connection.any(), &connection.size));
  NOTE(recv(other, &value, 1, 0));
  NOTE(shutdown(other, SHUT_RDWR));
  NOTE(accept(other, nullptr, nullptr));
  NOTE(setsockopt(other, IPPROTO_TCP, TCP_NODELAY, &value, size));
  for (const auto& [level, name] :
       {std::pair<int, int>(IPPROTO_TCP, TCP_NODELAY), {SOL_SOCKET, SO_DOMAIN}, {SOL_SOCKET, SO_ERROR}})
    NOTE(getsockopt(other, level, name, &value, &size) + value);
  NOTE(recv(connection.client, &value, 1, 0));
  NOTE(shutdown(connection.listener, SHUT_RDWR));
  NOTE(accept(connection.listener, nullptr, nullptr));
  NOTE(connect(other, connection.any(), connection.size));
  close(other);
}

BOTH_WAYS(tcp_ends) {
  std::array<char, 4> bytes{};
  Connection orderly;
  NOTE(send(orderly.server, "ab", 2, 0) + close(std::exchange(orderly.server, -1)));
  NOTE(events_of(orderly.client, POLLRDHUP));
  NOTE(recvfrom(orderly.client, bytes.data(), 4, MSG_WAITALL, orderly.any(), &orderly.size) + orderly.size);
  NOTE(recv(orderly.client, bytes.data(), 4, 0));
  NOTE(send(orderly.client, "c", 1, MSG_NOSIGNAL));
  NOTE(events_of(orderly.client, 0));
  NOTE(send(orderly.client, "d", 1, MSG_NOSIGNAL));

  Connection abrupt;
  NOTE(send(abrupt.client, "a", 1, 0) + events_of(abrupt.server, POLLIN) + close(std::exchange(abrupt.server, -1)));
  NOTE(recv(abrupt.client, bytes.data(), 4, 0));
}

BOTH_WAYS(a_write_waits_for_room) {
  std::array<int, 2> ends{};
  NOTE(pipe(ends.data()));
  std::vector<char> data(70'000);
  std::thread reader([&] {
    for (std::vector<char> piece(data.size()); read(ends[0], piece.data(), piece.size()) > 0;) {
    }
  });
  const std::array parts = {iovec{data.data(), 1}, iovec{&data[1], data.size() - 1}};
  NOTE(writev(ends[1], parts.data(), 2) + close(ends[1]));
  reader.join();
  close(ends[0]);
}

BOTH_WAYS(a_read_waits_for_all) {
  const Connection connection;
  std::thread writer([&] { send(connection.server, "ab", 2, 0), send(connection.server, "cd", 2, 0); });
  std::array<char, 4> bytes{};
  NOTE(recv(connection.client, bytes.data(), 4, MSG_WAITALL) + bytes[3]);
  writer.join();
}

BOTH_WAYS(the_threads_of_c) {
  static tss_t key;
  static int destroyed;
  NOTE(tss_create(&key, [](void*) { destroyed = 1; }));
  mtx_t mutex;
  cnd_t condition;
  NOTE(mtx_init(&mutex, mtx_timed) + cnd_init(&condition) + mtx_lock(&mutex));
  const auto try_lock = [](void* locked) {
    thrd_yield();
    NOTE(tss_set(key, locked) + thrd_sleep(&no_time, nullptr) + thrd_sleep(&too_many, nullptr));
    NOTE(mtx_timedlock(static_cast<mtx_t*>(locked), &past));
    return -mtx_trylock(static_cast<mtx_t*>(locked));
  };
  thrd_t thread{};
  int result = 0;
  const int started = thrd_create(&thread, try_lock, &mutex);
  const int joined = thrd_join(thread, &result);
  NOTE(started + joined + result - 10 * std::exchange(destroyed, 0));
  NOTE(cnd_broadcast(&condition) + cnd_timedwait(&condition, &mutex, &past) + mtx_unlock(&mutex));
  NOTE(thrd_create(&thread, [](void*) { return 0; }, nullptr) == thrd_success && thrd_detach(thread) == thrd_success);
  mtx_destroy(&mutex), cnd_destroy(&condition), tss_delete(key);
}

BOTH_WAYS(processes) {
  std::string name = "true";
  const std::array<char*, 2> arguments = {name.data(), nullptr};
  pid_t child = 0;
  NOTE(posix_spawn(&child, "", nullptr, nullptr, arguments.data(), environ));
  NOTE(posix_spawnp(&child, name.c_str(), nullptr, nullptr, arguments.data(), environ));
  NOTE(system(nullptr));  // NOLINT(cert-env33-c)
  NOTE(kill(child, 0));
  NOTE(waitpid(child, nullptr, 0) == child);
  NOTE(popen("true", "?") == nullptr ? -1 : 0);  // NOLINT(cert-env33-c)
}

}  // namespace
// NOLINTEND(concurrency-mt-unsafe)
