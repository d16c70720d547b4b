#include "src/check/story.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "src/check/program/whole_program.h"
#include "src/check/symbols.h"
#include "src/engine/lanes.h"

namespace tpe::checking {
namespace {

using Owner = SourceFrame::Owner;

constexpr std::size_t first_rows_shown = 30;
constexpr std::size_t last_rows_shown = 70;
constexpr std::size_t most_steps_read = 20'000;  // at each end of the run

constexpr std::array order_names{"relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"};

// A site as its author sees it.
struct Place {
  std::string line;     // "uploader.cc:12", if the user's code is on the stack
  std::string caller;   // the function that this line is in
  std::string callee;   // the function of tpe or of a library that this line calls
  std::string inside;   // the innermost line of tpe or of a library other than the standard one
  std::string library;  // the name of that library
  bool is_in_tpe = false;
  bool calls_atomic = false;
};

std::string line_of(const SourceFrame& frame) {
  return frame.file.substr(frame.file.rfind('/') + 1) + ":" + std::to_string(frame.line);
}

Place place_of(Site site, const CallTree& calls) {
  Place place;
  for (const Address pc : calls.chain_of(site)) {
    for (const SourceFrame& frame : frames_at(pc)) {
      if (frame.owner == Owner::user) {
        place.line = line_of(frame);
        place.caller = plain_name(frame.function);
        return place;
      }
      if (frame.owner == Owner::tpe && !frame.file.ends_with("/check.h")) {
        place.is_in_tpe = true;
        if (place.inside.empty() && frame.line != 0 && frame.file.find("/platform/") == std::string::npos)
          place.inside = line_of(frame);
      }
      if (frame.owner == Owner::library && place.inside.empty()) {
        place.inside = line_of(frame);
        place.library = library_of(frame);
      }
      place.calls_atomic = is_in_atomic_header(frame);
      if (!frame.function.empty()) place.callee = plain_name(frame.function);
    }
  }
  place.callee.clear();
  return place;
}

std::string owner_of(const Place& place) {
  return !place.library.empty() ? place.library : place.is_in_tpe ? "tpe" : "the standard library";
}

// The compiler makes these calls for a coroutine. Returns what its author wrote, or nothing if that is a mere part of
// it.
std::optional<std::string> as_part_of_coroutine(std::string_view callee) {
  const auto has = [callee](std::string_view word) { return callee.find(word) != std::string_view::npos; };
  if (has("::final_suspend")) return "ends its coroutine";
  if (callee.ends_with("::await_suspend")) return "suspends at a co_await";
  if (callee.ends_with("::await_resume")) return "goes on from a co_await";
  if (has("::await_") || has("co_await") || has("Awaiter") || has("CoroutinePromise") || callee == "tpe::resume_on")
    return "";
  return std::nullopt;
}

std::string name_of_thread(std::int64_t index) { return index == 0 ? "main" : "thread " + std::to_string(index); }

struct Row {
  std::size_t thread = 0;
  std::string line;
  std::string text;
  bool is_folded = false;
  std::size_t times = 1;
  bool is_always_shown = false;
};

class Teller {
 public:
  explicit Teller(const CallTree& calls) : calls_(calls) {}

  Row row_for(const Step& step) {
    const Place place = place_of(step.site, calls_);
    if (step.action->is_aside || !is_folded(step, place)) {
      const std::string& line = place.line.empty() && !place.is_in_tpe ? place.inside : place.line;
      return {step.thread, line, fill_in(step.is_waiting ? step.action->awaited : step.action->done, step)};
    }
    if (const auto text = as_part_of_coroutine(place.callee); text && !step.is_waiting) {
      return {step.thread, place.line, *text, true};
    }
    const std::string name = place.callee.empty() ? owner_of(place) : place.callee;
    const char* const prefix = step.is_waiting ? "waits in " : place.callee.empty() ? "works in " : "in ";
    return {step.thread, place.line, prefix + name, !step.is_waiting};
  }

  // The test framework's own steps, and what main does outside the program's code, as when it exits.
  [[nodiscard]] bool is_scaffolding(const Step& step) const {
    if (whole_program == nullptr || step.is_waiting || step.action->is_aside) return false;
    const std::vector<SourceFrame>& frames = frames_at(step.site.pc);
    if (!frames.empty() && frames.front().function.find("testing::") != std::string::npos) return true;
    return step.thread == 0 && place_of(step.site, calls_).line.empty() &&
           !std::string_view(step.action->done).starts_with("exits");
  }

  std::string line_for(const Finding::Remark& remark) {
    const Place place = place_of(remark.step.site, calls_);
    std::string text = remark.text.empty() ? row_for(remark.step).text : fill_in(remark.text, remark.step);
    if (!remark.text.empty() && (place.is_in_tpe || !place.library.empty())) {
      text += " in " + (place.callee.empty() ? owner_of(place) : place.callee);
    }
    if (!place.inside.empty()) text += " (" + place.inside + ")";
    if (!place.line.empty()) text += " at " + place.line;
    if (whole_program != nullptr && !place.caller.empty()) text += ", in " + place.caller;
    return "  " + name_of_thread(remark.step.thread) + " " + text + "\n";
  }

