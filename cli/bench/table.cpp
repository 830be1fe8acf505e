#include "bench/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "common/console.hpp"

namespace saccade::cli {
namespace {

struct Column {
  const char* heading;
  const char* key;
  int decimals = 0;
  double scale = 1;
  const char* parent = nullptr;  ///< It names the object in a row that has the key, if any does.
};

constexpr std::array kColumns{
    Column{"job", "job"},
    Column{"input", "input"},
    Column{"back end", "backend"},
    Column{"device", "device"},
    Column{"threads", "threads"},
    Column{"median ms", "milliseconds", 3},
    Column{"mean ms", "mean_milliseconds", 3},
    Column{"p99 ms", "p99_milliseconds", 3},
    Column{"pageable ms", "pageable_milliseconds", 3},
    Column{"resident ms", "resident_milliseconds", 3},
    Column{"first call ms", "first_milliseconds", 3},
    Column{"groups", "groups"},
    Column{"items", "items"},
    Column{"triangles", "triangles"},
    Column{"a second", "per_second"},
    Column{"features", "features"},
    Column{"matches", "matches"},
    Column{"arrows", "arrows"},
    Column{"inliers", "inliers"},
    Column{"placed", "placed"},
    Column{"error px", "corner_error", 3},
    Column{"error degrees", "rotation_error", 3},
    Column{"end-point px", "endpoint_error", 3},
    Column{"bad %", "bad_share", 1, 100},
    Column{"drift %", "drift", 2, 100},
    Column{"ATE cm", "ate_rmse", 3, 100},
    Column{"surface mm", "surface_error", 2, 1000},
    Column{"frames", "frames"},
    Column{"tracked", "tracked"},
    Column{"lost", "lost"},
    Column{"map MB", "map_bytes", 1, 1.0 / (1U << 20U)},
    Column{"preprocess ms", "preprocess", 3, 1, "stage_milliseconds"},
    Column{"track ms", "track", 3, 1, "stage_milliseconds"},
    Column{"integrate ms", "integrate", 3, 1, "stage_milliseconds"},
    Column{"raycast ms", "raycast", 3, 1, "stage_milliseconds"},
};

std::string to_cell(const Json& row, const Column& column) {
  const Json& value = (column.parent != nullptr ? row.at(column.parent) : row).at(column.key);
  if (value.is_number()) {
    return fmt::format("{:.{}f}", value.number() * column.scale, column.decimals);
  }
  return escape_markdown(value.text());
}

std::string to_table(std::span<const Json> rows) {
  std::vector<std::string> lines(rows.size() + 2, "|");
  for (const Column& column : kColumns) {
    std::vector<std::string> cells{column.heading, ""};
    for (const Json& row : rows) {
      cells.push_back(to_cell(row, column));
    }
    if (std::ranges::count(cells, "") > std::ssize(rows)) {
      continue;
    }
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    cells[1].assign(width, '-');
    for (std::size_t i = 0; i < lines.size(); ++i) {
      lines[i] += fmt::format(" {:<{}} |", cells[i], width);
    }
  }
  std::string table;
  for (const std::string& line : lines) {
    table += line + '\n';
  }
  return table;
}

}  // namespace

std::string escape_markdown(std::string_view text) {
  const std::string line = printable(text);
  const auto in_word = [&](std::size_t i) {
    return i < line.size() && std::isalnum(static_cast<unsigned char>(line[i])) != 0;
  };
  std::string escaped;
  for (std::size_t i = 0; i < line.size(); ++i) {
    // An underscore inside a word means nothing, and recordings' names are full of them.
    if (std::string_view("\\`*[]<>|&~$").find(line[i]) != std::string_view::npos ||
        (line[i] == '_' && !(in_word(i - 1) && in_word(i + 1)))) {
      escaped += '\\';
    }
    escaped += line[i];
  }
  return escaped;
}

std::string to_markdown(std::span<const Json> rows) {
  std::string tables;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto last = std::find_if(first, rows.end(), [&](const Json& row) {
      return row.at("job").text() != first->at("job").text();
    });
    tables += (tables.empty() ? "" : "\n") + to_table({first, last});
    first = last;
  }
  return tables;
}

}  // namespace saccade::cli
