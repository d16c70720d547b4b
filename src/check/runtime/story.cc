#include "src/check/runtime/story.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <vector>

#include "src/check/runtime/symbols.h"

namespace tpe::checking {
namespace {

using Owner = SourceFrame::Owner;

constexpr std::size_t first_rows_shown = 30;
constexpr std::size_t last_rows_shown = 70;
constexpr std::size_t most_steps_read = 20'000;  // at each end of the run
constexpr std::size_t widest_lane = 56;

// A site as its author sees it.
struct Place {
  std::string line;    // "uploader.cc:12", if the user's code is on the stack
  std::string callee;  // the function of tpe or of the standard library that this line calls
  std::string inside;  // the innermost line of tpe, if the site is in tpe
  bool is_in_tpe = false;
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
        return place;
      }
      if (frame.owner == Owner::tpe && !frame.file.ends_with("/check.h")) {
        place.is_in_tpe = true;
        if (place.inside.empty() && frame.file.find("/platform/") == std::string::npos) place.inside = line_of(frame);
      }
      if (!frame.function.empty()) place.callee = plain_name(frame.function);
    }
  }
  place.callee.clear();
  return place;
}

std::string name_of_thread(std::int64_t index) { return index == 0 ? "main" : "thread " + std::to_string(index); }

std::string padded(std::string text, std::size_t width) {
  text.resize(std::max(width, text.size()), ' ');
  return text;
}

struct Row {
  std::size_t thread = 0;
  std::string line;
  std::string text;
  bool is_folded = false;
  std::size_t times = 1;
};

class Teller {
 public:
  explicit Teller(const CallTree& calls) : calls_(calls) {}

  Row row_for(const Step& step) {
    const Place place = place_of(step.site, calls_);
    if (step.action->is_aside || !is_folded(step, place)) {
      return {step.thread, place.line, fill_in(step.is_waiting ? step.action->awaited : step.action->done, step)};
    }
    const std::string name = !place.callee.empty() ? place.callee : place.is_in_tpe ? "tpe" : "the standard library";
    const char* const prefix = step.is_waiting ? "waits in " : place.callee.empty() ? "works in " : "in ";
    return {step.thread, place.line, prefix + name, !step.is_waiting};
  }

  std::string line_for(const Finding::Remark& remark) {
    const Place place = place_of(remark.step.site, calls_);
    std::string text = remark.text.empty() ? row_for(remark.step).text : fill_in(remark.text, remark.step);
    if (!remark.text.empty() && place.is_in_tpe && !place.callee.empty()) text += " in " + place.callee;
    if (!place.inside.empty()) text += " (" + place.inside + ")";
    return "  " + name_of_thread(remark.step.thread) + " " + text + (place.line.empty() ? "" : " at " + place.line) +
           "\n";
  }

 private:
  // An atomic inside a future or a shared_ptr means nothing to the user, and nor does anything inside tpe.
  static bool is_folded(const Step& step, const Place& place) {
    const std::string_view noun = step.action->noun;
    const auto is_called_for = [&](std::string_view word) { return place.callee.find(word) != std::string::npos; };
    if (place.is_in_tpe) return !std::string_view(step.action->done).starts_with("starts");
    if (place.callee.empty() && !place.line.empty()) return false;
    return (noun == "atomic" && !is_called_for("atomic")) || (noun == "once flag" && !is_called_for("once"));
  }

  std::string fill_in(std::string_view pattern, const Step& step) {
    std::string text;
    for (const char c : pattern) {
      if (c == '@') {
        text += name_of_object(step);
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
  const bool repeats = !rows.empty() && rows.back().thread == row.thread && rows.back().line == row.line;
  if (repeats && rows.back().text == row.text) {
    if (!row.is_folded) ++rows.back().times;
  } else if (repeats && rows.back().is_folded && row.text.starts_with("waits in ")) {
    rows.back() = std::move(row);
  } else {
    rows.push_back(std::move(row));
  }
}

std::vector<Row> rows_for(std::span<const Step> trace, Teller& teller) {
  std::vector<Row> rows;
  for (std::size_t i = 0; i < trace.size(); ++i) {
    if (i < most_steps_read || trace.size() - i <= most_steps_read) append(rows, teller.row_for(trace[i]));
  }
  for (Row& row : rows) {
    if (row.times > 1) row.text += ", " + std::to_string(row.times) + " times";
  }
  if (rows.size() > first_rows_shown + last_rows_shown) {
    rows.erase(rows.begin() + first_rows_shown + 1, rows.end() - last_rows_shown);
    rows[first_rows_shown] = {0, "...", "(steps left out)"};
  }
  return rows;
}

std::string as_lanes(const std::vector<Row>& rows) {
  std::size_t margin = 0;
  std::map<std::size_t, std::size_t> widths;
  for (const Row& row : rows) {
    margin = std::max(margin, row.line.size());
    std::size_t& width =
        widths.try_emplace(row.thread, name_of_thread(static_cast<std::int64_t>(row.thread)).size()).first->second;
    width = std::max(width, std::min(row.text.size(), widest_lane));
  }
  std::string heading = padded("", margin + 4);
  std::map<std::size_t, std::size_t> columns;
  for (const auto& [thread, width] : widths) {
    columns[thread] = heading.size();
    heading += padded(name_of_thread(static_cast<std::int64_t>(thread)), width + 2);
  }
  std::string lanes = heading.substr(0, heading.find_last_not_of(' ') + 1) + "\n";
  for (const Row& row : rows) lanes += padded("  " + row.line, columns[row.thread]) + row.text + "\n";
  return rows.empty() ? "" : lanes;
}

}  // namespace

Story tell_story(const Finding& finding, std::span<const Step> trace, const CallTree& calls) {
  Teller teller(calls);
  std::vector<Row> rows = rows_for(trace, teller);
  Story story;
  for (const Finding::Remark& remark : finding.remarks) story.remarks += teller.line_for(remark);
  // The lanes end with what went wrong, unless that is a wait which they show already.
  const bool is_stuck = finding.failure == check::Failure::deadlock || finding.failure == check::Failure::livelock;
  if (!is_stuck && !finding.remarks.empty() && finding.remarks.back().step.action == nullptr) {
    const bool is_access =
        finding.failure == check::Failure::data_race || finding.failure == check::Failure::use_after_free;
    const Step& last = finding.remarks.back().step;
    rows.push_back({last.thread, place_of(last.site, calls).line,
                    (is_access ? finding.remarks.back().text + ": " : "") + "FAILS"});
  }
  story.lanes = as_lanes(rows);
  return story;
}

}  // namespace tpe::checking
