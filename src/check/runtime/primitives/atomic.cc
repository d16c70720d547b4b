// Atomics and fences. A load always reads the latest store, but happens-before follows the orders as they are written,
// so an order that is too weak shows as a race on the data that it was meant to publish.
#include <cstdint>
#include <optional>

#include "src/check/runtime/call.h"

namespace tpe::checking {
namespace {

__extension__ using Wide = unsigned __int128;

constexpr Action loads{"loads # from @", "", "atomic"};
constexpr Action fences{"passes a fence"};
constexpr Action stores{"stores # in @", "", "atomic"};
constexpr Action updates{"changes @ to #", "", "atomic"};
constexpr Action fails_to_exchange{"finds # in @, and leaves it", "", "atomic"};

// The higher bits are hints to the processor.
int plain_order(int order) { return order & 7; }
bool acquires(int order) { return plain_order(order) != __ATOMIC_RELAXED && plain_order(order) != __ATOMIC_RELEASE; }
bool releases(int order) { return plain_order(order) >= __ATOMIC_RELEASE; }

// What an operation does, as a function of the value that it finds. Storing nothing makes it a load.
template <class T>
using Stored = std::optional<T>;

struct Orders {
  int if_stored;
  int if_not;
  bool reads = true;
};

template <class T>
std::int64_t as_shown(T value) {
  if constexpr (sizeof(T) == sizeof(std::int32_t)) return static_cast<std::int32_t>(value);
  return static_cast<std::int64_t>(value);
}

void synchronise_load(Thread& thread, const Object& object, int order) {
  (acquires(order) ? thread.clock : thread.for_acquire_fence).join(object.released);
  thread.seen_writes.join(object.written);
}

// A plain store ends the release sequence, and a read-modify-write continues it.
void synchronise_store(Thread& thread, Object& object, const Orders& orders) {
  if (!orders.reads) object.released.clear();
  object.released.join(releases(orders.if_stored) ? thread.clock : thread.at_release_fence);
  object.written.set(thread.index, thread.moment());
  thread.tick();
}

template <class T, class Operation>
T perform_really(volatile T* address, Operation operation) {
  if constexpr (sizeof(T) == sizeof(Wide)) {
    static bool is_locked = false;  // as libatomic would, without depending on it
    while (__atomic_test_and_set(&is_locked, __ATOMIC_SEQ_CST)) {
    }
    const T found = *address;
    if (const Stored<T> stored = operation(found)) *address = *stored;
    __atomic_clear(&is_locked, __ATOMIC_SEQ_CST);
    return found;
  } else {
    for (T found = __atomic_load_n(address, __ATOMIC_SEQ_CST);;) {
      const Stored<T> stored = operation(found);
      if (!stored || __atomic_compare_exchange_n(address, &found, *stored, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
        return found;
      }
    }
  }
}

// Returns the value that it found.
template <class T, class Operation>
T perform_in_run(Call& call, volatile T* address, Orders orders, Operation operation) {
  if (void* const copy = Call::run().in_wait_table(address)) {
    // Each entry is a count of waiters, which only spares a system call and so may always be 1, and a version to wait
    // on, which orders nothing for the program.
    if (address_of(copy) % 128 == 0) return 1;
    address = static_cast<T*>(copy);
    orders = {__ATOMIC_RELAXED, __ATOMIC_RELAXED};
  }
  Object& object = Call::run().object_at(address);
  const auto would_change = [&] { return operation(*address).value_or(*address) != *address; };
  call.step(loads, &object, would_change() ? Call::Kind::change : Call::Kind::look);

  const T found = *address;
  const Stored<T> stored = operation(found);
  if (orders.reads) synchronise_load(call.thread(), object, stored ? orders.if_stored : orders.if_not);
  if (!stored) {
    call.retell(orders.if_stored < 0 ? loads : fails_to_exchange, as_shown(found));
    call.touch(address, sizeof(T), Touch::atomic_read);
    call.read(object);
    return found;
  }
  call.retell(orders.reads ? updates : stores, as_shown(*stored));
  call.touch(address, sizeof(T), Touch::atomic_write);
  synchronise_store(call.thread(), object, orders);
  *stored == found ? call.write(object) : call.change(object);
  *address = *stored;
  return found;
}

template <class T, class Operation>
[[gnu::always_inline]] inline T perform(const volatile T* address, Orders orders, Operation operation) {
  Call call;
  auto* const place = const_cast<volatile T*>(address);
  return call ? perform_in_run(call, place, orders, operation) : perform_really(place, operation);
}

template <class T>
[[gnu::always_inline]] inline T compare_exchange(volatile T* address, T expected, T desired, int success, int failure) {
  return perform(address, {success, failure},
                 [=](T found) { return found == expected ? Stored<T>(desired) : std::nullopt; });
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the names that the compilers call
#define TPE_UPDATE(bits, T, name, result)                                                        \
  T __tsan_atomic##bits##_##name(volatile T* address, T value, int order) {                      \
    return perform(address, {order, order},                                                      \
                   [=]([[maybe_unused]] T found) { return Stored<T>(static_cast<T>(result)); }); \
  }

#define TPE_COMPARE_EXCHANGE(bits, T, name)                                                                 \
  int __tsan_atomic##bits##_##name(volatile T* address, T* expected, T desired, int success, int failure) { \
    const T found = compare_exchange(address, *expected, desired, success, failure);                        \
    return std::exchange(*expected, found) == found;                                                        \
  }

#define TPE_ATOMICS(bits, T)                                                                                           \
  T __tsan_atomic##bits##_load(const volatile T* address, int order) {                                                 \
    return perform(address, {-1, order}, [](T) { return Stored<T>(); });                                               \
  }                                                                                                                    \
  void __tsan_atomic##bits##_store(volatile T* address, T value, int order) {                                          \
    perform(address, {order, order, false}, [=](T) { return Stored<T>(value); });                                      \
  }                                                                                                                    \
  T __tsan_atomic##bits##_compare_exchange_val(volatile T* address, T expected, T desired, int success, int failure) { \
    return compare_exchange(address, expected, desired, success, failure);                                             \
  }                                                                                                                    \
  TPE_COMPARE_EXCHANGE(bits, T, compare_exchange_strong)                                                               \
  TPE_COMPARE_EXCHANGE(bits, T, compare_exchange_weak)                                                                 \
  TPE_UPDATE(bits, T, exchange, value)                                                                                 \
  TPE_UPDATE(bits, T, fetch_add, found + value)                                                                        \
  TPE_UPDATE(bits, T, fetch_sub, found - value)                                                                        \
  TPE_UPDATE(bits, T, fetch_and, found& value)                                                                         \
  TPE_UPDATE(bits, T, fetch_or, found | value)                                                                         \
  TPE_UPDATE(bits, T, fetch_xor, found ^ value)                                                                        \
  TPE_UPDATE(bits, T, fetch_nand, ~(found & value))

