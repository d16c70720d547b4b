// A run as text: a column for each thread, and a row for each step.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tpe::engine {

struct Lanes {
  struct Row {
    std::size_t lane = 0;
    std::string text;
    std::string margin{};  // where it comes from, such as a line of source
    bool is_always_shown = false;
  };

  // A livelock would fill pages.
  void keep_ends(std::size_t first_rows, std::size_t last_rows);

  // Lanes with no row are left out. Without rules, a long row runs on into the next lane.
  enum class Style { ruled, plain };
  [[nodiscard]] std::string text(Style style) const;

  std::vector<std::string> names{};
  std::vector<Row> rows{};
  std::string margin_name{};
};

}  // namespace tpe::engine
