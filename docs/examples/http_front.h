// The request server's HTTP side: one thread that reads requests and writes answers. Nothing here concerns the pool.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

// Any thread may call it, once.
using Reply = std::function<void(int status, const std::string& text)>;

class HttpFront {
 public:
  using Handler = std::function<void(const std::string& path, Reply reply)>;

  // Listens on the loopback address. Port 0 is any that is free.
  HttpFront(std::uint16_t port, Handler handler);

  // Stops listening, and gives each connection a moment for one last answer.
  ~HttpFront();

  [[nodiscard]] std::uint16_t port() const;

 private:
  struct State;
  const std::unique_ptr<State> state_;
};
