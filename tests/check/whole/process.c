// process CASE [faulty]: small C programs that know nothing of tpe. process_test.py says what each must come to.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static bool is_faulty;
static atomic_int count;

static pthread_t start(void* (*function)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, function, NULL);
  return thread;
}

static void* add(void* unused) {
  if (is_faulty) count = count + 1;
  if (!is_faulty) ++count;
  return unused;
}

// Whatever else a case does, this gives it several runs.
static int counter(void) {
  const pthread_t threads[] = {start(add), start(add)};
  add(NULL);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
  printf("counted %d\n", count);
  return count == 3 ? 0 : 7;
}

static void* add_often(void* unused) {
  for (int i = 0; i < 300; ++i) ++count;
  return unused;
}

// It has more schedules than there is time for.
static int large(void) {
  pthread_t threads[6];
  for (int i = 0; i < 6; ++i) threads[i] = start(add_often);
  for (int i = 0; i < 6; ++i) pthread_join(threads[i], NULL);
  return 0;
}

// ---- What each run starts with ----

static char big[64 << 20];

// Each of these would be seen by the next run.
static int fresh(void) {
  static int runs;
  static pthread_key_t key;
  assert(runs++ == 0 && big[sizeof big / 2]++ == 0);
  assert(getenv("LEFT_BEHIND") == NULL && setenv("LEFT_BEHIND", "1", 1) == 0);
  assert(optind++ == 1);
  assert(umask(0777) != 0777);
  assert(access("bin/sh", F_OK) != 0 && chdir("/") == 0);
  assert(fileno(fopen("/dev/null", "r")) == 3 && close(STDIN_FILENO) == 0);
  assert(pthread_key_create(&key, NULL) == 0 && pthread_getspecific(key) == NULL);
  pthread_setspecific(key, &runs);
  assert(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
  char* const page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert((*page)++ == 0 && malloc(200 << 20) != NULL);  // NOLINT(clang-analyzer-unix.Malloc)
  return counter();
}

static int input(void) {
  char first = 0;
  char word[8] = "";
  assert(read(STDIN_FILENO, &first, 1) == 1 && first == '1');
  assert(getchar() == '2' && scanf("%7s", word) == 1 && strcmp(word, "three") == 0);
  return counter();
}

// A run that drew other numbers than the first would also take other steps.
static int chance(void) {
  unsigned drawn[4] = {arc4random(), arc4random_uniform(1000000)};
  assert(getrandom(&drawn[2], 4, 0) == 4 && getentropy(&drawn[3], 4) == 0);
  unsigned more[2];
  arc4random_buf(more, 4);
  assert(read(open("/dev/urandom", O_RDONLY), &more[1], 4) == 4);
  cpu_set_t cores;
  assert(sched_getaffinity(gettid(), sizeof cores, &cores) == 0 &&
         sched_setaffinity(getpid(), sizeof cores, &cores) == 0);
  assert(setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid())) == 0);
  char text[200];
  (void)snprintf(text, sizeof text, "%u %u %u %u %u %u %d %ld %ld %d %d %p %p %p", drawn[0], drawn[1], drawn[2],
                 drawn[3], more[0], more[1], rand(), random(), time(NULL), getpid(), gettid(), (void*)&count,
                 (void*)more, (void*)strdup(""));
  unsigned mixed = 0;
  for (const char* each = text; *each != 0; ++each) mixed = (mixed * 31) + (unsigned)*each;
  for (atomic_uint steps = 0; steps < mixed % 16;) ++steps;
  puts(text);
  return counter();
}

// ---- Its ends ----

static int* table;
static void free_table(void) { free(table); }
static void say_goodbye(void) { printf("goodbye after %d\n", count); }
__attribute__((destructor)) static void say_last_word(void) {
  if (table != NULL) puts("the last word");
}

static void* use_table(void* unused) { return ++*table, unused; }
static void* wait_for_ever(void* unused) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  pthread_mutex_lock(&mutex);
  return unused;
}

static int outlives_main(void) {
  table = calloc(1, sizeof *table);
  (void)atexit(free_table);
  (void)atexit(say_goodbye);
  start(wait_for_ever);
  const pthread_t user = start(use_table);
  if (!is_faulty) pthread_join(user, NULL);
  return 0;
}

static int main_exits_thread(void) {
  (void)atexit(say_goodbye);
  start(is_faulty ? wait_for_ever : add);
  start(add);
  pthread_exit(NULL);
}

static void* exit_unless_counted(void* unused) {
  if (count == 0) exit(is_faulty ? 5 : 0);
  if (count == 1) quick_exit(0);
  return _exit(0), unused;
}

static int thread_exits(void) {
  const pthread_t thread = start(exit_unless_counted);
  ++count;
  ++count;
  pthread_join(thread, NULL);
  return 1;
}

