#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/version.hpp>

#include "tests/bench/workloads.h"

namespace {

struct AsioPool {
  explicit AsioPool(int workers) : pool(static_cast<std::size_t>(workers)) {}
  static std::string version() { return "(Boost " BOOST_LIB_VERSION ")"; }

  template <class F>
  void post(F task) {
    boost::asio::post(pool, std::move(task));
  }

  int round_trip() { return tpe::bench::round_trip_by_promise(*this); }

  using Timer =
      boost::asio::basic_waitable_timer<std::chrono::steady_clock, boost::asio::wait_traits<std::chrono::steady_clock>,
                                        boost::asio::thread_pool::executor_type>;

  template <class F>
  Timer after(std::chrono::nanoseconds delay, F task) {
    Timer timer(pool, delay);
    timer.async_wait([kept = std::move(task)](const boost::system::error_code& error) {
      if (!error) kept();
    });
    return timer;
  }

  static void cancel(Timer& timer) { timer.cancel(); }

  boost::asio::thread_pool pool;
};

}  // namespace

int main(int argc, char** argv) { return tpe::bench::contender_main<AsioPool>(argc, argv); }