  // One of the two accesses of a conflict, or whatever else went wrong.
  Row row_for(const Finding::Remark& remark, std::string text) {
    return {remark.step.thread, place_of(remark.step.site, calls_).line, std::move(text)};
  }

 private:
  // An atomic inside a future or a shared_ptr means nothing to the user, and nor does anything inside tpe.
  static bool is_folded(const Step& step, const Place& place) {
    const std::string_view noun = step.action->noun;
    const auto is_called_for = [&](std::string_view word) { return place.callee.find(word) != std::string::npos; };
    if (place.is_in_tpe) return !std::string_view(step.action->done).starts_with("starts");
    if (place.callee.empty() && !place.line.empty()) return false;
    const bool is_librarys_own = !place.library.empty() && !place.line.empty() && !step.is_waiting;
    if (is_librarys_own && (noun == "mutex" || std::string_view(step.action->done).ends_with("fence"))) return true;
    return (noun == "atomic" && !place.calls_atomic && !is_called_for("atomic")) ||
           (noun == "once flag" && !is_called_for("once"));
  }

  std::string fill_in(std::string_view pattern, const Step& step) {
    std::string text;
    for (const char c : pattern) {
      if (c == '@') {
        text += name_of_object(step);
      } else if (c == '$') {
        text += order_names.at(step.order_as_written);
      } else if (c == '#') {
        text +=
            step.value > 0xffff'ffff'ffLL && step.value < 0x8000'0000'0000LL ? "a pointer" : std::to_string(step.value);
      } else {
        text += c;
      }
    }
    return text;
  }

  // Objects of each kind are lettered as they appear.
  std::string name_of_object(const Step& step) {
    if (step.action == nullptr) return "it";
    if (*step.action->noun == '\0') return name_of_thread(step.value);
    std::map<Address, std::size_t>& numbers = numbers_[step.action->noun];
    const std::size_t number = numbers.try_emplace(step.object, numbers.size()).first->second;
    const std::string letter(1, static_cast<char>('A' + (number % 26)));
    return step.action->noun + (" " + letter) + (number < 26 ? "" : std::to_string(number / 26));
  }

  const CallTree& calls_;
  std::map<std::string, std::map<Address, std::size_t>> numbers_;
};

void append(std::vector<Row>& rows, Row row) {
  if (row.text.empty()) return;
  const bool repeats = !rows.empty() && rows.back().thread == row.thread && rows.back().line == row.line;
  if (repeats && rows.back().text == row.text) {
    if (!row.is_folded) ++rows.back().times;
  } else if (repeats && rows.back().is_folded && row.text.starts_with("waits in ")) {
    rows.back() = std::move(row);
  } else {
    rows.push_back(std::move(row));
  }
}

std::vector<Row> rows_for(const Finding& finding, std::span<const Step> trace, Teller& teller) {
  std::vector<Row> rows;
  for (std::size_t i = 0; i <= trace.size(); ++i) {
    if (i == finding.steps_before_first) {
      rows.push_back(teller.row_for(finding.remarks.front(), finding.remarks.front().text));
      rows.back().is_always_shown = true;
    }
    const bool is_read = i < most_steps_read || trace.size() - i <= most_steps_read;
    if (i < trace.size() && is_read && !teller.is_scaffolding(trace[i])) append(rows, teller.row_for(trace[i]));
  }
  for (Row& row : rows) {
    if (row.times > 1) row.text += ", " + std::to_string(row.times) + " times";
  }
  return rows;
}

std::string as_lanes(const std::vector<Row>& rows) {
  engine::Lanes lanes;
  for (const Row& row : rows) {
    while (lanes.names.size() <= row.thread) lanes.names.push_back(name_of_thread(std::ssize(lanes.names)));
    lanes.rows.push_back({row.thread, row.text, row.line, row.is_always_shown});
  }
  lanes.keep_ends(first_rows_shown, last_rows_shown);
  return lanes.text(engine::Lanes::Style::plain);
}

}  // namespace

Story tell_story(const Finding& finding, std::span<const Step> trace, const CallTree& calls) {
  Teller teller(calls);
  std::vector<Row> rows = rows_for(finding, trace, teller);
  Story story;
  for (const Finding::Remark& remark : finding.remarks) story.remarks += teller.line_for(remark);
  for (const Finding::Remark& cause : finding.causes) story.causes += "  " + teller.line_for(cause);
  // The lanes end with what went wrong, unless that is a wait which they show already.
  const bool is_stuck = finding.failure == check::Failure::deadlock || finding.failure == check::Failure::livelock;
  if (!is_stuck && !finding.remarks.empty() && finding.remarks.back().step.action == nullptr) {
    const bool is_access =
        finding.failure == check::Failure::data_race || finding.failure == check::Failure::use_after_free;
    const Finding::Remark& last = finding.remarks.back();
    rows.push_back(teller.row_for(last, (is_access ? last.text + ": " : "") + "FAILS"));
  }
  story.lanes = as_lanes(rows);
  return story;
}

}  // namespace tpe::checking
