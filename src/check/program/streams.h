// The descriptors that a whole program starts with. Every run gets the same input, what it prints is held back, and
// whatever it leaves open is closed.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace tpe::checking {

void write_all(int descriptor, std::string_view text);

std::string read_all(int descriptor);

// Standard input that cannot be read twice, such as a pipe. It is copied to a file when a run first wants it, since it
// may never end. The searches of a suite's tests share one.
class Spool {
 public:
  Spool();

  [[nodiscard]] bool is_needed() const { return copy_ >= 0; }

  // A descriptor for all the input, or -1 if there is too much.
  [[nodiscard]] int open_whole() const;

 private:
  int source_ = -1;
  int copy_ = -1;
};

class Streams {
 public:
  struct Printed {
    std::string output;
    std::string errors;  // empty if they go to the same place
  };

  enum class Printing { held_back, direct };
  Streams(const Spool& spool, Printing printing);

  // Once the checker has opened all that it needs. Any other descriptor is a run's.
  void take_stock();

  // Returns false if there is too much of it.
  bool fetch_input();

  [[nodiscard]] Printed printed_in_this_run() const;
  void restore() const;

  // In a second process, which shares their offsets.
  void leave_to_original() { is_left_to_original_ = true; }

  [[nodiscard]] bool is_checkers(int descriptor) const;

  // To the real standard output and error.
  void show(const Printed& printed) const;

 private:
  struct Inherited {
    int number;
    int original;  // aside
    off_t offset;  // or -1
  };

  void replace(int number, int replacement, off_t offset);

  const Spool& spool_;
  const int real_output_;
  const int real_errors_;
  std::vector<Inherited> inherited_;
  std::vector<int> open_;  // in rising order
  int held_output_ = -1;
  int held_errors_ = -1;
  int stand_in_for_input_ = -1;  // until it is fetched, a pipe that is never ready
  bool is_left_to_original_ = false;
};

}  // namespace tpe::checking
