#include "src/engine/lanes.h"

#include <algorithm>
#include <map>
#include <utility>

namespace tpe::engine {
namespace {

constexpr std::size_t widest_plain_lane = 56;

std::string filled(std::string text, std::size_t width) {
  text.resize(std::max(width, text.size()), ' ');
  return text;
}

}  // namespace

void Lanes::keep_ends(std::size_t first_rows, std::size_t last_rows) {
  std::vector<Row> all = std::exchange(rows, {});
  std::size_t left_out = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i >= first_rows && all.size() - i > last_rows && !all[i].is_always_shown) {
      ++left_out;
      continue;
    }
    if (left_out > 0) rows.push_back({all[i].lane, "(" + std::to_string(left_out) + " steps left out)"});
    left_out = 0;
    rows.push_back(std::move(all[i]));
  }
}

std::string Lanes::text(Style style) const {
  const bool is_ruled = style == Style::ruled;
  std::size_t margin_width = margin_name.size();
  std::map<std::size_t, std::size_t> widths;
  for (const Row& row : rows) {
    margin_width = std::max(margin_width, row.margin.size());
    std::size_t& width = widths.try_emplace(row.lane, names.at(row.lane).size()).first->second;
    width = std::max(width, is_ruled ? row.text.size() : std::min(row.text.size(), widest_plain_lane));
  }
  const auto line_of = [&](const std::string& margin, const auto& cell_at) {
    std::string line = "  " + filled(margin, margin_width == 0 ? 0 : margin_width + 2);
    for (const auto& [lane, width] : widths) {
      if (lane != widths.begin()->first) line += is_ruled ? " | " : "  ";
      line += filled(cell_at(lane), width);
    }
    return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  };
  if (rows.empty()) return "";
  std::string text = line_of(margin_name, [&](std::size_t lane) { return names[lane]; });
  if (is_ruled) text += line_of("", [&](std::size_t lane) { return std::string(widths[lane], '-'); });
  for (const Row& row : rows) {
    text += line_of(row.margin, [&](std::size_t lane) { return lane == row.lane ? row.text : ""; });
  }
  return text;
}

}  // namespace tpe::engine
