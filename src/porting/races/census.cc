#include "src/porting/races/census.h"

#include <cctype>
#include <optional>

#include "src/formats/json.h"
#include "src/porting/trace.h"

namespace tpe::audit {
namespace {

using enum model::Kind;

using model::Changes;

// "w12 lock" and "w3 lock" are both "wN lock".
std::string without_numbers(const std::string& name) {
  std::string general;
  bool is_in_number = false;
  for (const unsigned char c : name) {
    const bool was_in_number = std::exchange(is_in_number, std::isdigit(c) != 0);
    if (!is_in_number || !was_in_number) general += is_in_number ? 'N' : static_cast<char>(c);
  }
  return general;
}

std::string word(model::Kind kind) { return std::string(model::name_of(kind)); }

}  // namespace

void Census::add(const Program& program, std::size_t thread, const Point& from, const Reply& reply) {
  sizes_.add(program, thread, from, reply);
  if (!counted_.insert((reply.digest * 31) + from.object + static_cast<std::uint64_t>(from.kind)).second) return;
  if (reply.point.kind != Point::Kind::end) kinds_at_[without_numbers(reply.point.at)].insert(reply.point.kind);
  add_effects(from, reply);
}

void Census::add_effects(const Point& from, const Reply& reply) {
  const bool may_write = from.kind != Point::Kind::read && from.kind != Point::Kind::start;
  const std::string lock = from.kind == Point::Kind::lock ? from.at : "";
  std::optional<model::Kind> previous;
  for (const auto& item : reply.events) {
    const auto* event = std::get_if<model::Event>(&item);
    if (event == nullptr) continue;
    const model::Kind kind = event->kind;
    const Changes changes = event->shape().changes;
    if (!may_write && (changes == Changes::queue || changes == Changes::ctl)) unannounced_.insert(kind);
    if (kind == reserve && from.kind == Point::Kind::write) ctl_ = without_numbers(from.at);
    if (kind == advance && !lock.empty()) state_locks_.insert(lock);
    if (kind == return_ && previous == enqueue) in_one_turn_.insert({enqueue, return_, lock});  // the second look
    // In the algorithm, another thread can run between any two of the rest.
    if (changes == Changes::other) continue;
    if (previous && (kind != drain || previous != drain)) in_one_turn_.insert({*previous, kind, lock});
    previous = kind;
  }
}

bool Census::has_seen(Point::Kind kind) const {
  return std::ranges::any_of(kinds_at_, [kind](const auto& entry) { return entry.second.contains(kind); });
}

std::string Census::points() const {
  std::vector<std::string> parts;
  for (const auto& [at, kinds] : kinds_at_) {
    std::vector<std::string> words;
    for (const Point::Kind kind : kinds) words.push_back(name_in(Point::kind_names, kind));
    parts.push_back(in_quotes(at) + " (" + joined(words) + ")");
  }
  return parts.empty() ? "none" : shortened(joined(parts), 1000);
}

std::vector<std::string> Census::gaps() const {
  std::set<std::string> sentences;
  if (ctl_ && !kinds_at_.at(*ctl_).contains(Point::Kind::read))
    sentences.insert(in_quotes(*ctl_) + " has no read point");
  if (sizes_.lacks_a_point())
    sentences.insert("the sizes lack a point: resize writes or locks nothing that execute uses before it reserves");
  for (const model::Kind kind : unannounced_)
    sentences.insert("no write or lock point comes just before " + word(kind));
  for (const auto& [first, second, lock] : in_one_turn_) {
    // A port may keep the count, the state and even the queue under one lock, and then there is no race between them.
    if (!state_locks_.contains(lock))
      sentences.insert("no point comes between " + word(first) + " and " + word(second));
  }
  return {sentences.begin(), sentences.end()};
}

}  // namespace tpe::audit
