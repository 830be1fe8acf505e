#include "io/text/text_table.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>

#include "io/text/cells.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

/// Seven hours of motion capture at 100 Hz.
constexpr std::size_t kMaxTextBytes = std::size_t{256} << 20U;
constexpr std::string_view kSeparators = " \t,;\"[]";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_number(std::string_view field) { return parse_number(field).has_value(); }

/// A row with a damaged first field is still data, so that it is reported and not passed over.
bool looks_like_data(const std::vector<std::string_view>& fields) {
  return is_number(fields.front()) || names_image(fields.back()) ||
         2 * std::ranges::count_if(fields, is_number) > std::ssize(fields);
}

/// Whether a bare comma joins two numbers in a row that has other separators, as in "1,5 2,5".
bool has_commas_in_numbers(const std::vector<std::string_view>& fields) {
  bool joining_comma = false;
  bool other_separator = false;
  for (std::size_t i = 1; i < fields.size(); ++i) {
    const std::string_view gap(fields[i - 1].end(), fields[i].begin());
    joining_comma |= gap == "," && is_number(fields[i - 1]) && is_number(fields[i]);
    other_separator |= gap.find(',') == std::string_view::npos || gap.starts_with('"');
  }
  return joining_comma && other_separator;
}

}  // namespace

std::string read_text(const std::filesystem::path& path) {
  const File file = open_for_reading(path);
  std::string text;
  std::array<char, 16384> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    const std::string_view part(block.data(), count);
    if (part.find('\0') != std::string_view::npos) {
      throw file_error(path, "this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    }
    if (text.size() + count > kMaxTextBytes) {
      throw file_error<LimitExceeded>(path, "the limit for a text file is {} MB",
                                      kMaxTextBytes >> 20U);
    }
    text += part;
  }
  if (std::ferror(file.get()) != 0) {
    throw file_error<DeviceFailure>(path, "reading failed after {} bytes", text.size());
  }
  if (text.starts_with(kByteOrderMark)) {
    text.erase(0, kByteOrderMark.size());
  }
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

bool starts_comment(std::string_view text) {
  constexpr std::array kFailedCells{"#DIV/0!", "#N/A", "#NAME?", "#NUM!", "#REF!", "#VALUE!"};
  return text.starts_with('#') &&
         std::ranges::none_of(kFailedCells, [&](auto cell) { return text.starts_with(cell); });
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

bool mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  const std::string lower = lower_case(text);
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(lower, word); });
}

bool ends_with_in_any_case(std::string_view text, std::string_view lower_case_suffix) {
  return text.size() >= lower_case_suffix.size() &&
         std::equal(lower_case_suffix.rbegin(), lower_case_suffix.rend(), text.rbegin(),
                    [](char lower, unsigned char any) { return lower == std::tolower(any); });
}

bool names_image(std::string_view name) {
  constexpr std::array kExtensions{".png", ".jpg",  ".jpeg", ".tif", ".tiff", ".pgm",
                                   ".ppm", ".pnm",  ".pfm",  ".npy", ".exr",  ".webp",
                                   ".bmp", ".heic", ".heif", ".avif"};
  return std::ranges::any_of(
      kExtensions, [&](const char* extension) { return ends_with_in_any_case(name, extension); });
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) {
    text.remove_prefix(1);
  }
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

std::vector<std::string_view> split_fields(std::string_view line) {
  std::vector<std::string_view> fields;
  for (std::size_t start = line.find_first_not_of(kSeparators);
       start != std::string_view::npos && !starts_comment(line.substr(start));) {
    const std::size_t end = line.find_first_of(kSeparators, start);
    fields.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(kSeparators, end);
  }
  return fields;
}

TextRow::TextRow(const std::filesystem::path& path, std::size_t line_number, std::string_view line,
                 std::vector<std::string_view> fields)
    : path_(&path), line_number_(line_number), line_(line), fields_(std::move(fields)) {
  if (has_commas_in_numbers(fields_)) {
    throw error(
        "a number has a comma in it, or a cell has a space; write one number to a cell, with a "
        "decimal point and no thousands marks");
  }
}

std::size_t TextRow::last_of_path(std::size_t field) const {
  std::size_t last = field;
  while (last + 1 < fields_.size() && !names_image(fields_[last])) {
    ++last;
  }
  return last;
}

std::string_view TextRow::path_from(std::size_t field) const {
  return {fields_[field].begin(), fields_[last_of_path(field)].end()};
}

double TextRow::number(std::size_t field) const {
  if (const std::optional<double> value = parse_number(fields_[field])) {
    return *value;
  }
  throw error(fmt::format("'{:.40}' is not a number", fields_[field]));
}

bool TextRow::has_fields(std::size_t count) const {
  return size() == count || (size() > count && !is_number(fields_[count]));
}

void TextRow::append_numbers(std::vector<double>& numbers, std::size_t count) const {
  for (std::size_t field = 0; field < count; ++field) {
    numbers.push_back(number(field));
  }
}

double TextRow::timestamp(std::size_t field) const {
  const double seconds = number(field);
  if (!std::isfinite(seconds)) {
    throw error(fmt::format("the timestamp is {}", seconds));
  }
  return seconds;
}

TextRow TextRow::as_cells(char separator) const {
  TextRow row = *this;
  row.fields_ = CellReader(line_).take_row(separator);
  return row;
}

BadFile TextRow::error(std::string_view cause) const {
  return file_error(*path_, "line {}: {}", line_number_, cause);
}

void for_each_row(const std::filesystem::path& path,
                  const std::function<void(const TextRow&)>& visit,
                  const std::function<void(std::string_view line)>& visit_heading) {
  const std::string text = read_text(path);
  std::string_view rest = text;
  bool in_data = false;
  for (std::size_t line_number = 1; !rest.empty(); ++line_number) {
    const std::string_view line = take_line(rest);
    std::vector<std::string_view> fields = split_fields(line);
    if (!fields.empty() && (in_data || looks_like_data(fields))) {
      in_data = true;
      visit(TextRow(path, line_number, line, std::move(fields)));
    } else if (!in_data && visit_heading) {
      visit_heading(line);
    }
  }
}

}  // namespace saccade::detail
