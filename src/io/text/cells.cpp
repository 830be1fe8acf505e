#include "io/text/cells.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "io/text/text_table.hpp"

namespace saccade::detail {
namespace {

void trim_front(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

/// The length of the quoted text that `text` starts with, or 0. Two quotes stand for one.
std::size_t quoted_length(std::string_view text) {
  std::size_t length = 0;
  while (text.substr(length).starts_with('"')) {
    const std::size_t closing = text.find('"', length + 1);
    if (closing == std::string_view::npos) {
      break;
    }
    length = closing + 1;
  }
  return length;
}

/// Typeset minus signs, and the spaces that do not break, in ASCII.
std::string to_ascii(std::string_view cell) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kTypeset{
      {{"\u2212", "-"}, {"\u00A0", " "}, {"\u202F", " "}}};
  std::string text(cell);
  for (const auto& [typeset, plain] : kTypeset) {
    for (std::size_t at = 0; (at = text.find(typeset, at)) != std::string::npos;) {
      text.replace(at, typeset.size(), plain);
    }
  }
  return text;
}

}  // namespace

bool CellReader::take_comment_mark() {
  std::string_view text = rest_;
  trim_front(text, " \t");
  if (!starts_comment(text)) {
    return false;
  }
  rest_ = text.substr(1);
  return true;
}

void CellReader::skip_line() {
  take_line(rest_);
  ++line_number_;
}

std::string_view CellReader::take_cell(char separator) {
  trim_front(rest_, separator == '\t' ? " " : " \t");
  const std::size_t quoted = quoted_length(rest_);
  const std::array ends{'\r', '\n', separator, separator == ' ' ? '\t' : separator};
  std::string_view cell = rest_.substr(0, rest_.find_first_of(ends.data(), quoted, ends.size()));
  rest_.remove_prefix(cell.size());
  line_number_ += std::ranges::count(cell, '\n');
  constexpr std::string_view kWrapping = " \t\"'[]";
  trim_front(cell, kWrapping);
  return cell.substr(0, cell.find_last_not_of(kWrapping) + 1);
}

Cells CellReader::take_row(char separator) {
  Cells cells{take_cell(separator)};
  while (!rest_.empty() && rest_.front() != '\r' && rest_.front() != '\n') {
    rest_.remove_prefix(1);
    cells.push_back(take_cell(separator));
  }
  skip_line();
  if (separator == ' ') {
    std::erase(cells, "");
  }
  while (!cells.empty() && cells.back().empty()) {
    cells.pop_back();
  }
  return cells;
}

std::optional<double> parse_cell(std::string_view cell, char decimal_mark) {
  if (const auto plain = decimal_mark == '.' ? parse_number(cell) : std::nullopt) {
    return plain;
  }
  const std::string whole = to_ascii(cell);
  std::string_view rest = whole;
  trim_front(rest, " ");
  rest = rest.substr(0, rest.find_last_not_of(' ') + 1);

  const auto take_run = [&rest](std::string_view characters) {
    const std::string_view run = rest.substr(0, rest.find_first_not_of(characters));
    rest.remove_prefix(run.size());
    return run;
  };
  constexpr std::string_view kDigits = "0123456789";
  const std::string_view group_marks = decimal_mark == '.' ? ", '" : ". '";
  std::string text(take_run("+-"));
  const std::string_view first_group = take_run(kDigits);
  text += first_group;
  while (const std::size_t marks = take_run(group_marks).size()) {
    const std::string_view group = take_run(kDigits);
    if (marks > 1 || group.size() != 3 || first_group.empty() || first_group.size() > 3 ||
        first_group.front() == '0') {
      return std::nullopt;
    }
    text += group;
  }
  if (rest.starts_with(decimal_mark)) {
    rest.remove_prefix(1);
    text += '.';
  }
  return parse_number(text.append(rest));
}

}  // namespace saccade::detail
