/* In C, a cleanup handler is reached by a jump, and no function reports that it is being unwound. */
#include <pthread.h>

static void count(void* total) { *(int*)total = (*(int*)total * 10) + 1; }
static void count_twice(void* total) { *(int*)total = (*(int*)total * 10) + 2; }

static void leave(int* total) {
  pthread_cleanup_push(count_twice, total);
  pthread_exit(total);
  pthread_cleanup_pop(0);
}

/* Leaves 121 in `total`. */
void* exit_through_handlers(void* total) {
  pthread_cleanup_push(count, total);
  pthread_cleanup_pop(1);
  pthread_cleanup_push(count, total);
  leave(total);
  pthread_cleanup_pop(0);
  return 0;
}

void call_from_c(void (*function)(void)) { function(); }
