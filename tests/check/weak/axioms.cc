#include "tests/check/weak/axioms.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace tpe::testing::axioms {
namespace {

using Verb = Instruction::Verb;
using enum std::memory_order;

constexpr std::size_t most_events = 16;

struct Relation {
  std::array<std::uint16_t, most_events> rows{};

  [[nodiscard]] bool has(std::size_t a, std::size_t b) const { return ((rows[a] >> b) & 1U) != 0; }
  void add(std::size_t a, std::size_t b) { rows[a] |= 1U << b; }

  Relation operator|(Relation other) const {
    for (std::size_t a = 0; a < most_events; ++a) other.rows[a] |= rows[a];
    return other;
  }

  Relation operator&(Relation other) const {
    for (std::size_t a = 0; a < most_events; ++a) other.rows[a] &= rows[a];
    return other;
  }

  // This, and then that.
  Relation operator*(const Relation& next) const {
    Relation both;
    for (std::size_t a = 0; a < most_events; ++a) {
      for (unsigned row = rows[a]; row != 0; row &= row - 1) both.rows[a] |= next.rows[__builtin_ctz(row)];
    }
    return both;
  }

  [[nodiscard]] Relation closure() const {
    const Relation wider = *this | (*this * *this);
    return wider.rows == rows ? wider : wider.closure();
  }

  [[nodiscard]] bool is_irreflexive() const {
    for (std::size_t a = 0; a < most_events; ++a) {
      if (has(a, a)) return false;
    }
    return true;
  }
};

struct Event {
  Instruction instruction;
  int thread = -1;  // of the first values
  bool reads = false;
  bool writes = false;
  std::memory_order order = relaxed;
  std::size_t source = 0;
  std::size_t place = 0;  // in its location's modification order
};

class Enumerator {
 public:
  explicit Enumerator(const Program& program) {
    for (int location = 0; location < locations; ++location) events_.push_back({{Verb::store, location, relaxed}});
    for (std::size_t thread = 0; thread < program.size(); ++thread) {
      for (const Instruction& instruction : program[thread]) events_.push_back({instruction, static_cast<int>(thread)});
    }
    for (Event& event : events_) event.reads = event.instruction.verb != Verb::store && !is_fence(event);
    po_ = pairs([](auto& a, auto& b) { return &a < &b && a.thread == b.thread && a.thread >= 0; });
    same_location_ = pairs([](auto& a, auto& b) {
      return !is_fence(a) && !is_fence(b) && a.instruction.location == b.instruction.location;
    });
    other_location_ = pairs([this](auto& a, auto& b) { return !same_location_.has(index_of(a), index_of(b)); });
    choose_sources(0);
  }

  std::set<Outcome> outcomes;

 private:
  static bool is_fence(const Event& event) { return event.instruction.verb == Verb::fence; }
  [[nodiscard]] std::size_t index_of(const Event& event) const {
    return static_cast<std::size_t>(&event - events_.data());
  }
  [[nodiscard]] int value_read_by(const Event& event) const { return events_[event.source].instruction.value; }

  template <class Holds>
  [[nodiscard]] Relation pairs(Holds holds) const {
    Relation relation;
    for (const Event& a : events_) {
      for (const Event& b : events_) {
        if (holds(a, b)) relation.add(index_of(a), index_of(b));
      }
    }
    return relation;
  }

  template <class Holds>
  [[nodiscard]] Relation only(Holds holds) const {
    return pairs([&](const Event& a, const Event& b) { return &a == &b && holds(a); });
  }

  void choose_sources(std::size_t next) {
    if (next == events_.size()) return settle_what_writes();
    if (!events_[next].reads) return choose_sources(next + 1);
    for (std::size_t source = 0; source < events_.size(); ++source) {
      if (source == next || !same_location_.has(source, next) || events_[source].instruction.verb == Verb::load)
        continue;
      events_[next].source = source;
      choose_sources(next + 1);
    }
  }

