/*
 * The two rules that the JDK does not have, threads_first and drain. executor.pml includes this file if either is on,
 * and calls it from each `for_servers(...)`. There are no futures here, so no task is cancelled, and none expires.
 *
 *   spin -DTHREADS_FIRST -DMAXIMUM=2 -DBLOCKS=2 -run -noclaim -E executor.pml
 *   spin -DDRAIN -DCORE=0 -DTHROWS -run -noclaim -E executor.pml
 */

/* ---- The configuration ---- */

/* With DRAIN, the threads that would call shutdown call drain, and task 1 submits the last task. */

#ifndef THREADS_FIRST
#define THREADS_FIRST 0
#endif
#ifndef BLOCKS
#define BLOCKS 0   /* tasks up to this number never end, so that others can be left waiting at rest */
#endif

#define for_servers(statement) statement
#define OUTSIDE_TASKS (TASKS - DRAIN)
#define submitted_tasks (TASKS - (DRAIN && fate[1] != RAN))
#define some_task_never_ends (BLOCKS > 0 && running_count > 0)

hidden byte saturation_is_exact = 1, growth_follows_demand = 1, drain_accepts_own_tasks = 1;

/* ---- Drain ---- */

#if DRAIN

/* It is set before the state leaves RUNNING, and is read only afterwards, so reading it is no step of its own. */
bool is_draining;

#define is_own_task (me >= 0 && running[me])
#define accepts_tasks(seen) (seen == RUNNING || (seen == SHUTDOWN && is_own_task && is_draining))

/* Under the main lock, where the state cannot leave RUNNING. */
inline begin_to_drain() { is_draining = is_draining || state == RUNNING }

/*
 * Since the first look, a worker may have come, queued a task of its own, and gone, which leaves ctl as it was. No
 * worker can come under the lock. Forgetting ctl makes the swap that follows lose.
 */
inline look_again_if_draining() {
  if
  :: d_step { is_draining && !main_lock -> main_lock = true };
     d_step { if :: !ctl_unchanged -> forget :: else fi };
     d_step { if :: !out_of_work -> forget :: else fi }
  :: !is_draining
  fi
}

inline unlock_if_draining() { main_lock = main_lock && !is_draining }

#else

#define accepts_tasks(seen) (seen == RUNNING)
#define begin_to_drain()
#define look_again_if_draining()
#define unlock_if_draining()

#endif

/* ---- threads_first ---- */

#if THREADS_FIRST

#define try_to_accept accept_threads_first
#define QUEUE_ROOM TASKS   /* the queue never refuses: admission alone applies the capacity */
#define LIMIT (MAXIMUM + CAPACITY)

/* The unfinished tasks are the difference of two counters that never fall. */
byte admitted, discharged, discharged_as_last_read;
bool was_full[TASKS + 1];   /* for the checks only: at some moment since this task's call began */

#undef LOCALS
#define LOCALS byte s, n, slot, spawn, admitted_as_read, discharged_as_read
#define forget_counters admitted_as_read = 0; discharged_as_read = 0
#define is_full (admitted - discharged >= LIMIT)

inline note_call() { was_full[t] = is_full }

inline admit() {
  check(saturation_is_exact, !is_full);
  admitted++; forget_counters; is_queued = true;
  for (k : 1 .. TASKS) { was_full[k] = was_full[k] || is_full }
  printf("{\"event\":\"admit\",\"thread\":%d,\"task\":%d}\n", _pid, t)
}

/* Sets `is_queued` if the task is admitted. The workers' counter is read only if the pool seems full. */
inline try_admit() {
  admitted_as_read = admitted;
  do
  :: if
     :: admitted_as_read - discharged_as_last_read >= LIMIT ->
        if
        :: d_step { admitted_as_read - discharged >= LIMIT -> check(saturation_is_exact, was_full[t]); forget_counters };
           break
        :: d_step { admitted_as_read - discharged < LIMIT -> discharged_as_read = discharged };
           d_step { discharged_as_last_read = discharged_as_read; discharged_as_read = 0 }
        fi
     :: else
     fi;
     if
     :: d_step { admitted == admitted_as_read -> admit() }; break
     :: d_step { admitted != admitted_as_read -> admitted_as_read = admitted }
     fi
  od
}

