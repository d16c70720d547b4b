#pragma once

#include <list>
#include <memory>
#include <utility>

#include "tpe/detail/compose/pool_ref.h"
#include "tpe/detail/pool/backlog.h"
#include "tpe/detail/sync/signal.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

// Runs handlers on a pool, and loses none to a refusal: Asio assumes that what it posts will run.
//
// A handler that the pool refuses or drops joins a backlog. While there is one, a spare thread feeds it to the pool as
// room appears. After a shutdown, workers that are running handlers take from the backlog too, and the spare thread
// runs what is left once they are gone. shutdown_now, and the end of `close`, stop all this: handlers are then
// destroyed.
class Handlers : public Backlog, public std::enable_shared_from_this<Handlers> {
 public:
  // The pool's one instance, which `make` is asked for if it has none.
  static std::shared_ptr<Handlers> of(const PoolRef& pool, std::shared_ptr<Handlers> (*make)(const PoolRef&));

  explicit Handlers(PoolRef pool) : pool_(std::move(pool)) {}

  // Throws only for want of memory.
  void post(Task handler) TPE_EXCLUDES(mutex_);

 protected:
  // Once, when the pool has been destroyed and no handler is running.
  virtual void shut_down_services() {}

 private:
  using List = std::list<Task>;  // a handler keeps its node, so coming back needs no memory
  class Carrier;

  void on_shutdown_now() final TPE_EXCLUDES(mutex_);
  void await_empty(Deadline& deadline) final TPE_EXCLUDES(mutex_);
  void on_close() final TPE_EXCLUDES(mutex_);
  void on_pool_destroyed() final TPE_EXCLUDES(mutex_);

  bool keep_if_backlogged(List& handler) TPE_EXCLUDES(mutex_);
  void take_back(List& handler) noexcept TPE_EXCLUDES(mutex_);
  bool start_spare_thread() noexcept TPE_REQUIRES(mutex_);
  void feed_pool();
  bool hand_to_pool(List& handler) noexcept;
  List next_to_feed() TPE_EXCLUDES(mutex_);
  List take_from_backlog() TPE_EXCLUDES(mutex_);
  void run_backlog_here();
  void run(List handler) TPE_EXCLUDES(mutex_);
  void end_run() TPE_EXCLUDES(mutex_);
  bool is_fed_by_another_thread() TPE_REQUIRES(mutex_);

  const PoolRef pool_;
  const Origin origin_{};
  Signal feeding_ended_;

  Mutex mutex_;
  List backlog_ TPE_GUARDED_BY(mutex_);
  bool is_feeding_ TPE_GUARDED_BY(mutex_) = false;  // whenever the backlog is not empty
  bool is_stopped_ TPE_GUARDED_BY(mutex_) = false;
  bool owes_shutdown_of_services_ TPE_GUARDED_BY(mutex_) = false;
  int running_ TPE_GUARDED_BY(mutex_) = 0;
  const ThreadLocals* feeder_ TPE_GUARDED_BY(mutex_) = nullptr;
  platform::Thread spare_thread_ TPE_GUARDED_BY(mutex_);
};

}  // namespace TPE_NAMESPACE::detail
