#include "io/text_table.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/file.hpp"

namespace saccade::detail {
namespace {

/// Seven hours of motion capture at 100 Hz.
constexpr std::size_t kMaxTextBytes = std::size_t{256} << 20U;
constexpr std::string_view kSeparators = " \t,;\"[]";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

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
  return text;
}

/// Removes the first line from `text` and returns it. LF, CR LF and CR all end a line.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

}  // namespace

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
       start != std::string_view::npos && line[start] != '#';) {
    const std::size_t end = line.find_first_of(kSeparators, start);
    fields.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(kSeparators, end);
  }
  return fields;
}

TextRow::TextRow(const std::filesystem::path& path, std::size_t line_number, std::string_view line)
    : path_(&path), line_number_(line_number), fields_(split_fields(line)) {}

std::string_view TextRow::text_from(std::size_t field) const {
  return {fields_[field].begin(), fields_.back().end()};
}

double TextRow::number(std::size_t field) const {
  if (const std::optional<double> value = parse_number(fields_[field])) {
    return *value;
  }
  throw error(fmt::format("'{:.40}' is not a number", fields_[field]));
}

double TextRow::timestamp() const {
  const double seconds = number(0);
  if (!std::isfinite(seconds)) {
    throw error(fmt::format("the timestamp is {}", seconds));
  }
  return seconds;
}

BadFile TextRow::error(std::string_view cause) const {
  return file_error(*path_, "line {}: {}", line_number_, cause);
}

void for_each_row(const std::filesystem::path& path,
                  const std::function<void(const TextRow&)>& visit) {
  const std::string text = read_text(path);
  std::string_view rest = text;
  if (rest.starts_with(kByteOrderMark)) {
    rest.remove_prefix(kByteOrderMark.size());
  }
  bool in_data = false;
  for (std::size_t line_number = 1; !rest.empty(); ++line_number) {
    const TextRow row(path, line_number, take_line(rest));
    if (row.size() == 0) {
      continue;
    }
    in_data = in_data || parse_number(row.text(0)).has_value();
    if (in_data) {
      visit(row);
    }
  }
}

}  // namespace saccade::detail
