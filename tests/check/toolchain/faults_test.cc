// Faults that only show if the checker knows the C library and the kernel well, and correct programs that look like
// them.
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <latch>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <thread>
#include <tuple>
#include <utility>

#include "tests/check/toolchain/verdicts.h"

namespace {

using namespace std::chrono_literals;
using namespace tpe::check;
using namespace tpe::testing;
using Function = std::function<void()>;
using Clock = std::chrono::steady_clock;

void at_once(const Function& first, const Function& second) {
  std::thread other(second);
  first();
  other.join();
}

// ---- compare_exchange ----

TEST(an_exchange_that_succeeds_does_not_write_what_was_expected) {
  auto* const read_only = static_cast<int*>(mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const auto exchange = [read_only] { return std::atomic<int>().compare_exchange_strong(*read_only, 1); };
  CHECK(exchange());
  check_passed(explore([&] { expect(exchange()); }));
  munmap(read_only, 4096);
}

TEST(an_exchange_that_fails_writes_it) {
  const auto share_expected = [](int value) {
    std::atomic<int> atomic = value;
    int expected = 0;
    at_once([&] { atomic.compare_exchange_strong(expected, 0); }, [&] { expect(expected <= 1); });
  };
  check_passed(explore([&] { share_expected(0); }));
  check_race(explore([&] { share_expected(1); }));
}

template <std::size_t size>
void count_in_wide_atomic(bool is_mended) {
  using Wide = std::array<long, size>;
  std::atomic<Wide> count{};
  const auto add = [&] {
    Wide seen = count;
    if (!is_mended) return count.store({seen[0] + 1});
    while (!count.compare_exchange_weak(seen, {seen[0] + 1})) {
    }
  };
  at_once(add, add);
  expect(count.exchange({})[0] == 2, "both were counted");
}

TEST(atomics_of_any_size_are_steps) {
  for (const auto count : {count_in_wide_atomic<2>, count_in_wide_atomic<5>}) {
    check_failure(explore([&] { count(false); }), Failure::expectation, "both were counted");
    check_passed(explore([&] { count(true); }));
  }
}

TEST(a_wait_on_an_atomic_orders_what_it_should) {
  const auto hand_over = [](std::memory_order order) {
    std::atomic<long> flag = 0;
    std::latch latch(1);
    int data = 0;
    at_once([&] { flag.wait(0), expect(data == 1), latch.count_down(); },
            [&] { data = 1, flag.store(1, order), flag.notify_one(), latch.wait(), data = 2; });
  };
  check_passed(explore([&] { hand_over(std::memory_order_release); }));
  check_race(explore([&] { hand_over(std::memory_order_relaxed); }));
}

// ---- System calls ----

// A failed run would leak the descriptor, so it is closed first.
Report test_a_flag_and_then(const std::function<bool(int)>& use) {
  return explore([&] {
    const int descriptor = eventfd(0, EFD_NONBLOCK);
    std::atomic<bool> is_open = true;
    at_once([&] { is_open = false, close(descriptor); }, [&] { expect(!is_open || use(descriptor), "still open"); });
  });
}

TEST(a_thread_is_preempted_before_a_system_call) {
  const std::array<std::function<bool(int)>, 3> uses = {
      [](int descriptor) { return eventfd_write(descriptor, 1) == 0; },
      [](int descriptor) { return lseek(descriptor, 0, SEEK_SET) == 0; },
      [](int descriptor) { return syscall(SYS_lseek, descriptor, 0, SEEK_SET) == 0; }};
  for (const auto& use : uses) check_failure(test_a_flag_and_then(use), Failure::expectation, "calls close");
}

TEST(a_stream_is_used_after_it_is_closed) {
  const auto body = [] {
    std::FILE* const stream = std::tmpfile();
    std::atomic<bool> is_open = true;
    at_once([&] { is_open = false, std::fclose(stream); }, [&] { is_open&& std::fputs("text", stream) > 0; });
  };
  check_failure(explore(body), Failure::use_after_free, "calls fclose");
}

struct Pipe {
  Pipe() { expect(pipe(ends.data()) == 0); }
  ~Pipe() { close(ends[0]), close(ends[1]); }

  void send() const { expect(write(ends[1], &byte, 1) == 1); }
  void receive() { expect(read(ends[0], &received, 1) == 1); }

  std::array<int, 2> ends{};
  char byte = 0;
  char received = 0;
};

TEST(a_pipe_orders_what_came_before_the_write_and_no_more) {
  const auto with_pipes = [](void (*send)(Pipe&, Pipe&, int&)) {
    return explore([send] {
      Pipe pipe;
      Pipe other;
      int data = 0;
      at_once([&] { pipe.receive(), ++data; }, [&] { send(pipe, other, data); });
    });
  };
  check_passed(with_pipes([](Pipe& pipe, Pipe&, int& data) { ++data, pipe.send(); }));
  check_race(with_pipes([](Pipe& pipe, Pipe&, int& data) { pipe.send(), ++data; }));
  check_race(with_pipes([](Pipe& pipe, Pipe& other, int& data) { pipe.send(), ++data, other.send(); }));
  check_race(with_pipes([](Pipe& pipe, Pipe&, int&) { pipe.send(), pipe.received = 1; }));
  check_failure(with_pipes([](Pipe&, Pipe& other, int&) { other.send(); }), Failure::deadlock, "is blocked in read");
  check_failure(with_pipes([](Pipe& pipe, Pipe&, int&) { close(pipe.ends[0]); }), Failure::expectation,
                "is closed, and nothing makes");
}

TEST(a_number_that_has_gone_to_another_file_is_found) {
  const auto use_late = [](bool is_reopened) {
    return explore([is_reopened] {
      const int descriptor = eventfd(0, 0);
      const auto close_and_open = [&] {
        close(descriptor);
        if (is_reopened) eventfd(0, 0);
      };
      at_once([&] { std::this_thread::sleep_for(1s), eventfd_write(descriptor, 1); }, close_and_open);
    });
  };
  check_failure(use_late(false), Failure::expectation, "is used after another thread has closed it");
  check_failure(use_late(true), Failure::expectation, "has gone to another file");
}

TEST(a_full_pipe_can_deadlock_and_a_broken_one_can_kill) {
  const std::string data(70'000, ' ');
  check_failure(explore([&] { write(Pipe().ends[1], data.data(), data.size()); }), Failure::deadlock,
                "blocked in write");
  const auto broken = [] {
    Pipe pipe;
    close(std::exchange(pipe.ends[0], -1)), pipe.send();
  };
  check_failure(explore(broken), Failure::crash, "SIGPIPE");
}

TEST(a_client_may_come_before_its_server_listens) {
  const auto serve = [](int listener) { listen(listener, 1), close(accept(listener, nullptr, nullptr)); };
  const auto with_client = [&](bool has_client) {
    return explore([&] {
      sockaddr_in address{AF_INET, htons(7), {htonl(INADDR_LOOPBACK)}, {}};
      auto* const any = reinterpret_cast<sockaddr*>(&address);
      const int listener = socket(AF_INET, SOCK_STREAM, 0);
      const int client = socket(AF_INET, SOCK_STREAM, 0);
      expect(bind(listener, any, sizeof address) == 0);
      const auto call = [&] {
        if (has_client) std::ignore = connect(client, any, sizeof address);
      };
      at_once([&] { serve(listener); }, call);
      close(listener), close(client);
    });
  };
  check_failure(with_client(true), Failure::deadlock, "is blocked in accept");
  check_failure(with_client(false), Failure::unsupported, "a client from outside");
}

TEST(waits_for_descriptors_are_on_virtual_time) {
  check_passed(explore([] {
    std::atomic<int> rounds = 0;
    for (const auto deadline = Clock::now() + 1h; Clock::now() < deadline; ++rounds) poll(nullptr, 0, 600'000);
    expect(rounds == 6);
  }));
  check_passed(explore([] {
    Pipe pipe;
    const int epoll = epoll_create1(0);
    epoll_event event{EPOLLIN, {}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, pipe.ends[0], &event);
    at_once([&] { expect(epoll_wait(epoll, &event, 1, 59'000) == 0 && epoll_wait(epoll, &event, 1, 2000) == 1); },
            [&] { std::this_thread::sleep_for(1min), pipe.send(); });
    close(epoll);
  }));
}

TEST(timers_are_on_virtual_time_or_are_refused) {
  static constexpr itimerspec hourly{{3600, 0}, {3600, 0}};
  check_passed(explore([] {
    const auto start = Clock::now();
    const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    const auto expirations = [timer] {
      eventfd_t count = 0;
      return eventfd_read(timer, &count), count;
    };
    at_once([&] { expect(expirations() == 1 && Clock::now() == start + 1h); },
            [&] { timerfd_settime(timer, 0, &hourly, nullptr); });
    std::this_thread::sleep_for(150min);
    expect(expirations() == 2);
    close(timer);
  }));
  const int outside = timerfd_create(CLOCK_MONOTONIC, 0);
  check_failure(explore([&] { timerfd_settime(outside, 0, &hourly, nullptr); }), Failure::unsupported, "real time");
  check_failure(explore([] { alarm(0); }), Failure::unsupported, "alarm");
  close(outside);
}

TEST(a_run_that_never_ends_is_not_told_to_take_more_time) {
  const auto endless = [] {
    for (std::atomic<int> rounds = 0;; ++rounds) syscall(SYS_getppid);
  };
  const Report report = explore(endless, {.time_limit = 100ms, .step_limit = 2'000'000'000});
  CHECK_EQUAL(report.verdict, Verdict::cut_off);
  CHECK_CONTAINS(report.explanation, "The first run never ended");
}

int* map_page() {
  return static_cast<int*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

TEST(a_mapping_is_new_memory_and_its_end_is_a_free) {
  const auto scratch = [] {
    int* const page = map_page();
    *page = 1;
    munmap(page, 4096);
  };
  check_passed(explore([&] { at_once(scratch, scratch); }));
  const auto too_soon = [] {
    int* const page = map_page();
    at_once([&] { *page = 1; }, [&] { munmap(page, 4096); });
  };
  check_failure(explore(too_soon), Failure::use_after_free, "frees it");
}

// ---- glibc ----

TEST(a_second_read_lock_deadlocks_only_behind_a_preferred_writer) {
  const auto read_twice = [](pthread_rwlock_t lock) {
    const auto unlock = [&] { pthread_rwlock_unlock(&lock); };
    at_once([&] { pthread_rwlock_rdlock(&lock), pthread_rwlock_rdlock(&lock), unlock(), unlock(); },
            [&] { pthread_rwlock_wrlock(&lock), unlock(); });
  };
  check_passed(explore([&] { read_twice(PTHREAD_RWLOCK_INITIALIZER); }));
  check_failure(explore([&] { read_twice(PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP); }), Failure::deadlock,
                "waits to read");
}

TEST(a_wait_keeps_a_recursive_mutex_that_is_held_twice) {
  const auto body = [] {
    pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex), pthread_mutex_lock(&mutex);
    at_once([&] { pthread_cond_wait(&condition, &mutex); },
            [&] { pthread_mutex_lock(&mutex), pthread_cond_signal(&condition); });
  };
  check_failure(explore(body), Failure::deadlock, "main holds mutex");
}

template <class Object>
void check_races_with_use(int (*initialise)(Object*), int (*use)(Object*), int (*destroy)(Object*)) {
  const auto race_with = [&](int (*change)(Object*)) {
    return explore([&] {
      Object object{};
      initialise(&object);
      at_once([&] { use(&object); }, [&] { change(&object); });
    });
  };
  check_race(race_with(initialise));
  check_failure(race_with(destroy), Failure::use_after_free, "destroys it");
}

TEST(initialising_and_destroying_race_with_a_use) {
  check_races_with_use(
      +[](pthread_mutex_t* it) { return pthread_mutex_init(it, nullptr); }, pthread_mutex_lock, pthread_mutex_destroy);
  check_races_with_use(
      +[](pthread_cond_t* it) { return pthread_cond_init(it, nullptr); }, pthread_cond_signal, pthread_cond_destroy);
  check_races_with_use(
      +[](pthread_rwlock_t* it) { return pthread_rwlock_init(it, nullptr); }, pthread_rwlock_rdlock,
      pthread_rwlock_destroy);
  check_races_with_use(
      +[](pthread_spinlock_t* it) { return pthread_spin_init(it, 0); }, pthread_spin_lock, pthread_spin_destroy);
  check_races_with_use(
      +[](pthread_barrier_t* it) { return pthread_barrier_init(it, nullptr, 1); }, pthread_barrier_wait,
      pthread_barrier_destroy);
  check_races_with_use(+[](sem_t* it) { return sem_init(it, 0, 0); }, sem_post, sem_destroy);
}

TEST(what_posix_and_cpp_leave_undefined_fails) {
  const auto join_twice = [] {
    pthread_t thread{};
    pthread_create(&thread, nullptr, [](void* none) { return none; }, nullptr);
    pthread_join(thread, nullptr), pthread_join(thread, nullptr);
  };
  const auto lock_destroyed = [] {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_destroy(&mutex), pthread_mutex_lock(&mutex);
  };
  const auto read_under_own_write = [] {
    std::shared_mutex mutex;
    mutex.lock(), mutex.lock_shared();
  };
  check_failure(explore(join_twice), Failure::expectation, "joined again");
  check_failure(explore(lock_destroyed), Failure::use_after_free, "after it was destroyed");
  check_failure(explore(read_under_own_write), Failure::deadlock, "waits to read");
  check_failure(explore([] { std::recursive_mutex().unlock(); }), Failure::expectation, "does not hold");
}

TEST(a_static_that_the_body_destroys_serves_the_next_run) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  check_passed(explore([] {
    pthread_mutex_lock(&mutex), pthread_cond_signal(&condition), pthread_mutex_unlock(&mutex);
    pthread_mutex_destroy(&mutex), pthread_cond_destroy(&condition);
  }));
}

TEST(a_clock_writes_its_result) {
  check_race(explore([] {
    timespec now{};
    const auto look = [&] { clock_gettime(CLOCK_MONOTONIC, &now); };
    at_once(look, look);
  }));
  check_race(explore([] {
    Clock::time_point last_seen;
    const auto look = [&] { last_seen = Clock::now(); };
    at_once(look, look);
  }));
}

TEST(a_pass_says_that_a_reader_of_the_clock_gave_way) {
  const auto stamp = [] {
    for (int i = 0; i < 2000; ++i) std::time(nullptr);
  };
  check_passed(explore([&] { at_once(stamp, [] {}); }), "give way");
}

TEST(a_sleep_uses_no_processor_time) {
  check_passed(explore([] {
    const std::clock_t start = std::clock();
    std::this_thread::sleep_for(1h);
    expect(std::clock() == start);
  }));
}

// ---- Pairs of a fault and its mended twin ----

constexpr auto relaxed = std::memory_order_relaxed;

// `first` comes before `second`, and only what they do themselves can order them.
void in_turn(const Function& first, const Function& second) {
  at_once(first, [&] { std::this_thread::sleep_for(1s), second(); });
}

void publish(bool is_mended, void* (*make)()) {
  std::atomic<void*> block = nullptr;
  in_turn([&] { block.store(make(), is_mended ? std::memory_order_release : relaxed); }, [&] { std::free(block); });
}

struct Sockets : Pipe {
  Sockets() { close(ends[0]), close(ends[1]), socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()); }
};

struct Twins {
  const char* name;
  Failure failure;
  void (*body)(bool is_mended);
};

#define PAIR(name, failure, ...)                                \
  Twins {                                                       \
    name, Failure::failure, [](bool is_mended) { __VA_ARGS__; } \
  }

// clang-format off
constexpr std::array pairs = {
    PAIR("calloc", data_race, publish(is_mended, [] { return std::calloc(1, 4); })),
    PAIR("realloc", data_race, publish(is_mended, [] { return std::realloc(std::malloc(4), 400); })),
    PAIR("strdup", data_race, publish(is_mended, []() -> void* { return strdup("text"); })),
    PAIR("an unset local", expectation,
         std::array<int, 8192> out;
         if (is_mended) out[0] = 42;
         std::atomic<bool> is_open = false;
         at_once([&] { is_open = true; }, [&] { if (is_open) out[0] = 42; });
         expect(out[0] == 42)),
    PAIR("half of a wide atomic", expectation,
         std::atomic<std::array<long, 2>> pair{};
         const auto store = [&](long high) { pair.store({0, high}); };
         std::atomic<int> unrelated = 0;
         at_once([&] { store(is_mended ? 0 : 1), store(2), ++unrelated; },
                 [&] { expect(__atomic_load_n(reinterpret_cast<long*>(&pair) + 1, __ATOMIC_SEQ_CST) != 1); })),
    PAIR("a read before a fence, and a write after it", data_race,
         static int data;
         std::atomic<bool> flag = false;
         const auto add = [] { const int seen = data; __atomic_thread_fence(__ATOMIC_ACQUIRE); data = seen + 1; };
         in_turn([&] { data = 1, flag = true; }, [&] { if (is_mended ? flag.load() : flag.load(relaxed)) add(); })),
    PAIR("a table of virtual functions that an earlier run left", data_race,
         struct Base { virtual void call() {} };
         alignas(Base) static char room[sizeof(Base)];
         auto* const base = reinterpret_cast<Base*>(room);
         std::atomic<int> flag = 0;
         if (choose(2) == 0) return void(new (room) Base);
         in_turn([&] { new (room) Base, flag.store(1, is_mended ? std::memory_order_release : relaxed); },
                 [&] { if (flag == 1) base->call(); })),
    PAIR("a local that a jump leaves", use_after_free,
         std::jmp_buf jump;
         pthread_t other{};
         const auto lend = [&] {
           int local = 0;
           pthread_create(&other, nullptr, [](void* it) { return ++*static_cast<int*>(it), it; }, &local);
           is_mended ? pthread_join(other, nullptr) : usleep(1);
           std::longjmp(jump, 1);
         };
         if (setjmp(jump) == 0) lend();
         if (!is_mended) pthread_join(other, nullptr)),
    PAIR("an unseen use of freed memory", expectation,
         std::unique_ptr<char, void (*)(void*)> owner(strdup("12"), std::free);
         const char* const text = owner.get();
         if (!is_mended) owner.reset();
         expect(std::strtol(text, nullptr, 10) == 12)),
    PAIR("dynamic_cast", use_after_free,
         std::exception* const base = new std::bad_cast;
         in_turn([&] { expect(dynamic_cast<std::bad_alloc*>(base) == nullptr); }, [&] { if (!is_mended) delete base; });
         if (is_mended) delete base),
    PAIR("a move up a tree", data_race,
         std::set<int> set{2, 1};
         auto first = set.begin();
         in_turn([&] { ++first; }, [&] { if (!is_mended) set.insert(3); })),
    PAIR("what an atomic shared_ptr expects", data_race,
         std::atomic<std::shared_ptr<int>> shared;
         std::shared_ptr<int> expected;
         in_turn([&] { is_mended ? void(shared.load()) : expected.reset(); },
                 [&] { shared.compare_exchange_strong(expected, nullptr); })),
    PAIR("a futex that is freed", use_after_free,
         int* const word = new int(1);
         in_turn([&] { syscall(SYS_futex, word, FUTEX_WAIT, 0, nullptr); }, [&] { is_mended ? void(*word = 2) : delete word; });
         if (is_mended) delete word),
    PAIR("a private futex and a shared one", deadlock,
         int word = 0;
         in_turn([&] { syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, nullptr); },
                 [&] { syscall(SYS_futex, &word, is_mended ? FUTEX_WAKE_PRIVATE : FUTEX_WAKE, 1); })),

    PAIR("join", data_race,
         std::thread thread([] {});
         in_turn([&] { expect(thread.joinable()); }, [&] { if (!is_mended) thread.join(); });
         if (is_mended) thread.join()),
    PAIR("detach", data_race,
         std::thread thread([] {});
         in_turn([&] { expect(thread.joinable()); }, [&] { if (!is_mended) thread.detach(); });
         if (is_mended) thread.detach()),
    PAIR("a try to join", expectation,
         std::atomic<int> done = 0;
         pthread_t thread{};
         pthread_create(&thread, nullptr, [](void* it) { return ++*static_cast<decltype(&done)>(it), it; }, &done);
         while (done == 0) {}
         while (pthread_tryjoin_np(thread, nullptr) != 0) expect(is_mended)),
    PAIR("a detached thread's handle", expectation,
         pthread_t thread{};
         pthread_create(&thread, nullptr, [](void* none) { return usleep(2), none; }, nullptr);
         pthread_detach(thread), usleep(is_mended ? 1 : 3), pthread_detach(thread)),
    PAIR("a mutex that is not initialised", expectation,
         const std::unique_ptr<pthread_mutex_t> mutex(new pthread_mutex_t);
         if (is_mended) pthread_mutex_init(mutex.get(), nullptr);
         pthread_mutex_lock(mutex.get()), pthread_mutex_unlock(mutex.get())),
    PAIR("a name", expectation,
         std::thread thread([&] {
           std::this_thread::sleep_for(is_mended ? 1s : 0s);
           std::array<char, 16> name{};
           expect(pthread_getname_np(pthread_self(), name.data(), name.size()) == 0 && name[0] == '!');
         });
         pthread_setname_np(thread.native_handle(), "!"), thread.join()),
    PAIR("a swallowed pthread_exit", crash,
         try { pthread_exit(nullptr); } catch (...) { if (is_mended) throw; }),
    PAIR("free as a key's destructor", use_after_free,
         pthread_key_t key{};
         pthread_key_create(&key, std::free);
         auto* const block = static_cast<char*>(std::malloc(1));
         if (is_mended) *block = 1;
         in_turn([&] { if (!is_mended) *block = 1; }, [&] { pthread_setspecific(key, block); });
         pthread_key_delete(key)),
    PAIR("a key that is deleted too soon", expectation,
         pthread_key_t key{};
         pthread_key_create(&key, [](void* count) { ++*static_cast<int*>(count); });
         int count = 0;
         std::atomic<bool> is_set = false;
         std::thread thread([&] { pthread_setspecific(key, &count), is_set = true; });
         while (!is_set) {}
         std::this_thread::sleep_for(is_mended ? 1s : 0s);
         pthread_key_delete(key), thread.join(), expect(count == 1)),

    PAIR("a socket's time-out", expectation,
         Sockets sockets;
         const timeval span{is_mended ? 3 : 1, 0};
         setsockopt(sockets.ends[0], SOL_SOCKET, SO_RCVTIMEO, &span, sizeof span);
         at_once([&] { sockets.receive(); }, [&] { std::this_thread::sleep_for(2s), sockets.send(); })),
    PAIR("a read that stops blocking", expectation,
         Pipe pipe;
         std::atomic<bool> is_reading = false;
         at_once([&] { is_reading = true, pipe.receive(); },
                 [&] { if (is_reading && !is_mended) fcntl(pipe.ends[0], F_SETFL, O_NONBLOCK); pipe.send(); })),
    PAIR("the other direction", data_race,
         Sockets sockets;
         int data = 0;
         sockets.send();
         in_turn([&] { ++data, expect(write(sockets.ends[is_mended ? 1 : 0], "", 1) == 1); },
                 [&] { sockets.receive(), ++data; })),
    PAIR("room to write", data_race,
         Pipe pipe;
         int data = 0;
         pollfd end{pipe.ends[is_mended ? 0 : 1], POLLIN | POLLOUT, 0};
         in_turn([&] { ++data, pipe.send(); }, [&] { poll(&end, 1, 0), ++data; })),
    PAIR("a file that is only read", data_race,
         int data = 0;
         const auto look = [] { char byte = 0; const int file = open("/dev/zero", 0); read(file, &byte, 1), close(file); };
         in_turn([&] { ++data, look(); }, [&] { look(); if (!is_mended) ++data; })),
    PAIR("select's sets", data_race,
         std::array<fd_set, 2> sets{};
         const auto look = [](fd_set& set) { timeval none{}; select(1, &set, nullptr, nullptr, &none); };
         in_turn([&] { look(sets[0]); }, [&] { look(sets[is_mended ? 1 : 0]); })),
    PAIR("poll's array", data_race,
         pollfd polled{-1, POLLIN, 0};
         in_turn([&] { poll(&polled, 1, 0); }, [&] { if (!is_mended) polled.events = 0; })),
    PAIR("an epoll_ctl that fails", data_race,
         Pipe pipe;
         int data = 0;
         const int epoll = epoll_create1(0);
         epoll_event event{EPOLLOUT, {}};
         epoll_ctl(epoll, EPOLL_CTL_ADD, pipe.ends[1], &event);
         in_turn([&] { ++data, epoll_ctl(epoll, EPOLL_CTL_MOD, pipe.ends[is_mended ? 1 : 0], &event); },
                 [&] { epoll_wait(epoll, &event, 1, 0), ++data, close(epoll); })),
    PAIR("a stream into a pipe", data_race,
         Pipe pipe;
         int data = 0;
         std::FILE* const stream = fdopen(dup(pipe.ends[1]), "w");
         in_turn([&] { ++data, std::fputc(0, stream), std::fclose(stream); if (!is_mended) ++data; },
                 [&] { pipe.receive(), ++data; })),
    PAIR("a stream's data", data_race,
         std::FILE* const stream = std::tmpfile();
         std::array<char, 4> text{};
         std::fputs("ab", stream), std::fseek(stream, 0, SEEK_SET);
         in_turn([&] { is_mended ? std::fputs(text.data(), stream) : std::fgets(text.data(), 4, stream) != nullptr; },
                 [&] { std::fwrite(text.data(), 1, 1, stream); });
         std::fclose(stream)),
    PAIR("a stream's position", expectation,
         std::FILE* const stream = std::tmpfile();
         std::fputs("1 2", stream);
         const auto scan = [&] {
           int number = 0;
           if (is_mended) flockfile(stream);
           // NOLINTNEXTLINE(bugprone-unsafe-functions): the call under test
           std::rewind(stream), expect(std::fscanf(stream, "%d", &number) == 1 && number == 1);
           if (is_mended) funlockfile(stream);
         };
         at_once(scan, scan), std::fclose(stream)),
    PAIR("the locks of two streams", deadlock,
         std::FILE* const a = std::tmpfile();
         std::FILE* const b = std::tmpfile();
         const auto lock = [](auto* x, auto* y) { flockfile(x), flockfile(y), funlockfile(y), funlockfile(x); };
         at_once([&] { lock(a, b); }, [&] { is_mended ? lock(a, b) : lock(b, a); }), std::fclose(a), std::fclose(b)),
    PAIR("a page that is made read-only", data_race,
         int* const page = map_page();
         in_turn([&] { is_mended ? expect(*page == 0) : void(*page = 1); }, [&] { mprotect(page, 1, PROT_READ); });
         munmap(page, 4096)),
};
// clang-format on

TEST(each_fault_is_found_and_its_twin_passes) {
  std::string wrong;
  for (const Twins& twins : pairs) {
    if (explore([&] { twins.body(false); }).failure != twins.failure) wrong += twins.name + std::string("; ");
    if (const Report report = explore([&] { twins.body(true); }); !report.passed()) wrong += report.explanation;
  }
  CHECK_EQUAL(wrong, "");
}

}  // namespace
