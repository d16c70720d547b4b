// echo [faulty]: an Asio server with two threads and a strand, which is closed during a request. The faulty one closes
// its socket from outside the strand.
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/write.hpp>
#include <chrono>
#include <string>
#include <thread>

namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using Error = boost::system::error_code;

class Server {
 public:
  explicit Server(asio::io_context& context) : strand_(asio::make_strand(context)) {
    idle_.async_wait([this](Error /*error*/) { close(); });
    acceptor_.async_accept([this](Error error, tcp::socket accepted) {
      if (error || !acceptor_.is_open()) return;
      socket_ = std::move(accepted);
      echo();
    });
  }

  [[nodiscard]] tcp::endpoint endpoint() const { return acceptor_.local_endpoint(); }
  [[nodiscard]] auto strand() const { return strand_; }

  void close() {
    Error ignored;
    ignored = acceptor_.close(ignored);
    ignored = socket_.close(ignored);
    idle_.cancel();
  }

 private:
  void echo() {
    socket_.async_read_some(asio::buffer(data_), [this](Error error, std::size_t size) {
      if (error) return;
      asio::async_write(socket_, asio::buffer(data_, size),
                        [this](Error failure, std::size_t) { failure ? void() : echo(); });
    });
  }

  asio::strand<asio::io_context::executor_type> strand_;
  tcp::acceptor acceptor_{strand_, {asio::ip::address_v4::loopback(), 0}};
  tcp::socket socket_{strand_};
  asio::steady_timer idle_{strand_, std::chrono::minutes(1)};
  std::array<char, 16> data_{};
};

}  // namespace

int main(int argc, char** /*argv*/) {  // NOLINT(bugprone-exception-escape)
  asio::io_context context;
  Server server(context);
  asio::io_context clients_context;
  tcp::socket client(clients_context);
  client.connect(server.endpoint());
  std::thread first([&] { context.run(); });
  std::thread second([&] { context.run(); });

  asio::write(client, asio::buffer("ping", 4));
  argc > 1 ? asio::post(context, [&] { server.close(); }) : asio::post(server.strand(), [&] { server.close(); });
  std::string answer(4, ' ');
  Error error;
  asio::read(client, asio::buffer(answer), error);
  first.join();
  second.join();
  return error || answer == "ping" ? 0 : 1;
}
