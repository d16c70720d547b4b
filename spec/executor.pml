/*
 * The executor, at one step for each shared access. Read it from the top: state, small steps, termination, adding a
 * worker, execute, the shutdowns, the worker, and what must hold at rest. properties.md explains the names in `check`.
 *
 * The queue is an atomic object here, and waiting is a guard: how src/ parks and wakes workers is for the audit to check.
 * Sizes are fixed. The printf lines are the model's events, in the format of docs/port/traces.md.
 *
 * servers.pml adds threads_first and drain. For the JDK's algorithm, skip that file and each `for_servers(...)` here.
 *
 *   spin -DCORE=2 -DMAXIMUM=2 -run -DNFAIR=4 -a -f executor.pml    safety, and liveness under weak fairness
 *   spin -DJDK -run -noclaim -E executor.pml                       the JDK's check under the lock strands a task
 */

/* ---- The configuration ---- */

#ifndef CORE
#define CORE 1
#endif
#ifndef MAXIMUM
#define MAXIMUM 1
#endif
#ifndef TASKS
#define TASKS 2          /* shared between two submitters */
#endif
#ifndef CAPACITY
#define CAPACITY TASKS   /* so, unbounded; 0 is a synchronous queue */
#endif
#ifndef CORE_TIMEOUT
#define CORE_TIMEOUT 0
#endif
#ifndef SHUTDOWNS
#define SHUTDOWNS 1      /* threads that call shutdown */
#endif
#ifndef STOPS
#define STOPS 0          /* threads that call shutdown_now */
#endif
#ifndef THROWS
#define THROWS 0         /* whether tasks may throw */
#endif
#ifndef SPAWN_FAILURES
#define SPAWN_FAILURES 0
#endif
#ifndef DRAIN
#define DRAIN 0          /* see servers.pml */
#endif
#ifndef SLOTS
#define SLOTS (2 * TASKS + 1)  /* worker threads alive at once; running out is an error, not a silent bound */
#endif

#define KEPT (CORE_TIMEOUT -> 0 : CORE)

/* Variables, so that a failed assertion shows the property's name. */
hidden byte state_never_falls = 1, no_worker_after_stop = 1, terminates_at_zero_workers = 1, terminated_once = 1,
            count_matches_workers = 1, count_within_maximum = 1, core_is_kept = 1, one_fate = 1,
            rejected_after_shutdown = 1, no_interrupt_before_stop = 1, interrupted_after_stop = 1,
            no_stranded_task = 1, shutdown_terminates = 1, every_call_returns = 1, enough_slots = 1;
#define check(property, holds) assert(property && (holds))

/* ---- Shared state ---- */

#define RUNNING 0
#define SHUTDOWN 1
#define STOP 2
#define TIDYING 3
#define TERMINATED 4
byte state = RUNNING, count;   /* the ctl word: always read and swapped together */
bool main_lock;
byte queue[TASKS], queued;     /* tasks are numbered from 1 */

mtype = { nobody, starting_thread, a_task, an_interrupter };
bool in_use[SLOTS], registered[SLOTS], gate_open[SLOTS], interrupted[SLOTS];
mtype holder[SLOTS] = starting_thread;   /* of the worker's own lock */
bool waiting[SLOTS];                     /* at a synchronous queue */
byte task_of[SLOTS];
#define me (_pid - 2 - SHUTDOWNS - STOPS)   /* a worker's own slot */

/* For the checks only. */
#define RAN 1
#define REJECTED 2
#define DRAINED 3
byte fate[TASKS + 1], fated, returned, running_count, hook_calls, failures_left = SPAWN_FAILURES;
bool running[SLOTS], stop_has_returned;
bool out_of_threads;   /* a spawn has failed, and none has succeeded since */

/* Each thread's own: its latest read of ctl, a slot, and how its latest spawn went. */
#define REFUSED 0
#define RESERVED 1
#define ADDED 2
#define FAILED 3
#define LOCALS byte s, n, slot, spawn
hidden byte k;

/* ---- Small steps ---- */

/* A read that is no longer needed is forgotten, so that Spin does not tell states apart by it. */
#define read_ctl s = state; n = count
#define forget s = 0; n = 0
#define ctl_unchanged (state == s && count == n)

/* The state was read earlier than the queue, and either may be stale by the time it is acted on. */
#define out_of_work (s >= STOP || (s == SHUTDOWN && queued == 0))

inline print_flag(flag) { if :: flag -> printf("true}\n") :: else -> printf("false}\n") fi }
inline meet_fate(t, f) { check(one_fate, fate[t] == 0); fate[t] = f; fated++ }

