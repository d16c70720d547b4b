// thousands_of_tasks COUNT: executes and runs that many thousands of tiny tasks, on one worker, a thousand queued at a
// time. instructions.py runs it under callgrind.
#include <future>
#include <iostream>

#include <string>

#include "tpe/tpe.h"

int main(int argc, char** argv) try {
  const int rounds = argc == 2 ? std::stoi(argv[1]) : 0;
  tpe::ThreadPoolExecutor pool(tpe::fixed_pool(1));
  int ran = 0;
  for (int round = 0; round < rounds; ++round) {
    std::promise<void> all_queued;
    pool.execute([go = all_queued.get_future()] { go.wait(); });
    for (int i = 0; i < 1000; ++i) pool.execute([&ran] { ++ran; });
    all_queued.set_value();
    pool.await_idle();
  }
  return rounds > 0 && ran == 1000 * rounds ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
