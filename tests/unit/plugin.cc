// A plugin with a copy of the library of its own.
#include "tpe/tpe.h"

extern "C" {
void submit_to(tpe::ThreadPoolExecutor& pool) {
  pool.submit([](const std::stop_token& /*stop*/) {}).get();
}

void make_task(tpe::Task& task) {
  task = [](const std::stop_token& /*stop*/) {};
}

int use_own_pool() {
  return tpe::ThreadPoolExecutor().submit([](const std::stop_token& /*stop*/) { return 42; }).get();
}
}