// ---- A self-pipe ----

static int wake_ends[2];
static volatile sig_atomic_t has_been_told;

static void on_signal(int number) {
  has_been_told = number;
  assert(write(wake_ends[1], "", 1) == 1);
}

static void* ask_twice(void* unused) {
  for (int i = 0; i < 2; ++i) {
    ++count;
    assert(write(wake_ends[1], "", 1) == 1);
  }
  return unused;
}

// The pipe must be emptied before the requests are read, or it may swallow the wake-up for a new one.
static int self_pipe(void) {
  assert(pipe2(wake_ends, O_NONBLOCK) == 0);
  const pthread_t asker = start(ask_twice);
  char bytes[8];
  for (int served = 0; served < 2;) {
    struct pollfd wake = {wake_ends[0], POLLIN, 0};
    poll(&wake, 1, -1);
    if (is_faulty) served = count;
    assert(read(wake_ends[0], bytes, sizeof bytes) > 0);
    if (!is_faulty) served = count;
  }
  return pthread_join(asker, NULL);
}

static void* terminate(void* unused) { return kill(getpid(), SIGTERM), unused; }

static int signal_to_self_pipe(void) {
  assert(pipe(wake_ends) == 0);
  const struct sigaction action = {.sa_handler = on_signal};
  if (!is_faulty) sigaction(SIGTERM, &action, NULL);
  const pthread_t sender = start(terminate);
  sigaction(SIGTERM, &action, NULL);
  char byte = 0;
  while (has_been_told == 0 && read(wake_ends[0], &byte, 1) == 1) {
  }
  return pthread_join(sender, NULL);
}

static int blocked_signals(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGTERM);
  assert(pipe(wake_ends) == 0 && signal(SIGTERM, on_signal) == SIG_DFL && sigaltstack(NULL, NULL) == 0);
  pthread_sigmask(SIG_BLOCK, &set, NULL);
  const pthread_t sender = start(terminate);
  int number = 0;
  assert(sigwait(&set, &number) == 0 && number == SIGTERM && pthread_kill(pthread_self(), SIGTERM) == 0 &&
         has_been_told == 0);
  sigprocmask(SIG_UNBLOCK, &set, NULL);
  assert(has_been_told == SIGTERM && raise(SIGCHLD) == 0);
  if (is_faulty) return signalfd(-1, &set, 0) + sigtimedwait(&set, NULL, NULL) + sigpending(&set);
  return pthread_join(sender, NULL);
}

static int broken_pipe(void) {
  assert(pipe(wake_ends) == 0 && close(wake_ends[0]) == 0);
  if (!is_faulty) (void)signal(SIGPIPE, SIG_IGN);
  return write(wake_ends[1], "", 1) == -1 && errno == EPIPE ? 0 : 1;
}

// ---- C's own threads ----

static mtx_t mutex;
static cnd_t changed;
static bool is_ready;

static int announce(void* unused) {
  (void)unused;
  if (!is_faulty) (void)mtx_lock(&mutex);
  is_ready = true;
  (void)cnd_signal(&changed);
  if (!is_faulty) (void)mtx_unlock(&mutex);
  thrd_exit(4);
}

static int c_threads(void) {
  thrd_t thread;
  assert(mtx_init(&mutex, mtx_plain) == thrd_success && cnd_init(&changed) == thrd_success);
  assert(thrd_create(&thread, announce, NULL) == thrd_success && mtx_lock(&mutex) == thrd_success);
  while (!is_ready) (void)cnd_wait(&changed, &mutex);
  int result = 0;
  assert(mtx_unlock(&mutex) == thrd_success && thrd_join(thread, &result) == thrd_success);
  return result - 4;
}

// ---- Long runs ----

static int long_run(void) {
  while (!is_faulty && ++count < 5000) {
  }
  while (count == 0) {
  }
  (void)fputs("no end of line", stderr);
  return 0;
}

static const struct {
  const char* name;
  int (*run)(void);
} cases[] = {
    {"counter", counter},
    {"large", large},
    {"fresh", fresh},
    {"input", input},
    {"chance", chance},
    {"outlives_main", outlives_main},
    {"main_exits_thread", main_exits_thread},
    {"thread_exits", thread_exits},
    {"self_pipe", self_pipe},
    {"signal_to_self_pipe", signal_to_self_pipe},
    {"blocked_signals", blocked_signals},
    {"broken_pipe", broken_pipe},
    {"c_threads", c_threads},
    {"long_run", long_run},
};

int main(int argc, char** argv) {
  is_faulty = argc > 2;
  for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; ++i) {
    if (strcmp(argv[1], cases[i].name) == 0) return cases[i].run();
  }
  return 2;
}
