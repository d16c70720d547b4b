#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "model/event.h"
#include "src/formats/text.h"
#include "src/porting/races/program.h"

namespace tpe::audit {

class Adapter;

// One thread runs from the point at which it waits to its next.
struct Turn {
  enum class How { go, time_out, fail };

  std::size_t thread = 0;
  How how = How::go;

  bool operator==(const Turn&) const = default;
};

// Where a thread waits for its turn.
struct Point {
  enum class Kind { read, write, lock, park, timed_park, spawn, end, start };
  static constexpr auto kind_names = names("read", "write", "lock", "park", "timed_park", "spawn", "end");

  Kind kind = Kind::start;
  std::string at{};          // the shared thing that it is about to use
  std::uint64_t object = 0;  // a hash of that

  [[nodiscard]] std::string text() const;
};

// What the adapter, and not the pool, has to say.
struct Note {
  enum class Kind { perform, answer, run };

  Kind kind = Kind::perform;
  std::size_t number = 0;  // of the call, or of the task that runs
  bool is_refused = false;
};

struct Reply {
  std::vector<std::variant<model::Event, Note>> events;
  Point point;
  std::vector<std::size_t> ready;  // the threads whose next access would not block
  std::uint64_t digest = 0;        // of what this thread did and will do next
};

// Takes a port through many runs of one program. A run usually begins as the last one did, so those turns are answered
// from memory. At the first that is new, the port gets them all in one request, and must repeat its replies.
// A thread usually goes on until it blocks, so the port is let run ahead on that guess, which saves a round trip a
// turn.
class SteppedPort {
 public:
  SteppedPort(Adapter& adapter, const Program& program, int turns_ahead)
      : adapter_(adapter), program_(program), turns_ahead_(turns_ahead) {}

  void begin_run() { position_ = 0; }

  // The reply lasts as long as this object. Throws AdapterFailure.
  const Reply& take(Turn turn);

 private:
  using Known = std::unordered_map<std::string, Reply>;  // by the text of the line

  struct Step {
    Turn turn;
    const Known::value_type* reply = nullptr;
  };

  void start_again_and_take(Turn turn);
  void send(std::string request, Turn last);
  void receive_from(Turn turn);
  const Known::value_type& receive();

  Adapter& adapter_;
  const Program& program_;
  const int turns_ahead_;
  Known known_;
  std::vector<Step> path_;  // that the port has taken since its run began
  std::size_t position_ = 0;
};

}  // namespace tpe::audit
