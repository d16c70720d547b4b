/* All that the runtime shows to the program. Above all it hides its copies of the standard library's inline functions,
   so that the program never runs one that lacks the instrumentation, and the runtime never runs one that has it. */
{
  global:
    _ZN3tpe5check*;
    _ZN3tpe7checked6detail8platform7checker*;
    __tsan_*;
    pthread_*; sem_*; syscall; gettid; sched_yield;
    clock_gettime; gettimeofday; time; nanosleep; clock_nanosleep; usleep; sleep;
    malloc; calloc; realloc; aligned_alloc; posix_memalign; free; malloc_usable_size; _Znwm;
    memcpy; memmove; memset; memcmp; bcmp; memchr; strlen; strcmp; snprintf; _ZNSt8__detail15_List_node_base*;
    __cxa_guard_*; __cxa_thread_atexit_impl; __cxa_throw; __cxa_end_catch; __assert_fail;
    _ZNSt15__exception_ptr13exception_ptr10_M_releaseEv;
    exit; quick_exit; _exit; _Exit; fork; swapcontext; thrd_create; mtx_*;
  local:
    *;
};
