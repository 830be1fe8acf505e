// Matches and features in CSV files, which docs/formats.md describes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <string>

#include "core/limits.hpp"
#include "io/text/cells.hpp"
#include "io/text/text_table.hpp"
#include "platform/output_file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace detail {
namespace {

constexpr std::array<std::string_view, 4> kCoordinates{"x1", "y1", "x2", "y2"};
/// In the order of trying: a comma may also be a decimal mark, and a space may follow any.
constexpr std::string_view kSeparators = "\t;|, ";

struct Layout {
  char separator = ',';
  std::array<std::size_t, 4> coordinates{};
  std::optional<std::size_t> distance;
  Cells header;  ///< Empty if there is none.
};

/// "x1" for "X_1 (px)".
std::string plain_name(std::string_view cell) {
  std::string name;
  for (const unsigned char c : cell.substr(0, cell.find_first_of("(["))) {
    if (std::isalnum(c) != 0) {
      name += static_cast<char>(std::tolower(c));
    }
  }
  return name;
}

std::optional<std::size_t> find_column(const Cells& header, std::string_view name) {
  const auto found = std::ranges::find(header, name, plain_name);
  return found == header.end() ? std::nullopt : std::optional(found - header.begin());
}

bool is_number(std::string_view cell) { return parse_cell(cell, '.') || parse_cell(cell, ','); }

std::ptrdiff_t count_filled(const Cells& cells) {
  return std::ssize(cells) - std::ranges::count(cells, "");
}

std::optional<Layout> layout_by_name(const Cells& header, char separator) {
  Layout layout{
      .separator = separator, .distance = find_column(header, "distance"), .header = header};
  for (std::size_t i = 0; i < kCoordinates.size(); ++i) {
    const auto column = find_column(header, kCoordinates[i]);
    if (!column) {
      return std::nullopt;
    }
    layout.coordinates[i] = *column;
  }
  return layout;
}

/// Whether a row is such as "px, px, px, px, bits".
bool gives_units(const Cells& row, const Layout& layout) {
  return std::ranges::all_of(layout.coordinates, [&](std::size_t column) {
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

class MatchReader {
 public:
  explicit MatchReader(const std::filesystem::path& path)
      : path_(path), text_(read_text(path)), body_(text_), layout_(find_layout()) {}

  /// A file keeps to one decimal mark, so any number that only one mark explains settles all.
  [[nodiscard]] PointMatches read() const {
    const Reading with_point = read_rows('.');
    if (!with_point.error && with_point.first_comma.empty()) {
      return with_point.matches;
    }
    const Reading with_comma = read_rows(',');
    if (!with_point.error && !with_comma.error) {
      throw file_error(path_, "a comma may mark decimals or thousands in {}; use a decimal point",
                       with_point.first_comma);
    }
    const bool comma_reads_further =
        with_comma.matches.points.size() > with_point.matches.points.size();
    const Reading& best = comma_reads_further ? with_comma : with_point;
    if (best.error) {
      throw BadFile(*best.error);
    }
    return best.matches;
  }

 private:
  struct Reading {
    PointMatches matches;  ///< Up to any error.
    std::optional<BadFile> error;
    std::string first_comma;  ///< The first number that has one, and its line.
  };

  /// Leaves body_ at the first row of data.
  Layout find_layout() {
    std::optional<CellReader> above;  // The last line that may be a header with other names.
    for (; !body_.at_end(); body_.skip_line()) {
      const CellReader line = body_;
      const bool is_comment = body_.take_comment_mark();  // NumPy writes its header as one.
      for (const char separator : kSeparators) {
        CellReader next = body_;
        const Cells cells = next.take_row(separator);
        if (const auto layout = layout_by_name(cells, separator)) {
          body_ = next;
          if (gives_units(next.take_row(separator), *layout)) {
            body_ = next;
          }
          return *layout;
        }
        // A damaged first row is still data, so that it is reported and not taken for a title.
        const auto numbers = std::ranges::count_if(cells, is_number);
        if (!is_comment && (numbers >= 4 || (numbers >= 2 && 2 * numbers > count_filled(cells)) ||
                            (numbers >= 2 && count_filled(cells) == 4 && separator != ' '))) {
          return layout_by_position(cells, above, separator);
        }
        if (count_filled(cells) >= 4) {
          above = line;
        }
      }
    }
    throw file_error(path_, "no matches: expected rows of x1,y1,x2,y2");
  }

  /// The first four columns, unless a header gives cause to doubt them.
  [[nodiscard]] Layout layout_by_position(const Cells& first_row, std::optional<CellReader> above,
                                          char separator) const {
    // Empty columns may come first, but not at the cost of the fourth number.
    std::size_t first = 0;
    while (first_row[first].empty() && first + 4 < first_row.size()) {
      ++first;
    }
    Layout layout{separator, {first, first + 1, first + 2, first + 3}};
    if (!above) {
      return layout;
    }
    const std::size_t line = above->line_number();
    const bool is_comment = above->take_comment_mark();
    const Cells header = above->take_row(separator);
    if (header.size() < first + 4) {
      return layout;
    }
    std::string axes;
    for (const std::size_t column : layout.coordinates) {
      axes += axis_of(header[column]);
    }
    const bool may_be_prose = is_comment || (separator == ' ' && header.size() != first_row.size());
    if (axes != "xyxy" && may_be_prose) {
      return layout;
    }
    layout.header = header;
    layout.distance = find_column(header, "distance");
    const std::size_t unexplained = header.size() - first - (layout.distance > first + 3 ? 1 : 0);
    if (axes != "xyxy" &&
        (axes != "????" || unexplained != 4 || layout.distance.value_or(first + 4) < first + 4)) {
      throw file_error(path_,
                       "line {}: the header does not say which columns are which; head them "
                       "x1, y1, x2 and y2",
                       line);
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
    if (reading.matches.points.size() == kMaxFitMatches) {
      throw file_error<LimitExceeded>(path_, "the limit is {} matches", kMaxFitMatches);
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
                         cell, is_number(cell) ? " with the decimal mark of those before it" : "");
      }
      if (reading.first_comma.empty() && cell.find(',') != std::string_view::npos) {
        reading.first_comma = fmt::format("'{:.40}' on line {}", cell, line);
      }
      return *value;
    };
    const auto coordinate = [&](int i) { return number(layout_.coordinates[i], kCoordinates[i]); };
    const Correspondence<double> points{coordinate(0), coordinate(1), coordinate(2), coordinate(3)};
    if (layout_.distance) {
      reading.matches.distances.push_back(
          static_cast<float>(number(*layout_.distance, "distance")));
    }
    reading.matches.points.push_back(points);
  }

  /// Refuses a row whose cells have slipped out of their columns.
  void check_columns(const Cells& cells, std::size_t line) const {
    const std::size_t headed = layout_.header.size();
    if (headed > 0 && cells.size() > headed && is_number(cells[headed])) {
      throw file_error(path_,
                       "line {}: it has {} cells and the header {}; look for a decimal comma or a "
                       "column with no name",
                       line, cells.size(), headed);
    }
    if (headed == 0 && layout_.coordinates[0] > 0 && !cells.front().empty()) {
      throw file_error(path_,
                       "line {}: it starts in another column than the first row; add a "
                       "header that names x1, y1, x2 and y2",
                       line);
    }
  }

  std::filesystem::path path_;
  std::string text_;
  CellReader body_;
  Layout layout_;
};

/// Keypoints are floats, whose digits as doubles would be noise. Other values keep all of theirs.
std::string shortest_digits(double value) {
  const auto narrow = static_cast<float>(value);
  return narrow == value ? fmt::format("{}", narrow) : fmt::format("{}", value);
}

}  // namespace
}  // namespace detail

PointMatches read_matches(const std::filesystem::path& path) {
  return detail::MatchReader(path).read();
}

void write_matches(const std::filesystem::path& path, const PointMatches& matches) {
  const auto& [points, distances] = matches;
  const bool has_distances = distances.size() == points.size();
  if (!has_distances && !distances.empty()) {
    throw InvalidArgument(
        fmt::format("there are {} matches and {} distances; give one each, or none", points.size(),
                    distances.size()));
  }
  detail::OutputFile file(path);
  file.write(has_distances ? "x1,y1,x2,y2,distance\n" : "x1,y1,x2,y2\n");
  for (std::size_t i = 0; i < points.size(); ++i) {
    using detail::shortest_digits;
    const auto [x1, y1, x2, y2] = points[i];
    file.write(fmt::format("{},{},{},{}", shortest_digits(x1), shortest_digits(y1),
                           shortest_digits(x2), shortest_digits(y2)));
    file.write(has_distances ? fmt::format(",{}\n", distances[i]) : "\n");
  }
  file.commit();
}

void write_features(const std::filesystem::path& path, std::span<const Keypoint> keypoints,
                    const DescriptorView& descriptors) {
  if (std::ssize(keypoints) != descriptors.count) {
    throw InvalidArgument(fmt::format("there are {} keypoints and {} descriptors; give one each",
                                      keypoints.size(), descriptors.count));
  }
  const bool has_floats = descriptors.metric == Metric::l2;
  const std::size_t row_bytes = descriptors.length * (has_floats ? sizeof(float) : 1);
  const std::size_t stride = descriptors.stride_bytes != 0 ? descriptors.stride_bytes : row_bytes;
  if (!keypoints.empty() && (descriptors.data == nullptr || descriptors.length < 1 ||
                             stride < row_bytes || descriptors.memory != Memory::host)) {
    throw InvalidArgument("the descriptors cannot be read; give whole rows in host memory");
  }
  detail::OutputFile file(path);
  file.write("x,y,size,angle,response,octave,sign,descriptor\n");
  for (std::size_t i = 0; i < keypoints.size(); ++i) {
    const auto& [x, y, size, angle, response, octave, sign] = keypoints[i];
    const auto* bytes = static_cast<const std::uint8_t*>(descriptors.data) + i * stride;
    const auto* floats = reinterpret_cast<const float*>(bytes);
    file.write(fmt::format("{},{},{},{},{},{},{},", x, y, size, angle, response, octave, sign));
    file.write(has_floats ? fmt::format("{}\n", fmt::join(floats, floats + descriptors.length, " "))
                          : fmt::format("{:02x}\n", fmt::join(bytes, bytes + row_bytes, "")));
  }
  file.commit();
}

}  // namespace saccade
