// Text as spreadsheets save it. Unlike text_table.hpp's fields, cells keep their columns: one may
// be empty, or hold spaces and, in quotes, separators and line ends.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace saccade::detail {

using Cells = std::vector<std::string_view>;

/// A cursor over rows of cells. Copy it to look ahead.
class CellReader {
 public:
  explicit CellReader(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  /// Where the next row starts, from 1.
  [[nodiscard]] std::size_t line_number() const { return line_number_; }
  /// Steps over the `#` of a row that is a comment, and says whether there was one.
  bool take_comment_mark();
  void skip_line();

  /// The next row, with no empty cells at its end. Quotes, brackets and spaces are trimmed from
  /// each cell. As a separator, a space stands for any run of spaces and tabs.
  Cells take_row(char separator);

 private:
  std::string_view take_cell(char separator);

  std::string_view rest_;
  std::size_t line_number_ = 1;
};

/// A number with the given decimal mark, '.' or ','. The other, or a space, may group thousands.
std::optional<double> parse_cell(std::string_view cell, char decimal_mark);

}  // namespace saccade::detail
