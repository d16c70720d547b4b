// The systems of spec/proof, as tables. write_tables.py fills them from the very definitions that the solvers see.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tpe::tie {

enum class Access : std::uint8_t {
  // Of pool.py.
  call_execute,
  call_add_helper,
  call_shutdown,
  call_shutdown_now,
  reject,
  read_ctl,
  swap,
  lose_swap,
  lower_count,
  lower_count_after_failure,
  store_ctl,
  enqueue,
  hand_off,
  dequeue,
  withdraw,
  lock_lanes,
  register_worker,
  deregister_worker,
  give_back,
  look_at_workers,
  interrupt,
  find_flag_down,
  clear_flag,
  finish_task,
  throw_from_task,
  time_out,
  set_draining,
  expire,

  // Of both pool.py and wake_up.py.
  look_at_queue,
  remove,

  // Of wake_up.py.
  push,
  pop,
  read_scout,
  write_scout,
  read_sleepers,
  write_sleepers,
  lock,
  unlock,
  read_flag,

  // Of growth.py and saturation.py, which also use some of pool.py's.
  admit,
  read_sizes,
  raise_maximum,
  lower_maximum,

  // Of growth.py.
  create,
  reserve,
  relieve,
  retain,
  read_relieved,

  // Of saturation.py.
  read_capacity,
  read_admitted,
  read_last_read,
  read_discharged,
  store_last_read,
  reject_as_saturated,
  admit_another,
  refresh_last_read,
  age_last_read,
  discharge,
  raise_capacity,
  lower_capacity,

  // No step makes these. They say that something must be over.
  begin_call,
  end_call,      // all that the thread has begun since the matching begin_call
  be_outside,    // all that the thread has begun
  come_to_rest,  // all that is sure to happen
};

using Variables = std::vector<int>;

// An index into the variables.
using Location = std::int8_t;
inline constexpr Location nowhere = -1;

struct Step {
  std::string_view name;
  Access access;
  Location at;
  std::vector<Location> then;
  Location other_from;
  Location other_to;
  Location everyone_from;
  Location everyone_to;
  bool is_sure;  // whatever the user's code does
  bool (*is_enabled)(const Variables&);
  void (*apply)(const Variables& before, Variables& after);
};

struct Formula {
  std::string_view name;
  int (*value)(const Variables&);
};

struct System {
  std::string_view name;
  std::vector<std::string_view> variables;
  std::vector<Step> steps;
  std::vector<Access> ignorable;
  std::vector<Formula> visible;
  std::vector<Formula> invariant;
};

const System& pool_system();
const System& wake_up_system();
const System& growth_system();
const System& saturation_system();
std::string_view name_of(Access access);

}  // namespace tpe::tie
