// structured: a strand against Asio's, and a scope's task against a bare submit. Each time is the median of runs that
// take turns, on two workers.
#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <iomanip>
#include <iostream>
#include <vector>

#include "tests/bench/measuring.h"
#include "tpe/tpe.h"

namespace tpe::bench {
namespace {

constexpr int workers = 2;
constexpr int tasks = 200'000;
constexpr std::size_t runs = 15;

// `give` hands over one task.
template <class Give>
double nanoseconds_per_task(Give give) {
  Countdown done(tasks);
  return nanoseconds_for([&] {
           for (int i = 0; i < tasks; ++i) give([&done] { done.count(); });
           done.wait();
         }) /
         tasks;
}

double on_strand() {
  ThreadPoolExecutor pool(fixed_pool(workers));
  const Strand strand(pool);
  return nanoseconds_per_task([&](auto task) { strand.execute(task); });
}

double on_asios_strand() {
  boost::asio::thread_pool pool(workers);
  const auto strand = boost::asio::make_strand(pool);
  return nanoseconds_per_task([&](auto task) { boost::asio::post(strand, task); });
}

double in_scope() {
  ThreadPoolExecutor pool(fixed_pool(workers));
  TaskScope scope(pool);
  return nanoseconds_per_task([&](auto task) { scope.submit(task); });
}

double by_bare_submit() {
  ThreadPoolExecutor pool(fixed_pool(workers));
  return nanoseconds_per_task([&](auto task) { pool.submit(task); });
}

void print_row(const char* what, double (*ours)(), double (*other)()) {
  std::vector<double> first;
  std::vector<double> second;
  while (first.size() < runs) first.push_back(ours()), second.push_back(other());
  std::cout << "| " << what << std::fixed << std::setprecision(0);
  for (std::vector<double>* times : {&first, &second}) {
    std::ranges::sort(*times);
    std::cout << " | " << (*times)[runs / 2] << " (" << times->front() << '-' << times->back() << ')';
  }
  std::cout << " | " << std::setprecision(2) << first[runs / 2] / second[runs / 2] << " |\n";
}

}  // namespace
}  // namespace tpe::bench

int main() {
  using namespace tpe::bench;
  std::cout << "| ns for each task | The first | The second | Ratio of the times |\n|---|---|---|---|\n";
  print_row("a strand, and Asio's", on_strand, on_asios_strand);
  print_row("a scope, and a bare `submit`", in_scope, by_bare_submit);
}
