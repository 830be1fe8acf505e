// Text files that hold rows of numbers and names, in a fixed order. cells.hpp has named columns.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "saccade/error.hpp"

namespace saccade::detail {

/// A UTF-8 file, without any byte-order mark.
std::string read_text(const std::filesystem::path& path);

/// Removes the first line from `text` and returns it. LF, CR LF and CR all end a line.
std::string_view take_line(std::string_view& text);

/// Whether it starts with `#`. A spreadsheet's "#DIV/0!" or "#N/A" is a failed cell, not a comment.
bool starts_comment(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
/// Whether it holds one of the words, which are in lower case, in any case.
bool mentions(std::string_view text, std::initializer_list<std::string_view> words);

std::string lower_case(std::string_view text);
bool ends_with_in_any_case(std::string_view text, std::string_view lower_case_suffix);

/// Whether it ends as the name of an image that can be read does.
bool names_image(std::string_view name);

/// The whole of `text` as a number, whatever the locale. "inf" and "nan" are numbers.
std::optional<double> parse_number(std::string_view text);

/// Spaces, tabs, commas and semicolons separate fields; quotes and brackets are dropped, and a
/// field that starts with `#` ends the line.
std::vector<std::string_view> split_fields(std::string_view line);

/// One line's fields.
class TextRow {
 public:
  /// Throws BadFile for commas within numbers.
  TextRow(const std::filesystem::path& path, std::size_t line_number, std::string_view line,
          std::vector<std::string_view> fields);

  [[nodiscard]] std::size_t size() const { return fields_.size(); }
  [[nodiscard]] std::string_view text(std::size_t field) const { return fields_[field]; }
  /// From that field up to one that names an image, or else to the last, with the separators
  /// between: a path may hold spaces.
  [[nodiscard]] std::string_view path_from(std::size_t field) const;
  [[nodiscard]] std::size_t last_of_path(std::size_t field) const;
  /// Throws BadFile if the field is not a number.
  [[nodiscard]] double number(std::size_t field) const;
  /// Whether it has that many fields. A remark may follow them, but not a further number.
  [[nodiscard]] bool has_fields(std::size_t count) const;
  /// The first `count` fields.
  void append_numbers(std::vector<double>& numbers, std::size_t count) const;
  /// A field that must be a finite number.
  [[nodiscard]] double timestamp(std::size_t field = 0) const;
  [[nodiscard]] std::size_t line_number() const { return line_number_; }
  /// The same row, split at `separator` alone, so that an empty cell keeps its column.
  [[nodiscard]] TextRow as_cells(char separator) const;

  /// An error that names the file and the line.
  [[nodiscard]] BadFile error(std::string_view cause) const;

 private:
  const std::filesystem::path* path_;
  std::size_t line_number_;
  std::string_view line_;
  std::vector<std::string_view> fields_;
};

/// Calls `visit` for each row of data in a UTF-8 file, and `visit_heading` for each title, heading
/// and `#` comment above the first.
void for_each_row(const std::filesystem::path& path,
                  const std::function<void(const TextRow&)>& visit,
                  const std::function<void(std::string_view line)>& visit_heading = {});

}  // namespace saccade::detail
