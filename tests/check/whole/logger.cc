// logger [faulty]: spdlog's asynchronous logger is shut down while another thread writes to it. The faulty writer goes
// through the default logger, which the shutdown destroys.
#define FMT_HEADER_ONLY
#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <thread>

int main(int argc, char** /*argv*/) {  // NOLINT(bugprone-exception-escape)
  spdlog::init_thread_pool(4, 1);
  auto logger = spdlog::stdout_logger_mt<spdlog::async_factory>("log");
  spdlog::set_default_logger(logger);
  if (argc > 1) logger.reset();
  std::thread writer([&] { logger ? logger->info("line {}", 1) : spdlog::info("line {}", 1); });
  spdlog::shutdown();
  writer.join();
}