inline take_from_queue(at) {
  for (k : at .. TASKS - 2) { queue[k] = queue[k + 1] }
  queue[TASKS - 1] = 0; queued--
}

/* Moves `slot` up to the next one whose flag is set, or to SLOTS. */
#define seek(flags) do :: slot < SLOTS && !(flags[slot]) -> slot++ :: else -> break od

/* Sets `slot` to any one whose flag is set, or to SLOTS. src/ has an order here, and any will do. */
#define choose(flags) \
  do :: slot < SLOTS - 1 -> slot++ :: break od; seek(flags); if :: slot == SLOTS -> slot = 0; seek(flags) :: else fi

inline interrupt() {
  check(no_interrupt_before_stop, !running[slot] || state >= STOP);
  interrupted[slot] = true;
  printf("{\"event\":\"interrupt\",\"worker\":%d}\n", slot)
}

/* `next` touches only what the main lock guards, so it shares the last step. */
#define interrupt_if_idle(next) \
  if \
  :: d_step { holder[slot] == nobody -> holder[slot] = an_interrupter }; \
     d_step { interrupt() }; \
     d_step { holder[slot] = nobody; next } \
  :: d_step { holder[slot] != nobody -> next } \
  fi

inline unlock() { main_lock = false; slot = 0 }

/* ---- The JDK's rules, or those for servers ---- */

#if THREADS_FIRST || DRAIN
#include "servers.pml"
#else
#define for_servers(statement)
#define accepts_tasks(seen) (seen == RUNNING)
#define try_to_accept place
#define QUEUE_ROOM CAPACITY
#define OUTSIDE_TASKS TASKS   /* those that the submitters bring */
#define submitted_tasks TASKS
#define some_task_never_ends false
#endif

/* ---- Termination ---- */

inline try_terminate() {
  do
  :: state == RUNNING || state >= TIDYING -> break
  :: d_step { state == SHUTDOWN || state == STOP -> read_ctl };
     if
     :: d_step { !out_of_work -> forget }; break
     :: d_step { out_of_work && n != 0 -> forget };
        /* Trying one worker is enough: busy or idle, it will exit and pass the news on. */
        atomic { !main_lock -> main_lock = true; choose(registered); if :: slot == SLOTS -> unlock(); break :: else fi };
        interrupt_if_idle(unlock()); break
     :: out_of_work && n == 0 -> for_servers(look_again_if_draining());
        if
        :: d_step {
             ctl_unchanged -> forget;
             check(terminates_at_zero_workers, count == 0 && running_count == 0);
             check(terminated_once, hook_calls == 0);
             state = TIDYING; hook_calls++; for_servers(unlock_if_draining());
             printf("{\"event\":\"tidy\"}\n")
           };
           d_step { state = TERMINATED; printf("{\"event\":\"terminate\"}\n") }; break
        :: d_step { !ctl_unchanged -> forget; for_servers(unlock_if_draining()) }
        fi
     fi
  od
}

/* ---- Adding a worker ---- */

#ifdef JDK
/* A worker with a first task is turned back after a shutdown, though others may have queued tasks for it. */
#define may_register(first) (state == RUNNING || (state == SHUTDOWN && first == 0))
#else
#define may_register(first) (state < STOP)
#endif

#define may_reserve(first, bound) (count < bound && (accepts_tasks(state) || (state == SHUTDOWN && first == 0)))

inline reserve_place(first, bound) {
  do
  :: d_step { !may_reserve(first, bound) -> spawn = REFUSED }; break
  :: d_step { may_reserve(first, bound) -> read_ctl; spawn = REFUSED };
     if :: s == SHUTDOWN && first == 0 -> if :: d_step { queued == 0 -> forget }; break :: queued > 0 fi :: else fi;
     for_servers(break_unless_a_task_needs_it());
     if
     :: d_step {
          ctl_unchanged -> forget;
          check(no_worker_after_stop, state < STOP);
          count++;
          check(count_within_maximum, count <= MAXIMUM);
          seek(!in_use); check(enough_slots, slot < SLOTS);
          in_use[slot] = true; spawn = RESERVED;
          printf("{\"event\":\"reserve\",\"thread\":%d,\"worker\":%d,\"task\":%d}\n", _pid, slot, first)
        }; break
     :: d_step { !ctl_unchanged -> forget }
     fi
  od
}