inline count_as_finished(task) { discharged++; printf("{\"event\":\"discharge\",\"task\":%d}\n", task) }
#define discharge(task) d_step { count_as_finished(task) }

/* It takes only one call of shutdown_now to drain a task, and the rows have no more. */
inline discharge_drained_tasks() {
  for (slot : 1 .. TASKS) { if :: fate[slot] == DRAINED -> discharge(slot) :: else fi }
  slot = 0
}

/* In a reservation, after ctl is read. Tasks that come and go between these two reads make the difference too small. */
#define break_unless_a_task_needs_it() \
  admitted_as_read = admitted; \
  if \
  :: d_step { n > 0 && n >= admitted_as_read - discharged -> forget_counters; forget }; break \
  :: d_step { n == 0 || n < admitted_as_read - discharged -> forget_counters } \
  fi

/* Sets `spawn`. */
inline try_to_grow() { if :: count < MAXIMUM -> if :: queued > 0 -> add_helper() :: else fi :: else fi }

inline grow_if_needed() { try_to_grow(); spawn = REFUSED }

/* With no thread to be had, the task may wait for another worker only if the queue has room for it. */
inline withdraw_if_there_is_no_room() {
  admitted_as_read = admitted;
  discharged_as_read = discharged;
  if
  :: d_step { admitted_as_read - discharged_as_read > count + CAPACITY -> forget_counters }; d_step { withdraw() }
  :: d_step { admitted_as_read - discharged_as_read <= count + CAPACITY -> forget_counters }
  fi;
  if :: !is_queued -> discharge(t); try_terminate(); atomic { reject() } :: else fi
}

inline queue_and_grow() {
  atomic { offer() };
  confirm_queued();
  /* Even if the task was withdrawn: its coming and going may have hidden another task from that one's caller. */
  if :: spawn != FAILED -> try_to_grow() :: else fi;
  if :: is_queued && spawn == FAILED -> withdraw_if_there_is_no_room() :: else fi
}

inline accept_threads_first() {
  if :: d_step { accepts_tasks(s) -> forget }; try_admit() :: d_step { !accepts_tasks(s) -> forget } fi;
  if :: is_queued -> queue_and_grow() :: else -> atomic { reject() } fi
}

inline check_growth() { check(growth_follows_demand, queued == 0 || running_count >= MAXIMUM || out_of_threads) }

#else

#define try_to_accept place
#define QUEUE_ROOM CAPACITY
#define note_call()
#define discharge(task)
#define discharge_drained_tasks()
#define break_unless_a_task_needs_it()
#define grow_if_needed()
#define check_growth()

#endif

/* ---- What a task does ---- */

#define may_refuse_own_task (state >= STOP || CAPACITY < TASKS || SPAWN_FAILURES > 0)

inline submit_own_task() {
  byte t = TASKS; bool is_queued;
  d_step {
    read_ctl; spawn = REFUSED; note_call();
    printf("{\"event\":\"call\",\"thread\":%d,\"op\":\"execute\",\"task\":%d,\"own_task\":true}\n", _pid, t)
  };
  try_to_accept();
  atomic {
    check(drain_accepts_own_tasks, fate[t] != REJECTED || may_refuse_own_task);
    printf("{\"event\":\"return\",\"thread\":%d,\"op\":\"execute\"}\n", _pid);
    returned++; t = 0; spawn = REFUSED; is_queued = false
  }
}

inline run_body() {
#if DRAIN
  if :: task_of[me] == 1 -> submit_own_task() :: else fi;
#endif
  task_of[me] > BLOCKS;
  discharge(task_of[me])
}
