// Hints to the compiler. None changes what the code does.
#pragma once

// Everything that a TPE_HOT function calls is inlined into it, down to the functions that are TPE_OUT_OF_LINE. Those
// are off a task's usual way. The checks have no use for either.
#ifdef TPE_PLATFORM_NAME
#define TPE_HOT
#define TPE_OUT_OF_LINE
#else
#define TPE_HOT [[gnu::flatten]]
#define TPE_OUT_OF_LINE [[gnu::noinline]]
#endif

// Lock rules that clang's -Wthread-safety checks. Other compilers ignore them.
#if defined(__clang__)
#define TPE_LOCK_RULE(rule) __attribute__((rule))
#else
#define TPE_LOCK_RULE(rule)
#endif

#define TPE_CAPABILITY TPE_LOCK_RULE(capability("mutex"))
#define TPE_SCOPED_CAPABILITY TPE_LOCK_RULE(scoped_lockable)
#define TPE_GUARDED_BY(mutex) TPE_LOCK_RULE(guarded_by(mutex))
#define TPE_REQUIRES(...) TPE_LOCK_RULE(requires_capability(__VA_ARGS__))
#define TPE_EXCLUDES(...) TPE_LOCK_RULE(locks_excluded(__VA_ARGS__))
#define TPE_ACQUIRE(...) TPE_LOCK_RULE(acquire_capability(__VA_ARGS__))
#define TPE_RELEASE(...) TPE_LOCK_RULE(release_capability(__VA_ARGS__))
