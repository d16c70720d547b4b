#include "src/porting/adapter.h"

#include <sstream>
#include <utility>

namespace tpe::audit {

Adapter::Adapter(const std::vector<std::string>& command, double timeout_seconds)
    : process_(command), timeout_(timeout_seconds) {
  stream_.exceptions(std::ios::badbit);  // lets underflow's failures through
}

Json Adapter::ask(const Json& request) try {
  deadline_ = Process::Clock::now() + std::chrono::duration_cast<Process::Clock::duration>(timeout_);
  process_.write(to_line(request) + "\n", deadline_);
  std::optional<Json> reply = lines_.next();
  if (!reply) throw AdapterFailure("the adapter " + process_.stop() + " instead of replying");
  return *std::move(reply);
} catch (const Process::TimedOut&) {
  std::ostringstream message;
  message << "the adapter did not reply within " << timeout_.count()
          << " s. It must write one line for each request, and flush it";
  throw AdapterFailure(message.str());
}

Adapter::int_type Adapter::underflow() {
  const std::size_t size = process_.read(buffer_, deadline_);
  if (size == 0) return traits_type::eof();
  setg(buffer_.data(), buffer_.data(), buffer_.data() + size);
  return traits_type::to_int_type(buffer_[0]);
}

}  // namespace tpe::audit
