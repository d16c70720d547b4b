#include <boost/asio/post.hpp>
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

  boost::asio::thread_pool pool;
};

}  // namespace

int main(int argc, char** argv) { return tpe::bench::contender_main<AsioPool>(argc, argv); }
