// Atomics and fences. Happens-before follows the orders as they are written, so an order that is too weak shows as a
// race on the data that it was meant to publish, or as a stale read.
#include <sched.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

#include "src/check/call.h"

namespace tpe::checking {
namespace {

constexpr Action loads{"loads # from @", "", "atomic"};
constexpr Action fences{"passes a fence"};
constexpr Action stores{"stores # in @", "", "atomic"};
constexpr Action updates{"changes @ to #", "", "atomic"};
constexpr Action fails_to_exchange{"finds # in @, and leaves it", "", "atomic"};

// What an operation does, as a function of the value that it finds. Storing nothing makes it a load.
template <class T>
using Stored = std::optional<T>;

struct Orders {
  int if_stored;
  int if_not;
  bool reads = true;
  bool* fails_anyway = nullptr;  // set for an exchange that may fail for no reason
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

// Outside a run, what the processor cannot do at once is done under this, as libatomic would.
class WideLock {
 public:
  WideLock() {
    while (__atomic_test_and_set(&is_locked_, __ATOMIC_SEQ_CST)) sched_yield();
  }
  ~WideLock() { __atomic_clear(&is_locked_, __ATOMIC_SEQ_CST); }

 private:
  static inline bool is_locked_ = false;
};

template <class T, class Operation>
T perform_really(volatile T* address, Operation operation) {
  if constexpr (sizeof(T) == sizeof(Wide)) {
    const WideLock lock;
    const T found = *address;
    if (const Stored<T> stored = operation(found)) *address = *stored;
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

Step::Order strength(bool is_strong) { return is_strong ? Step::Order::strong : Step::Order::relaxed; }

// NOLINTNEXTLINE(performance-no-int-to-ptr)
const void* memory_of(const Object& atomic) { return reinterpret_cast<const void*>(atomic.address); }

// A wide atomic may also be used a word at a time.
template <class Use>
void use_later_words(const Object& atomic, std::size_t size, Use use) {
  for (std::size_t offset = 8 - (atomic.address % 8); offset < size; offset += 8) {
    use(Call::run().object_at(static_cast<const char*>(memory_of(atomic)) + offset));
  }
}

void note_load(Call& call, Object& atomic, std::size_t size, int order) {
  synchronise_load(call.thread(), atomic, order);
  call.retell_orders(strength(acquires(order)), Step::Order::none);
  call.touch(memory_of(atomic), size, Touch::atomic_read);
  call.read(atomic);
  use_later_words(atomic, size, [&](Object& word) { call.read(word); });
}

void note_store(Call& call, Object& atomic, std::size_t size, const Orders& orders, Call::Kind kind) {
  if (orders.reads) synchronise_load(call.thread(), atomic, orders.if_stored);
  call.retell_orders(orders.reads ? strength(acquires(orders.if_stored)) : Step::Order::none,
                     strength(releases(orders.if_stored)));
  call.touch(memory_of(atomic), size, Touch::atomic_write);
  synchronise_store(call.thread(), atomic, orders);
  const auto write = [&](Object& word) { return kind == Call::Kind::change ? call.change(word) : call.write(word); };
  write(atomic);
  use_later_words(atomic, size, write);
}

Call::Kind change_if(bool differs) { return differs ? Call::Kind::change : Call::Kind::look; }

// ---- Older stores ----

constexpr Action reads_stale{.done = "(a stale read, with $)", .is_aside = true};
constexpr Action lands_early{.done = "(a $ store, which lands before one already made)", .is_aside = true};
constexpr Action meets_first{.done = "(it finds the first value, #)", .is_aside = true};
constexpr Action meets{.done = "(it finds this $ store of #)", .is_aside = true};
constexpr Action misses{.done = "(it misses this $ store of #)", .is_aside = true};

using Deed = WeakMemory::Deed;

Deed deed_of(const Orders& orders, bool writes) {
  return {writes ? orders.if_stored : orders.if_not, orders.reads, writes};
}

// The store that an operation meets. While this lives, the atomic's clock is that store's.
class Meeting {
 public:
  Meeting(Call& call, Object& atomic, std::size_t size, Wide latest, const std::function<Deed(Wide)>& deed_on)
      : call_(call), atomic_(atomic), history_(Call::run().memory.history_of(atomic, size, latest)) {
    Run& run = Call::run();
    const bool has_choice =
        call.thread().initialisers == 0 && !call.is_repeating() && run.is_own_atomic(call.thread().next.site);
    const auto older =
        has_choice ? run.memory.older_stores(history_, call.thread(), deed_on) : std::vector<std::size_t>();
    const std::size_t picked = run.pick_stale_store(older.size());
    met_ = picked == 0 ? history_.stores.size() - 1 : older[picked - 1];
    is_latest_ = picked == 0;
    run.simulation().read({met_, static_cast<std::uint64_t>(Call::now())});
    atomic.released = history_.stores[met_].released;
  }

  [[nodiscard]] Wide found() const { return history_.stores[met_].value; }
  [[nodiscard]] bool is_latest() const { return is_latest_; }

  void record(const Deed& deed, Wide stored) {
    Call::run().memory.record(history_, call_.thread(), met_, deed,
                              {stored, {}, call_.thread().next.site, deed.order, deed.reads});
  }

  // Once the operation has had its effect on the clocks.
  void end(const Deed& deed) {
    if (deed.writes) history_.stores[met_ + 1].released = atomic_.released;
    if (!deed.writes && is_seq_cst(deed.order)) call_.thread().tick();  // each node has a moment of its own
    atomic_.released = history_.stores.back().released;
    if (is_latest_) return;
    tell(deed.reads ? reads_stale : lands_early, {0, {}, call_.thread().next.site, deed.order});
    const WeakMemory::Store& met = history_.stores[met_];
    if (deed.reads) tell(met.site == Site() ? meets_first : meets, met);
    tell(misses, history_.stores[met_ + (deed.writes ? 2 : 1)]);
  }

 private:
  void tell(const Action& action, const WeakMemory::Store& store) const {
    const bool is_int = history_.size == sizeof(std::int32_t);
    Call::run().trace.push_back(
        {.action = &action,
         .site = store.site == Site() ? call_.thread().next.site : store.site,
         .value = is_int ? as_shown(static_cast<std::uint32_t>(store.value)) : as_shown(store.value),
         .thread = call_.thread().index,
         .order_as_written = static_cast<std::uint8_t>(plain_order(store.order))});
  }

  Call& call_;
  Object& atomic_;
  WeakMemory::History& history_;
  std::size_t met_ = 0;
  bool is_latest_ = true;
};

// A program with no weak order needs no search for stale reads. Nor does one that only loads weakly what it never
// stores, as it does the guard of a static.
void note_orders(Call& call, Object& atomic, const Deed& deed) {
  Run& run = Call::run();
  if (run.caveats().has_weak_order) return;
  atomic.is_used_weakly =
      atomic.is_used_weakly || (!is_seq_cst(deed.order) && run.is_own_atomic(call.thread().next.site));
  atomic.is_written |= deed.writes;
  run.caveats().has_weak_order = atomic.is_used_weakly && atomic.is_written;
}

// The later rounds of a spin that only loads add nothing.
bool is_followed(Call& call, const Object& atomic, bool would_write) {
  Run& run = Call::run();
  if (!run.allows_stale_read()) return false;
  run.caveats().has_forgotten_stores |= run.memory.make_room(Call::now());
  if (call.is_repeating() && !would_write && run.memory.has_seen_latest(atomic, call.thread())) return false;
  return run.memory.follows(atomic) || run.is_own_atomic(call.thread().next.site);
}

// ---- One operation ----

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
  call.step(loads, &object, change_if(operation(*address).value_or(*address) != *address));

  const bool fails_anyway = orders.fails_anyway != nullptr && Call::run().limits().spurious_failures > 0 &&
                            Call::run().is_own_atomic(call.site()) && Call::run().fails_spuriously(call.thread());
  if (fails_anyway) *orders.fails_anyway = true;
  const auto result_of = [&](T value) { return fails_anyway ? std::nullopt : operation(value); };

  std::optional<Meeting> meeting;
  if (is_followed(call, object, result_of(*address).has_value())) {
    meeting.emplace(call, object, sizeof(T), *address,
                    [&](Wide value) { return deed_of(orders, result_of(static_cast<T>(value)).has_value()); });
  }
  const T found = meeting ? static_cast<T>(meeting->found()) : T{*address};
  const Stored<T> stored = result_of(found);
  const Deed deed = deed_of(orders, stored.has_value());
  note_orders(call, object, deed);
  if (meeting) meeting->record(deed, stored.value_or(0));
  if (stored) {
    call.retell(orders.reads ? updates : stores, as_shown(*stored));
    note_store(call, object, sizeof(T), orders, change_if(*stored != found));
    if (!meeting || meeting->is_latest()) *address = *stored;
  } else {
    call.retell(orders.if_stored < 0 ? loads : fails_to_exchange, as_shown(found));
    note_load(call, object, sizeof(T), orders.if_not);
  }
  if (meeting) meeting->end(deed);
  return found;
}

// --coverage counts with relaxed additions, which must not multiply the schedules.
bool counts_coverage(const volatile void* address, const Orders& orders) {
  return orders.reads && orders.if_stored == __ATOMIC_RELAXED && is_coverage_counter(address_of(address));
}

template <class T, class Operation>
[[gnu::always_inline]] inline T perform(const volatile T* address, Orders orders, Operation operation) {
  Call call;
  auto* const place = const_cast<volatile T*>(address);
  const bool is_step = call && (sizeof(T) != sizeof(std::uint64_t) || !counts_coverage(address, orders));
  return is_step ? perform_in_run(call, place, orders, operation) : perform_really(place, operation);
}

template <class T>
[[gnu::always_inline]] inline T compare_exchange(volatile T* address, T expected, T desired, int success, int failure,
                                                 bool* fails_anyway = nullptr) {
  return perform(address, {success, failure, true, fails_anyway},
                 [=](T found) { return found == expected ? Stored<T>(desired) : std::nullopt; });
}

[[gnu::always_inline]] inline void touch_operand(const void* address, std::size_t size, Touch touch) {
  Call().touch_for_caller(address, size, touch);
}

// Only a failure writes `expected`. After a success it may be in a node that another thread already owns.
template <class T>
[[gnu::always_inline]] inline bool compare_exchange(volatile T* address, T* expected, T desired, int success,
                                                    int failure, bool is_weak) {
  touch_operand(expected, sizeof(T), Touch::read);
  const T wanted = *expected;
  bool fails_anyway = false;
  const T found = compare_exchange(address, wanted, desired, success, failure, is_weak ? &fails_anyway : nullptr);
  if (found == wanted && !fails_anyway) return true;
  touch_operand(expected, sizeof(T), Touch::write);
  *expected = found;
  return false;
}

// An operation on an atomic of any size. It stores `desired`, unless that is null or the atomic differs from
// `expected`. What it found goes to `found`, unless that is null or a comparison succeeded.
struct SizedOperation {
  std::size_t size;
  void* address;
  void* found = nullptr;
  const void* desired = nullptr;
  const void* expected = nullptr;

  [[nodiscard]] bool holds(const void* value) const { return std::memcmp(address, value, size) == 0; }
  [[nodiscard]] bool would_store() const { return desired != nullptr && (expected == nullptr || holds(expected)); }
  [[nodiscard]] Call::Kind kind() const { return change_if(would_store() && !holds(desired)); }
  [[nodiscard]] bool gives_found() const { return found != nullptr && (expected == nullptr || !would_store()); }
};

void note_sized(Call& call, const SizedOperation& operation, const Orders& orders) {
  static constexpr Action reads{"loads from @", "", "atomic"};
  static constexpr Action writes{"stores in @", "", "atomic"};
  Object& object = Call::run().object_at(operation.address);
  call.step(reads, &object, operation.kind());
  call.touch_for_caller(operation.desired, operation.size, Touch::read);
  call.touch_for_caller(operation.expected, operation.size, Touch::read);
  if (operation.would_store()) {
    call.retell(writes);
    note_store(call, object, operation.size, orders, operation.kind());
  } else {
    note_load(call, object, operation.size, orders.if_not);
  }
  if (operation.gives_found()) call.touch_for_caller(operation.found, operation.size, Touch::write);
}

// Returns whether it stored.
[[gnu::always_inline]] inline bool perform_sized(const SizedOperation& operation, const Orders& orders) {
  Call call;
  if (call) note_sized(call, operation, orders);
  std::string before(operation.size, 0);  // `found` and `desired` may be the same place
  const WideLock lock;
  const bool does_store = operation.would_store();
  const bool gives_found = operation.gives_found();
  std::memcpy(before.data(), operation.address, operation.size);
  if (does_store) std::memcpy(operation.address, operation.desired, operation.size);
  if (gives_found) std::memcpy(operation.found, before.data(), operation.size);
  return does_store;
}

}  // namespace

// The compilers leave the other sizes to libatomic, which reports nothing.

void on_load(std::size_t size, void* address, void* found, int order) asm("__atomic_load");
void on_load(std::size_t size, void* address, void* found, int order) {
  perform_sized({size, address, found}, {order, order});
}

void on_store(std::size_t size, void* address, void* desired, int order) asm("__atomic_store");
void on_store(std::size_t size, void* address, void* desired, int order) {
  perform_sized({size, address, nullptr, desired}, {order, order, false});
}

void on_exchange(std::size_t size, void* address, void* desired, void* found, int order) asm("__atomic_exchange");
void on_exchange(std::size_t size, void* address, void* desired, void* found, int order) {
  perform_sized({size, address, found, desired}, {order, order});
}

bool on_compare_exchange(std::size_t size, void* address, void* expected, void* desired, int success,
                         int failure) asm("__atomic_compare_exchange");
bool on_compare_exchange(std::size_t size, void* address, void* expected, void* desired, int success, int failure) {
  return perform_sized({size, address, expected, desired, expected}, {success, failure});
}

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the names that the compilers call
#define TPE_UPDATE(bits, T, name, result)                                                        \
  T __tsan_atomic##bits##_##name(volatile T* address, T value, int order) {                      \
    return perform(address, {order, order},                                                      \
                   [=]([[maybe_unused]] T found) { return Stored<T>(static_cast<T>(result)); }); \
  }

#define TPE_COMPARE_EXCHANGE(bits, T, name, is_weak)                                                        \
  int __tsan_atomic##bits##_##name(volatile T* address, T* expected, T desired, int success, int failure) { \
    return compare_exchange(address, expected, desired, success, failure, is_weak);                         \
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
  TPE_COMPARE_EXCHANGE(bits, T, compare_exchange_strong, false)                                                        \
  TPE_COMPARE_EXCHANGE(bits, T, compare_exchange_weak, true)                                                           \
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
  if (is_seq_cst(order) && Call::run().allows_stale_read()) {
    Call::run().caveats().has_forgotten_stores |= Call::run().memory.make_room(Call::now());
    Call::run().memory.record_fence(thread);
  }
  if (releases(order)) thread.release(thread.at_release_fence);
}

void __tsan_atomic_signal_fence(int /*order*/) {}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

}  // namespace tpe::checking
