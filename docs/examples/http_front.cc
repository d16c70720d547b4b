#include "docs/examples/http_front.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <chrono>
#include <thread>
#include <utility>

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using tcp = asio::ip::tcp;

namespace {

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const HttpFront::Handler& handler, const tcp::acceptor& acceptor)
      : socket_(std::move(socket)), handler_(handler), acceptor_(acceptor) {}

  void read() {
    request_ = {};
    http::async_read(socket_, buffer_, request_, [self = shared_from_this()](error_code error, std::size_t /*bytes*/) {
      if (error) return;
      self->handler_(std::string(self->request_.target()), [self](int status, const std::string& text) {
        asio::post(self->socket_.get_executor(), [self, status, text] { self->write(status, text); });
      });
    });
  }

 private:
  void write(int status, const std::string& text) {
    response_ = {static_cast<http::status>(status), request_.version(), text};
    response_.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    response_.keep_alive(request_.keep_alive() && acceptor_.is_open());
    response_.prepare_payload();
    http::async_write(socket_, response_, [self = shared_from_this()](error_code error, std::size_t /*bytes*/) {
      if (!error && self->response_.keep_alive()) self->read();
    });
  }

  tcp::socket socket_;
  const HttpFront::Handler& handler_;
  const tcp::acceptor& acceptor_;
  boost::beast::flat_buffer buffer_;
  http::request<http::empty_body> request_;
  http::response<http::string_body> response_;
};

}  // namespace

struct HttpFront::State {
  State(std::uint16_t port, Handler on_request)
      : handler(std::move(on_request)), acceptor(io, {asio::ip::address_v4::loopback(), port}) {}

  void accept() {
    acceptor.async_accept([this](error_code error, tcp::socket socket) {
      if (!error) std::make_shared<Connection>(std::move(socket), handler, acceptor)->read();
      if (acceptor.is_open()) accept();
    });
  }

  const Handler handler;
  asio::io_context io;
  tcp::acceptor acceptor;
  const std::uint16_t bound_port = acceptor.local_endpoint().port();
  std::thread thread;
};

HttpFront::HttpFront(std::uint16_t port, Handler handler) : state_(std::make_unique<State>(port, std::move(handler))) {
  state_->accept();
  state_->thread = std::thread([this] { state_->io.run(); });
}

HttpFront::~HttpFront() {
  state_->io.stop();
  state_->thread.join();
  state_->acceptor.close();
  state_->io.restart();
  state_->io.run_for(std::chrono::milliseconds(500));
}

std::uint16_t HttpFront::port() const { return state_->bound_port; }
