#include "io/text/point_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <span>
#include <string>

#include "core/limits.hpp"
#include "io/text/cells.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

/// In the order of trying: a comma may also be a decimal mark, and a space may follow any.
constexpr std::string_view kCellSeparators = "\t;|, ";

struct Layout {
  char separator = ',';
  std::vector<std::size_t> coordinates;
  std::optional<std::size_t> distance;
  Cells header;  ///< Empty if there is none.
};

/// "X1" for "X_1 (px)".
std::string bare_name(std::string_view cell) {
  std::string name(cell.substr(0, cell.find_first_of("([")));
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  return name;
}

std::string plain_name(std::string_view cell) { return lower_case(bare_name(cell)); }

/// Case counts only where it tells two columns apart.
std::optional<std::size_t> find_column(const Cells& header, std::string_view name) {
  auto found = std::ranges::find(header, name, bare_name);
  if (found == header.end()) found = std::ranges::find(header, lower_case(name), plain_name);
  return found == header.end() ? std::nullopt : std::optional(found - header.begin());
}

bool is_numeric_cell(std::string_view cell) {
  return parse_cell(cell, '.') || parse_cell(cell, ',');
}

std::ptrdiff_t count_filled(const Cells& cells) {
  return std::ssize(cells) - std::ranges::count(cells, "");
}

std::optional<Layout> layout_by_name(const PointColumns& columns, const Cells& header,
                                     char separator) {
  for (const PointColumns::Names& names : columns.headings) {
    Layout layout{
        .separator = separator, .distance = find_column(header, "distance"), .header = header};
    for (const std::string_view name : names) {
      const auto column = find_column(header, name);
      if (column && std::ranges::count(layout.coordinates, *column) == 0)
        layout.coordinates.push_back(*column);
    }
    if (layout.coordinates.size() == names.size()) return layout;
  }
  return std::nullopt;
}

/// Whether a row is such as "px, px, px, px, bits".
bool gives_units(const Cells& row, const Layout& layout) {
  return std::ranges::all_of(std::span(layout.coordinates).first(2), [&](std::size_t column) {
    const std::string_view cell = column < row.size() ? row[column] : "";
    return cell == "-" || cell.find("px") != std::string_view::npos ||
           cell.find("pixel") != std::string_view::npos;
  });
}

/// 'x' for names such as "src_x" and "u0", 'y' for their partners, and otherwise '?'.
char axis_of(std::string_view cell) {
  const std::string name = plain_name(cell);
  const bool is_x = name.find('x') != std::string::npos || name.starts_with('u');
  const bool is_y = name.find('y') != std::string::npos || name.starts_with('v');
  return is_x == is_y ? '?' : (is_x ? 'x' : 'y');
}

class TableReader {
 public:
  TableReader(const std::filesystem::path& path, const PointColumns& columns)
      : path_(path),
        columns_(columns),
        text_(read_text(path)),
        body_(text_),
        layout_(find_layout()) {}

  /// A file keeps to one decimal mark, so any number that only one mark explains settles all.
  [[nodiscard]] std::optional<PointTable> read() const {
    if (layout_.coordinates.empty()) return std::nullopt;
    const Reading with_point = read_rows('.');
    if (!with_point.error && with_point.first_comma.empty()) {
      return with_point.table;
    }
    const Reading with_comma = read_rows(',');
    if (!with_point.error && !with_comma.error) {
      throw file_error(path_, "a comma may mark decimals or thousands in {}; use a decimal point",
                       with_point.first_comma);
    }
    const bool comma_reads_further =
        with_comma.table.coordinates.size() > with_point.table.coordinates.size();
    const Reading& best = comma_reads_further ? with_comma : with_point;
    if (best.error) {
      throw BadFile(*best.error);
    }
    return best.table;
  }

 private:
  struct Reading {
    PointTable table;  ///< Up to any error.
    std::optional<BadFile> error;
    std::string first_comma;  ///< The first number that has one, and its line.
  };

  [[nodiscard]] const PointColumns::Names& names() const { return columns_.headings.back(); }
  /// Such as "x1, y1, x2 and y2".
  [[nodiscard]] std::string listed_names() const {
    return fmt::format("{} and {}", fmt::join(names().begin(), names().end() - 1, ", "),
                       names().back());
  }

  /// Leaves body_ at the first row of data.
  Layout find_layout() {
    const std::ptrdiff_t wanted = std::ssize(names());
    std::optional<CellReader> above;  // The last line that may be a header with other names.
    for (; !body_.at_end(); body_.skip_line()) {
      const CellReader line = body_;
      const bool is_comment = body_.take_comment_mark();  // NumPy writes its header as one.
      for (const char separator : kCellSeparators) {
        CellReader next = body_;
        const Cells cells = next.take_row(separator);
        if (const auto layout = layout_by_name(columns_, cells, separator)) {
          body_ = next;
          if (gives_units(next.take_row(separator), *layout)) {
            body_ = next;
          }
          return *layout;
        }
        // A damaged first row is still data, so that it is reported and not taken for a title.
        const auto numbers = std::ranges::count_if(cells, is_numeric_cell);
        const bool is_damaged =
            (numbers >= 2 && 2 * numbers > count_filled(cells)) ||
            (2 * numbers >= wanted && count_filled(cells) == wanted && separator != ' ');
        if (!is_comment && (numbers >= wanted || is_damaged)) {
          return columns_.axes.empty() ? Layout{} : layout_by_position(cells, above, separator);
        }
        if (count_filled(cells) >= wanted) {
          above = line;
        }
      }
    }
    if (columns_.axes.empty()) return {};
    throw file_error(path_, "no {}: expected rows of {}", columns_.noun, fmt::join(names(), ","));
  }

