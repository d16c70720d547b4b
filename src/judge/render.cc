#include "src/judge/render.h"

#include <algorithm>
#include <cctype>
#include <iostream>

namespace tpe::audit {
namespace {

std::string word(auto value) { return std::string(model::name_of(value)); }

// Lanes come in the order they started, and threads with one name share one. The scenario's own calls are in the notes,
// so call and return events would say it twice. `mark` goes before each event.
engine::Lanes lanes_of(const History& history, const std::string& mark) {
  engine::Lanes lanes{history.thread_names};
  for (const auto& [thread, event, note] : history.lines) {
    if (event && event->has(model::member::operation)) continue;
    const auto lane = std::ranges::find(lanes.names, lanes.names.at(thread)) - lanes.names.begin();
    const std::string task = event && event->task != model::no_task ? history.task_names.at(event->task - 1) : "";
    lanes.rows.push_back({static_cast<std::size_t>(lane), event ? mark + text_of(*event, task) : note});
  }
  lanes.keep_ends(200, 200);
  return lanes;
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

std::string text_of(const model::Event& event, const std::string& task) {
  using namespace model::member;
  std::string text = word(event.kind);
  const bool names_worker = event.has(worker) && !event.has(acts);
  if (names_worker) text += " w" + std::to_string(event.worker);
  if (!task.empty()) text += (names_worker ? " for " : " ") + task;
  if (event.has(reason)) text += ": " + word(event.reason);
  if (event.has(state)) text += " to " + word(event.state);
  if (event.has(capacity)) text += " " + std::to_string(event.capacity);
  if (event.has(sizes)) text += " " + std::to_string(event.sizes.core) + " " + std::to_string(event.sizes.maximum);
  if (event.is_interrupted) text += ", interrupted";
  if (event.threw) text += ", threw";
  return text;
}

std::string as_lanes(const History& history) { return lanes_of(history, "").text(engine::Lanes::Style::ruled); }

std::string as_mermaid(const History& history, const std::string& closing_note) {
  const engine::Lanes lanes = lanes_of(history, "! ");
  std::string text = "sequenceDiagram\n";
  for (std::size_t lane = 0; lane < lanes.names.size(); ++lane) {
    if (std::ranges::count(lanes.rows, lane, &engine::Lanes::Row::lane) == 0) continue;
    text += "  participant t" + std::to_string(lane) + " as " + escaped(lanes.names[lane]) + "\n";
  }
  text += "  participant pool\n";
  for (const engine::Lanes::Row& row : lanes.rows) {
    const std::string lane = "t" + std::to_string(row.lane);
    const bool is_effect = row.text.starts_with("! ");
    const bool is_marked = is_effect || row.text.starts_with("> ") || row.text.starts_with("< ");
    text += is_effect ? "  " + lane + "->>pool: " : "  Note over " + lane + ": ";
    text += escaped(row.text.substr(is_marked ? 2 : 0)) + "\n";
  }
  return text + "  Note over pool: " + escaped(closing_note) + "\n";
}

void show_progress(const engine::Meter& meter) {
  std::cerr << "  " << static_cast<int>(meter.seconds()) << " s: " << meter.runs() << " schedules, no violation yet\n";
}

}  // namespace tpe::audit
