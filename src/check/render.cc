#include "src/check/render.h"

#include <algorithm>
#include <cctype>
#include <vector>

namespace tpe::audit {
namespace {

using model::Kind;

std::string word(auto value) { return std::string(model::name_of(value)); }

std::string text_of(const model::Event& event, const History& history) {
  std::string text = word(event.kind);
  const bool names_worker = event.kind == Kind::reserve || event.kind == Kind::register_ ||
                            event.kind == Kind::roll_back || event.kind == Kind::interrupt ||
                            event.kind == Kind::hand_off || event.kind == Kind::give_back;
  if (names_worker) text += " w" + std::to_string(event.worker);
  if (event.task != model::no_task) text += (names_worker ? " for " : " ") + history.task_names.at(event.task - 1);
  if (event.kind == Kind::reject) text += ": " + word(event.reason);
  if (event.kind == Kind::advance) text += " to " + word(event.state);
  if (event.kind == Kind::set_capacity) text += " " + std::to_string(event.capacity);
  if (event.kind == Kind::start && event.flag) text += ", interrupted";
  if (event.kind == Kind::finish && event.flag) text += ", threw";
  if (event.kind == Kind::reconfigure) {
    text += " " + std::to_string(event.sizes.core) + " " + std::to_string(event.sizes.maximum);
  }
  return text;
}

struct Row {
  std::size_t lane;
  std::string text;
  bool is_effect;
};

struct Table {
  std::vector<std::string> lanes;  // in the order they started; threads with one name share a lane
  std::vector<Row> rows;
};

// The scenario's own calls are in the notes, so call and return events would say it twice.
Table tabulate(const History& history) {
  Table table;
  const auto is_shown = [](const History::Line& line) {
    return !line.event || (line.event->kind != Kind::call && line.event->kind != Kind::return_);
  };
  for (std::size_t thread = 0; thread < history.thread_names.size(); ++thread) {
    const std::string& name = history.thread_names[thread];
    const bool has_acted = std::ranges::count(history.lines, thread, &History::Line::thread) > 0;
    if (has_acted && std::ranges::count(table.lanes, name) == 0) table.lanes.push_back(name);
  }
  for (const History::Line& line : history.lines) {
    if (!is_shown(line)) continue;
    const std::string& name = history.thread_names.at(line.thread);
    const auto lane = static_cast<std::size_t>(std::ranges::find(table.lanes, name) - table.lanes.begin());
    table.rows.push_back({lane, line.event ? text_of(*line.event, history) : line.note, line.event.has_value()});
  }
  // A livelock would fill pages.
  constexpr std::ptrdiff_t rows_at_each_end = 200;
  if (const auto excess = std::ssize(table.rows) - (2 * rows_at_each_end); excess > 1) {
    const auto gap = table.rows.begin() + rows_at_each_end;
    *gap = {gap->lane, "(" + std::to_string(excess) + " steps left out)", false};
    table.rows.erase(gap + 1, gap + excess);
  }
  return table;
}

// Mermaid reads several characters as syntax, and shows "#59;" as the character with that code.
std::string escaped(const std::string& text) {
  std::string out;
  for (const unsigned char c : text) {
    const bool is_plain =
        std::isalnum(c) != 0 || std::string_view(" _-,.()'").find(static_cast<char>(c)) != std::string::npos;
    out += is_plain ? std::string(1, static_cast<char>(c)) : "#" + std::to_string(c) + ";";
  }
  return out;
}

}  // namespace

std::string as_lanes(const History& history) {
  const Table table = tabulate(history);
  std::vector<std::size_t> widths;
  widths.reserve(table.lanes.size());
  for (const std::string& name : table.lanes) widths.push_back(name.size());
  for (const Row& row : table.rows) widths[row.lane] = std::max(widths[row.lane], row.text.size());

  const auto line_of = [&widths](const auto& cell_at) {
    std::string line = "  ";
    for (std::size_t lane = 0; lane < widths.size(); ++lane) {
      const std::string cell = cell_at(lane);
      line += (lane == 0 ? "" : " | ") + cell + std::string(widths[lane] - cell.size(), ' ');
    }
    return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  };
  std::string text = line_of([&](std::size_t lane) { return table.lanes[lane]; });
  text += line_of([&](std::size_t lane) { return std::string(widths[lane], '-'); });
  for (const Row& row : table.rows) text += line_of([&](std::size_t lane) { return lane == row.lane ? row.text : ""; });
  return text;
}

std::string as_mermaid(const History& history, const std::string& closing_note) {
  const Table table = tabulate(history);
  std::string text = "sequenceDiagram\n";
  for (std::size_t lane = 0; lane < table.lanes.size(); ++lane) {
    text += "  participant t" + std::to_string(lane) + " as " + escaped(table.lanes[lane]) + "\n";
  }
  text += "  participant pool\n";
  for (const Row& row : table.rows) {
    const std::string lane = "t" + std::to_string(row.lane);
    const bool is_marked = row.text.starts_with("> ") || row.text.starts_with("< ");
    text += row.is_effect ? "  " + lane + "->>pool: " : "  Note over " + lane + ": ";
    text += escaped(row.text.substr(is_marked ? 2 : 0)) + "\n";
  }
  return text + "  Note over pool: " + escaped(closing_note) + "\n";
}

}  // namespace tpe::audit