/* The check under the lock. The state cannot change under it while a place is held, so it is one step. */
inline register(first) {
  if
  :: may_register(first) ->
     check(no_worker_after_stop, state < STOP);
     registered[slot] = true; task_of[slot] = first; spawn = ADDED; out_of_threads = false;
     printf("{\"event\":\"register\",\"worker\":%d}\n", slot)
  :: else -> spawn = REFUSED
  fi
}

inline roll_back() {
  count--; in_use[slot] = false; out_of_threads = out_of_threads || spawn == FAILED;
  printf("{\"event\":\"roll_back\",\"thread\":%d,\"worker\":%d,\"failed\":", _pid, slot);
  print_flag(spawn == FAILED); slot = 0
}

/* Sets `spawn`. The new thread waits at its gate, so one that is turned back never does anything. */
inline add_worker(first, bound) {
  reserve_place(first, bound);
  if
  :: spawn == RESERVED ->
     if
     :: d_step { failures_left > 0 -> failures_left--; spawn = FAILED }
     :: d_step { !main_lock -> register(first) }
     fi;
     if
     :: d_step { spawn == ADDED -> gate_open[slot] = true; slot = 0 }
     :: d_step { spawn != ADDED -> roll_back() }; try_terminate()
     fi
  :: else
  fi
}

inline add_helper() {
  printf("{\"event\":\"call\",\"thread\":%d,\"op\":\"add_helper\"}\n", _pid);
  add_worker(0, MAXIMUM);
  printf("{\"event\":\"return\",\"thread\":%d,\"op\":\"add_helper\"}\n", _pid)
}

/* ---- Execute ---- */

/* Sets `is_queued`. */
inline offer() {
#if QUEUE_ROOM == 0
  choose(waiting);
  if
  :: slot < SLOTS ->
     waiting[slot] = false; task_of[slot] = t; is_queued = true;
     printf("{\"event\":\"hand_off\",\"thread\":%d,\"task\":%d,\"worker\":%d}\n", _pid, t, slot)
  :: else
  fi;
  slot = 0
#else
  if
  :: queued < QUEUE_ROOM ->
     queue[queued] = t; queued++; is_queued = true;
     printf("{\"event\":\"enqueue\",\"thread\":%d,\"task\":%d}\n", _pid, t)
  :: else
  fi
#endif
}

/* Clears `is_queued` if the task is still there to take. */
inline withdraw() {
  for (k : 0 .. queued - 1) { if :: queue[k] == t -> is_queued = false; slot = k :: else fi }
  if
  :: !is_queued -> take_from_queue(slot); printf("{\"event\":\"withdraw\",\"thread\":%d,\"task\":%d}\n", _pid, t)
  :: else
  fi;
  slot = 0
}

inline reject() {
  meet_fate(t, REJECTED);
  printf("{\"event\":\"reject\",\"thread\":%d,\"task\":%d,\"reason\":", _pid, t);
  if
  :: spawn == FAILED -> printf("\"no_thread\"}\n")
  :: spawn != FAILED && accepts_tasks(state) -> printf("\"saturated\"}\n")
  :: else -> printf("\"shut_down\"}\n")
  fi
}

/* Between the read of ctl and the offer, the pool may have shut down or lost its last worker. */
inline confirm_queued() {
  if
  :: d_step { accepts_tasks(state) -> n = count }
  :: d_step { !accepts_tasks(state) -> n = count }; d_step { withdraw() }
  fi;
  if
  :: d_step { is_queued && n == 0 -> forget };
     add_helper();
     if :: spawn == FAILED -> if :: count == 0 -> d_step { withdraw() } :: count != 0 fi :: else fi
  :: d_step { !is_queued || n != 0 -> forget }
  fi;
  /* A withdrawal may have emptied the queue of a pool that is shutting down. */
  if :: !is_queued -> for_servers(discharge(t)); try_terminate(); atomic { reject() } :: else fi
}

inline place() {
  /* 1. Below core, start a worker for it. */
  if :: n < CORE -> d_step { forget }; add_worker(t, CORE); if :: spawn != ADDED -> s = state :: else fi :: else fi;
  if
  :: spawn != ADDED ->
     /* 2. Queue it. */
     atomic { if :: accepts_tasks(s) -> offer() :: else fi; forget; spawn = REFUSED };
     if
     :: is_queued -> confirm_queued()
     :: else ->
        /* 3. Grow past core. 4. Reject. */
        add_worker(t, MAXIMUM);
        if :: spawn != ADDED -> d_step { reject() } :: else fi
     fi
  :: else
  fi
}