  /// The first columns, unless a header gives cause to doubt them.
  [[nodiscard]] Layout layout_by_position(const Cells& first_row, std::optional<CellReader> above,
                                          char separator) const {
    // Empty columns may come first, but not at the cost of the last number.
    const std::size_t wanted = names().size();
    std::size_t first = 0;
    while (first_row[first].empty() && first + wanted < first_row.size()) {
      ++first;
    }
    Layout layout{separator, std::vector<std::size_t>(wanted)};
    std::iota(layout.coordinates.begin(), layout.coordinates.end(), first);
    if (!above) {
      return layout;
    }
    const std::size_t line = above->line_number();
    const bool is_comment = above->take_comment_mark();
    const Cells header = above->take_row(separator);
    if (header.size() < first + wanted) {
      return layout;
    }
    std::string axes;
    for (const std::size_t column : layout.coordinates) {
      axes += axis_of(header[column]);
    }
    const bool may_be_prose = is_comment || (separator == ' ' && header.size() != first_row.size());
    if (axes != columns_.axes && may_be_prose) {
      return layout;
    }
    layout.header = header;
    layout.distance = find_column(header, "distance");
    const std::size_t unexplained =
        header.size() - first - (layout.distance >= first + wanted ? 1 : 0);
    if (axes != columns_.axes && (axes != std::string(wanted, '?') || unexplained != wanted ||
                                  layout.distance.value_or(first + wanted) < first + wanted)) {
      throw file_error(path_,
                       "line {}: the header does not say which columns are which; head them {}",
                       line, listed_names());
    }
    return layout;
  }

  [[nodiscard]] Reading read_rows(char decimal_mark) const {
    Reading reading;
    try {
      for (CellReader rows = body_; !rows.at_end();) {
        const std::size_t line = rows.line_number();
        if (rows.take_comment_mark()) {
          rows.skip_line();
          continue;
        }
        const Cells cells = rows.take_row(layout_.separator);
        // Files that were joined repeat the header.
        if (!cells.empty() && cells != layout_.header) {
          add_row(cells, line, decimal_mark, reading);
        }
      }
    } catch (const BadFile& error) {
      reading.error = error;
    }
    return reading;
  }

  void add_row(const Cells& cells, std::size_t line, char decimal_mark, Reading& reading) const {
    if (reading.table.coordinates.size() == names().size() * kMaxFitMatches) {
      throw file_error<LimitExceeded>(path_, "the limit is {} {}", kMaxFitMatches, columns_.noun);
    }
    check_columns(cells, line);
    const auto number = [&](std::size_t column, std::string_view name) {
      std::string_view cell = column < cells.size() ? cells[column] : "";
      cell = cell.substr(0, cell.find(" #"));  // A remark.
      if (cell.empty()) {
        throw file_error(path_, "line {}: {} is missing; write nan if it is unknown", line, name);
      }
      const std::optional<double> value = parse_cell(cell, decimal_mark);
      if (!value) {
        throw file_error(path_, "line {}: {} is '{:.40}', which is not a number{}", line, name,
                         cell,
                         is_numeric_cell(cell) ? " with the decimal mark of those before it" : "");
      }
      if (reading.first_comma.empty() && cell.find(',') != std::string_view::npos) {
        reading.first_comma = fmt::format("'{:.40}' on line {}", cell, line);
      }
      return *value;
    };
    for (std::size_t index = 0; index < names().size(); ++index)
      reading.table.coordinates.push_back(number(layout_.coordinates[index], names()[index]));
    if (layout_.distance) {
      reading.table.distances.push_back(static_cast<float>(number(*layout_.distance, "distance")));
    }
  }

  /// Refuses a row whose cells have slipped out of their columns.
  void check_columns(const Cells& cells, std::size_t line) const {
    const std::size_t headed = layout_.header.size();
    if (headed > 0 && cells.size() > headed && is_numeric_cell(cells[headed])) {
      throw file_error(path_,
                       "line {}: it has {} cells and the header {}; look for a decimal comma or a "
                       "column with no name",
                       line, cells.size(), headed);
    }
    if (headed == 0 && layout_.coordinates[0] > 0 && !cells.front().empty()) {
      throw file_error(path_,
                       "line {}: it starts in another column than the first row; add a "
                       "header that names {}",
                       line, listed_names());
    }
  }

  std::filesystem::path path_;
  const PointColumns& columns_;
  std::string text_;
  CellReader body_;
  Layout layout_;
};

}  // namespace

std::optional<PointTable> read_point_table(const std::filesystem::path& path,
                                           const PointColumns& columns) {
  return TableReader(path, columns).read();
}

}  // namespace saccade::detail
