#include "tpe/detail/platform/native_thread.h"

#include <sys/prctl.h>

#include <unistd.h>

#include <ctime>
#include <memory>
#include <system_error>

#include "tpe/detail/platform/native_platform.h"

namespace TPE_NAMESPACE::detail::platform {
namespace {

constinit thread_local const ThreadAttributes* attributes_to_pass_on = nullptr;

struct ThreadStart {
  std::function<void()> body;
  std::string name;
  std::optional<ThreadAttributes> attributes{};
};

void* run_thread(void* argument) {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(argument));
  pthread_setname_np(pthread_self(), start->name.c_str());
  if (start->attributes) start->attributes->apply_to_this_thread();
  start->body();
  return nullptr;
}

// Returns an error number.
int create_thread(pthread_t& handle, ThreadStart& start, std::size_t stack_size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  int error = stack_size == 0 ? 0 : pthread_attr_setstacksize(&attributes, stack_size);
  if (error == 0) error = pthread_create(&handle, &attributes, run_thread, &start);
  pthread_attr_destroy(&attributes);
  return error;
}

}  // namespace

ThreadAttributes::ThreadAttributes() noexcept : policy_(sched_getscheduler(0)) {
  sched_getaffinity(0, sizeof cpus_, &cpus_);
  sched_getparam(0, &priority_);
  std::fegetenv(&floating_point_);
}

// The system may refuse the last two: the CPUs may have gone, or the policy need a privilege. The thread still works.
void ThreadAttributes::apply_to_this_thread() const noexcept {
  std::fesetenv(&floating_point_);
  if (checker::is_running()) return;
  sched_setaffinity(0, sizeof cpus_, &cpus_);
  if ((policy_ & SCHED_RESET_ON_FORK) == 0) pthread_setschedparam(pthread_self(), policy_, &priority_);
}

ThreadAttributes::Scope::Scope(const ThreadAttributes& attributes) noexcept
    : outer_(std::exchange(attributes_to_pass_on, &attributes)) {}

ThreadAttributes::Scope::~Scope() { attributes_to_pass_on = outer_; }

Thread::Thread(std::thread thread) noexcept : handle_(thread.native_handle()), is_joinable_(thread.joinable()) {
  std::construct_at(&thread);  // the only way to make it let go of a thread without joining or detaching it
}

Thread::~Thread() {
  if (is_joinable_) pthread_detach(handle_);
}

Thread Thread::start(std::function<void()> body, std::string name, std::size_t stack_size) {
  auto start = std::make_unique<ThreadStart>(ThreadStart{std::move(body), std::move(name)});
  if (attributes_to_pass_on != nullptr) start->attributes = *attributes_to_pass_on;
  Thread thread;
  if (const int error = create_thread(thread.handle_, *start, stack_size); error != 0) {
    const std::string stack = stack_size == 0 ? "" : " with stack_size " + std::to_string(stack_size);
    throw std::system_error(error, std::generic_category(), "cannot start thread " + start->name + stack);
  }
  [[maybe_unused]] const ThreadStart* const owned_by_the_thread = start.release();
  thread.is_joinable_ = true;
  return thread;
}

std::size_t Thread::least_stack_size() { return static_cast<std::size_t>(sysconf(_SC_THREAD_STACK_MIN)); }

void Thread::join() {
  const Uncancellable uncancellable;
  if (std::exchange(is_joinable_, false)) pthread_join(handle_, nullptr);
}

bool Thread::join_if_ended() {
  is_joinable_ = pthread_tryjoin_np(handle_, nullptr) != 0;
  return !is_joinable_;
}

// By the system's clock, since the sanitizers do not know the call that takes a steady one.
bool Thread::join_by(Deadline& deadline) {
  using std::chrono::nanoseconds;
  if (deadline.time_ == Deadline::never) return join(), true;
  const Uncancellable uncancellable;
  const nanoseconds end =
      std::chrono::system_clock::now().time_since_epoch() + (deadline.time_ - Deadline::Clock::now());
  const timespec time{end.count() / std::nano::den, end.count() % std::nano::den};
  is_joinable_ = pthread_timedjoin_np(handle_, nullptr, &time) != 0;
  return !is_joinable_;
}

void wake_this_thread_punctually() noexcept {
  if (!checker::is_running()) prctl(PR_SET_TIMERSLACK, 1UL);
}

}  // namespace TPE_NAMESPACE::detail::platform