active [2] proctype submitter() {
  LOCALS; bool is_queued, began_after_shutdown;
  byte t = _pid + 1;
  do
  :: d_step {
       t <= OUTSIDE_TASKS -> read_ctl; began_after_shutdown = (state != RUNNING); for_servers(note_call());
       printf("{\"event\":\"call\",\"thread\":%d,\"op\":\"execute\",\"task\":%d}\n", _pid, t)
     };
     try_to_accept();
     atomic {
       check(rejected_after_shutdown, !began_after_shutdown || fate[t] == REJECTED);
       printf("{\"event\":\"return\",\"thread\":%d,\"op\":\"execute\"}\n", _pid);
       returned++; t = t + 2; spawn = REFUSED; is_queued = false; began_after_shutdown = false
     }
  od
}

/* ---- The shutdowns ---- */

inline advance_to(target) {
  do
  :: state >= target -> break
  :: d_step { state < target -> read_ctl };
     if
     :: d_step {
          ctl_unchanged -> forget;
          check(state_never_falls, state < target);
          state = target;
          if
          :: target == STOP -> printf("{\"event\":\"advance\",\"state\":\"stop\"}\n")
          :: else -> printf("{\"event\":\"advance\",\"state\":\"shutdown\",\"drain\":"); print_flag(DRAIN)
          fi
        }; break
     :: d_step { !ctl_unchanged -> forget }
     fi
  od
}

/* The list of workers cannot change under the main lock, so walking it is no step of its own. */
inline lock_and_seek_first_worker() { !main_lock -> main_lock = true; seek(registered) }
inline seek_next_worker() { slot++; seek(registered); skip }

#if SHUTDOWNS > 0
active [SHUTDOWNS] proctype shutdown() {
  LOCALS;
  d_step { lock_and_seek_first_worker(); printf("{\"event\":\"call\",\"thread\":%d,\"op\":\"shutdown\"}\n", _pid) };
  for_servers(begin_to_drain());
  advance_to(SHUTDOWN);
  do
  :: d_step { slot == SLOTS -> unlock() }; break
  :: slot < SLOTS -> interrupt_if_idle(seek_next_worker())
  od;
  /* Tasks that were orphaned by a failed spawn get another chance. */
  if :: count == 0 && state < STOP -> if :: queued > 0 -> add_helper(); spawn = REFUSED :: else fi :: else fi;
  try_terminate();
  atomic { returned++; printf("{\"event\":\"return\",\"thread\":%d,\"op\":\"shutdown\"}\n", _pid) }
}
#endif

#if STOPS > 0
active [STOPS] proctype shutdown_now() {
  LOCALS;
  d_step { lock_and_seek_first_worker(); printf("{\"event\":\"call\",\"thread\":%d,\"op\":\"shutdown_now\"}\n", _pid) };
  advance_to(STOP);
  do
  :: d_step { slot < SLOTS -> interrupt(); seek_next_worker() }
  :: d_step {
       slot == SLOTS ->
       do
       :: queued > 0 ->
          printf("{\"event\":\"drain\",\"task\":%d}\n", queue[0]);
          meet_fate(queue[0], DRAINED); take_from_queue(0)
       :: else -> break
       od;
       unlock()
     }; break
  od;
  for_servers(discharge_drained_tasks());
  try_terminate();
  atomic {
    for (k : 0 .. SLOTS - 1) { check(interrupted_after_stop, !running[k] || interrupted[k]) }
    returned++; stop_has_returned = true;
    printf("{\"event\":\"return\",\"thread\":%d,\"op\":\"shutdown_now\"}\n", _pid)
  }
}
#endif

/* ---- The worker ---- */

inline start_task() {
  check(interrupted_after_stop, !stop_has_returned || interrupted[me]);
  check(no_interrupt_before_stop, state >= STOP || !interrupted[me]);
  meet_fate(task_of[me], RAN); running[me] = true; running_count++;
  printf("{\"event\":\"start\",\"worker\":%d,\"task\":%d,\"interrupted\":", me, task_of[me]);
  print_flag(interrupted[me])
}

/* Sets `threw`. */
inline run_task() {
  d_step { task_of[me] != 0 && holder[me] == nobody -> holder[me] = a_task; timed_out = false };
  /* Clearing may wipe out shutdown_now's interrupt; but that raises the state first, so the read below sees it. */
  interrupted[me] = false;
  if
  :: d_step { state < STOP -> start_task() }
  :: state >= STOP -> d_step { interrupted[me] = true; start_task() }
  fi;
  for_servers(run_body());
  atomic {
    if :: threw = false :: THROWS -> threw = true fi;
    holder[me] = nobody; task_of[me] = 0; running[me] = false; running_count--;
    printf("{\"event\":\"finish\",\"worker\":%d,\"threw\":", me);
    print_flag(threw)
  }
}

