#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <utility>

#include "tpe/detail/compose/pool_ref.h"
#include "tpe/detail/pool/backlog.h"
#include "tpe/detail/sync/signal.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

// Runs handlers on a pool, and loses none: Asio assumes that what it posts will run, and a strand's next turn stands
// for tasks that have been accepted.
//
// A handler stays in our list until it starts, and the pool only gets a ticket to run the oldest. So whatever the pool
// or a policy does with its tasks, no handler is in anyone else's hands. While there are fewer tickets than handlers, a
// spare thread feeds the pool new ones as room appears. After a shutdown it runs the handlers itself, in the place of a
// worker that has left. shutdown_now, and the end of `close`, stop all this: handlers are then destroyed.
class Handlers final : public Backlog, public std::enable_shared_from_this<Handlers> {
 public:
  // What Asio keeps for the pool.
  class Services {
   public:
    // Once, when the pool has been destroyed and no handler is running.
    virtual void shut_down_services() = 0;

   protected:
    ~Services() = default;
  };

  // The one instance of a pool that exists.
  static std::shared_ptr<Handlers> of(const PoolRef& pool);

  explicit Handlers(PoolRef pool) : pool_(std::move(pool)) {}

  // Returns the services that the pool has from now on, which are the first that it was offered.
  std::shared_ptr<Services> keep_first(const std::shared_ptr<Services>& offered) TPE_EXCLUDES(mutex_);

  // Both throw only for want of memory.
  void post(Task handler) TPE_EXCLUDES(mutex_);
  void post_undecorated(Task handler) TPE_EXCLUDES(mutex_);

 private:
  using List = std::list<Task>;  // a node is made, and a handler destroyed, outside the lock

  void on_ticket_run() final TPE_EXCLUDES(mutex_);
  void on_ticket_lost() noexcept final TPE_EXCLUDES(mutex_);
  void on_shutdown_now() final TPE_EXCLUDES(mutex_);
  void await_empty(Deadline& deadline) final TPE_EXCLUDES(mutex_);
  void on_close() final TPE_EXCLUDES(mutex_);
  void on_pool_destroyed() final TPE_EXCLUDES(mutex_);

  bool add(List& handler) TPE_EXCLUDES(mutex_);
  [[nodiscard]] bool lacks_a_ticket() const TPE_REQUIRES(mutex_);
  void ensure_feeder() noexcept TPE_EXCLUDES(mutex_);
  bool start_spare_thread() noexcept TPE_REQUIRES(mutex_);
  bool goes_on_feeding() TPE_EXCLUDES(mutex_);
  bool give_pool_a_ticket() noexcept TPE_EXCLUDES(mutex_);
  bool run_oldest(std::size_t tickets_used) TPE_EXCLUDES(mutex_);
  void end_run() TPE_EXCLUDES(mutex_);
  void shut_down_services() TPE_EXCLUDES(mutex_);
  [[nodiscard]] bool is_left_to_wait_for() const TPE_REQUIRES(mutex_);

  const PoolRef pool_;
  const Origin origin_{};
  Signal emptied_;

  Mutex mutex_;
  std::shared_ptr<Services> services_ TPE_GUARDED_BY(mutex_);
  List waiting_ TPE_GUARDED_BY(mutex_);
  std::size_t tickets_ TPE_GUARDED_BY(mutex_) = 0;  // that have been neither run nor lost
  bool has_pool_terminated_ TPE_GUARDED_BY(mutex_) = false;
  bool is_feeding_ TPE_GUARDED_BY(mutex_) = false;
  bool is_stopped_ TPE_GUARDED_BY(mutex_) = false;
  bool owes_shutdown_of_services_ TPE_GUARDED_BY(mutex_) = false;
  int running_ TPE_GUARDED_BY(mutex_) = 0;
  const ThreadLocals* feeder_ TPE_GUARDED_BY(mutex_) = nullptr;
  platform::Thread spare_thread_ TPE_GUARDED_BY(mutex_);
};

}  // namespace TPE_NAMESPACE::detail