  void settle_what_writes() {
    for (Event& event : events_) {
      const Instruction& instruction = event.instruction;
      const bool fails = instruction.verb == Verb::compare_exchange && value_read_by(event) != instruction.expected;
      event.writes = !fails && instruction.verb != Verb::load && !is_fence(event);
      event.order = fails ? instruction.failure_order : instruction.order;
    }
    if (std::ranges::any_of(events_, [&](const Event& e) { return e.reads && !events_[e.source].writes; })) return;
    rf_ = pairs([this](auto& a, auto& b) { return b.reads && b.source == index_of(a); });
    if (!(po_ | rf_).closure().is_irreflexive()) return;  // load buffering
    find_happens_before();
    choose_modification_order(0, {});
  }

  void find_happens_before() {
    const Relation same = only([](auto&) { return true; });
    const Relation fences = only(is_fence);
    const Relation releasing = only([](auto& e) { return e.order >= release; });
    const Relation acquiring = only([](auto& e) { return e.order != relaxed && e.order != release; });
    const Relation sequence = same | (rf_ * only([](auto& e) { return e.writes; })).closure();
    const Relation sw = releasing * (same | (fences * po_)) * sequence * rf_ * (same | (po_ * fences)) * acquiring;
    hb_ = (po_ | sw).closure();
  }

  void choose_modification_order(int location, Outcome finals) {
    if (location == locations) return judge(finals);
    std::vector<std::size_t> writes;
    for (const Event& event : events_) {
      if (event.writes && event.instruction.location == location) writes.push_back(index_of(event));
    }
    finals.emplace_back();
    do {
      for (std::size_t place = 0; place < writes.size(); ++place) events_[writes[place]].place = place;
      const auto is_atomic = [&](std::size_t w) {
        return !events_[w].reads || events_[w].place == events_[events_[w].source].place + 1;
      };
      finals.back() = events_[writes.back()].instruction.value;
      if (std::ranges::all_of(writes, is_atomic)) choose_modification_order(location + 1, finals);
    } while (std::next_permutation(writes.begin() + 1, writes.end()));
  }

  void judge(const Outcome& finals) {
    const Relation mo =
        same_location_ & pairs([](auto& a, auto& b) { return a.writes && b.writes && a.place < b.place; });
    const Relation fr = pairs([&](auto& a, auto& b) { return a.reads && &a != &b && mo.has(a.source, index_of(b)); });
    const Relation eco = (rf_ | mo | fr).closure();
    if (!(hb_ | (hb_ * eco)).is_irreflexive()) return;

    const Relation sc = only([](auto& e) { return e.order == seq_cst; });
    const Relation sc_fences = sc * only(is_fence);
    const Relation from = sc | (sc_fences * hb_);
    const Relation to = sc | (hb_ * sc_fences);
    const Relation scb =
        po_ | ((po_ & other_location_) * hb_ * (po_ & other_location_)) | (hb_ & same_location_) | mo | fr;
    const Relation of_rc11 = (from * scb * to) | (sc_fences * (hb_ | (hb_ * eco * hb_)) * sc_fences);
    const Relation of_cpp20 = (sc * (po_ | (po_ * hb_ * po_)) * sc) | (from * eco * to);
    if (!(of_rc11 | of_cpp20).closure().is_irreflexive()) return;

    Outcome outcome;
    for (const Event& event : events_) {
      if (event.thread >= 0) outcome.push_back(event.reads ? value_read_by(event) : 0);
    }
    outcome.insert(outcome.end(), finals.begin(), finals.end());
    outcomes.insert(outcome);
  }

  std::vector<Event> events_;
  Relation po_;
  Relation same_location_;
  Relation other_location_;
  Relation rf_;
  Relation hb_;
};

}  // namespace

std::set<Outcome> allowed_outcomes(const Program& program) { return Enumerator(program).outcomes; }

}  // namespace tpe::testing::axioms