inline note_time_out() {
  timed_out = !interrupted[me];
  if :: timed_out -> printf("{\"event\":\"time_out\",\"worker\":%d}\n", me) :: else fi
}

/* Leaves a task in task_of[me], or none after an interrupt or a time-out. */
inline take() {
#if QUEUE_ROOM == 0
  waiting[me] = true;
  d_step { task_of[me] != 0 || interrupted[me] || n > KEPT -> forget };
  /* A task handed over before this step beats the interrupt or the time-out. */
  if :: task_of[me] != 0 :: d_step { task_of[me] == 0 -> waiting[me] = false }; d_step { note_time_out() } fi
#else
  if
  :: d_step {
       queued > 0 -> forget;
       task_of[me] = queue[0]; take_from_queue(0);
       printf("{\"event\":\"dequeue\",\"worker\":%d,\"task\":%d}\n", me, task_of[me])
     }
  :: d_step { queued == 0 && (interrupted[me] || n > KEPT) -> forget }; d_step { note_time_out() }
  fi
#endif
}

inline retire() { count--; forget; timed_out = false; printf("{\"event\":\"retire\",\"worker\":%d}\n", me) }

#define may_leave (timed_out && n > KEPT && (n > 1 || queued == 0))

/* One pass of the search for a task. Leaves the worker's loop once it has given up its place. */
inline look_for_task() {
  /* Before the reads, so that news which comes after them ends the wait. */
  d_step { task_of[me] == 0 && !threw -> interrupted[me] = false };
  d_step { read_ctl };
  if
  :: out_of_work -> d_step { retire() }; break
  :: else ->
     if
     :: may_leave ->
        if
        :: d_step { ctl_unchanged -> retire(); check(core_is_kept, count >= KEPT) }; break
        :: d_step { !ctl_unchanged -> forget }
        fi
     :: d_step { !may_leave -> s = 0; timed_out = false }; take()
     fi
  fi
}

inline exit_worker() {
  atomic {
    !main_lock -> registered[me] = false; interrupted[me] = false; holder[me] = starting_thread;
    printf("{\"event\":\"deregister\",\"worker\":%d}\n", me)
  };
  try_terminate();
  /* A task may have been queued between our last look at the queue and our leaving. */
  if
  :: state < STOP && (threw || count < KEPT || count == 0) ->
     if :: threw || KEPT > 0 || queued > 0 -> add_helper() :: else fi
  :: else
  fi;
  for_servers(grow_if_needed())
}

/* Each process plays one worker after another. */
active [SLOTS] proctype worker() {
  LOCALS; bool threw, timed_out;
  do
  :: d_step { gate_open[me] -> gate_open[me] = false; holder[me] = nobody };
     for_servers(grow_if_needed());
     do
     :: run_task()
     :: look_for_task()
     :: d_step { threw -> retire() }; break
     od;
     exit_worker();
     atomic { in_use[me] = false; spawn = REFUSED; threw = false }
  od
}

/* ---- At rest ---- */

#define every_call_has_returned (returned == submitted_tasks + SHUTDOWNS + STOPS)
#define every_task_has_a_fate \
  (fated == submitted_tasks || (out_of_threads && count == 0 && fated + queued == submitted_tasks))
#define shutdown_is_complete \
  (SHUTDOWNS + STOPS == 0 || state == TERMINATED || (state != RUNNING && fated < submitted_tasks))

/* `timeout` is true only when no other step is possible. */
active proctype at_rest() {
  byte workers, live;
  timeout ->
  atomic {
    for (k : 0 .. SLOTS - 1) { workers = workers + registered[k]; live = live + in_use[k] }
    check(every_call_returns, every_call_has_returned);
    check(count_matches_workers, count == workers && count == live);
    check(no_stranded_task, every_task_has_a_fate || some_task_never_ends);
    check(shutdown_terminates, shutdown_is_complete || some_task_never_ends);
    for_servers(check_growth());
    printf("{\"event\":\"rest\",\"final\":true}\n{\"event\":\"end\"}\n");
#ifdef PRINT_OUTCOMES
    c_code { printf("outcome %d %d", now.state, now.count); for (int t = 1; t <= TASKS; t++) printf(" %d", now.fate[t]); printf("\n"); }
#endif
  }
}

/* Under weak fairness. This also rules out a run that goes round for ever and so never comes to rest. */
ltl liveness { <> [] (every_call_has_returned && every_task_has_a_fate && shutdown_is_complete) }
