#include "src/porting/adapter.h"

#include <sstream>

namespace tpe::audit {

Adapter::Adapter(const std::vector<std::string>& command, double timeout_seconds)
    : process_(command), timeout_(timeout_seconds) {
  stream_.exceptions(std::ios::badbit);  // lets underflow's failures through
}

Json Adapter::ask(const Json& request) {
  send(to_line(request));
  return JsonLines::parse_line(receive());
}

void Adapter::send(const std::string& line) try {
  restart_clock();
  process_.write(line + "\n", deadline_);
} catch (const Process::TimedOut&) {
  throw silence();
}

std::string_view Adapter::receive() try {
  restart_clock();
  const std::optional<std::string_view> reply = lines_.next_text();
  if (!reply) throw AdapterFailure("the adapter " + process_.stop() + " instead of replying");
  return *reply;
} catch (const Process::TimedOut&) {
  throw silence();
}

void Adapter::restart_clock() {
  deadline_ = Process::Clock::now() + std::chrono::duration_cast<Process::Clock::duration>(timeout_);
}

AdapterFailure Adapter::silence() const {
  std::ostringstream message;
  message << "the adapter did not reply within " << timeout_.count()
          << " s. It must write one line for each request, and flush it";
  return AdapterFailure(message.str());
}

Adapter::int_type Adapter::underflow() {
  const std::size_t size = process_.read(buffer_, deadline_);
  if (size == 0) return traits_type::eof();
  setg(buffer_.data(), buffer_.data(), buffer_.data() + size);
  return traits_type::to_int_type(buffer_[0]);
}

}  // namespace tpe::audit