extern "C" {

TPE_ATOMICS(8, std::uint8_t)
TPE_ATOMICS(16, std::uint16_t)
TPE_ATOMICS(32, std::uint32_t)
TPE_ATOMICS(64, std::uint64_t)
TPE_ATOMICS(128, Wide)

void __tsan_atomic_thread_fence(int order) {
  Call call;
  if (!call) return __atomic_thread_fence(__ATOMIC_SEQ_CST);
  call.tell(fences);
  Thread& thread = call.thread();
  if (acquires(order)) thread.acquire(thread.for_acquire_fence);
  if (releases(order)) thread.release(thread.at_release_fence);
}

void __tsan_atomic_signal_fence(int /*order*/) {}

// What code that knows of ThreadSanitizer says of an order that its atomics do not show.
void __tsan_acquire(void* address) {
  if (const Call call; call) call.thread().acquire(Call::run().object_at(address).released_by_readers);
}

void __tsan_release(void* address) {
  if (const Call call; call) call.thread().release(Call::run().object_at(address).released_by_readers);
}

// Later releases of libstdc++ describe the lock of an atomic<shared_ptr>, which is seen well enough without.
void __tsan_mutex_destroy(void* /*mutex*/, unsigned /*flags*/) {}
void __tsan_mutex_pre_lock(void* /*mutex*/, unsigned /*flags*/) {}
void __tsan_mutex_post_lock(void* /*mutex*/, unsigned /*flags*/, int /*recursion*/) {}
int __tsan_mutex_pre_unlock(void* /*mutex*/, unsigned /*flags*/) { return 0; }
void __tsan_mutex_post_unlock(void* /*mutex*/, unsigned /*flags*/) {}
void __tsan_mutex_pre_signal(void* /*mutex*/, unsigned /*flags*/) {}
void __tsan_mutex_post_signal(void* /*mutex*/, unsigned /*flags*/) {}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

}  // namespace tpe::checking
