#include "io/text/trajectory_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "core/rigid.hpp"
#include "io/text/matrix_files.hpp"
#include "io/text/pose_columns.hpp"
#include "io/text/text_table.hpp"
#include "io/text/timestamps.hpp"
#include "platform/output_file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace detail {
namespace {

constexpr std::string_view kColumns = "timestamp tx ty tz qx qy qz qw";

/// The times of a file's poses, whose unit shows only once all have been read.
class Clock {
 public:
  void add(const TextRow& row, std::size_t field) {
    stamps_.push_back(row.timestamp(field));
    texts_.emplace_back(row.text(field));
  }

  void add(const TextRow& row, std::size_t seconds, std::size_t nanoseconds) {
    texts_.push_back(
        fmt::format("{:.0f}.{:09.0f}", row.timestamp(seconds), row.timestamp(nanoseconds)));
    stamps_.push_back(parse_number(texts_.back()).value_or(0));
  }

  /// Returns false if there are no times.
  bool stamp(Trajectory& poses, std::optional<int> stated_exponent) const {
    // A heading often says seconds over whatever the clock gave.
    const int exponent =
        stated_exponent.value_or(0) != 0 ? *stated_exponent : time_exponent(stamps_);
    for (std::size_t index = 0; index < texts_.size(); ++index)
      poses[index].timestamp = to_seconds(texts_[index], exponent);
    return !texts_.empty();
  }

 private:
  std::vector<double> stamps_;
  std::vector<std::string> texts_;
};

/// Gathers rows that each have a position and a quaternion.
class QuaternionRows {
 public:
  QuaternionRows(const std::optional<PoseColumns>& heading, const TextRow& first)
      : columns_(heading.value_or(PoseColumns{})), has_heading_(heading.has_value()) {
    constexpr std::size_t kEurocColumns = 17;
    const TextRow row = aligned(first);
    // A sentence about the columns has more words than there are columns.
    if (has_heading_ && row.size() < columns_.count && columns_.separator == ' ') {
      if (!columns_.is_in_tum_order()) {
        throw row.error(fmt::format("the heading names {} columns, but there are {}; name them {}",
                                    columns_.count, row.size(), kColumns));
      }
      columns_ = {};
      has_heading_ = false;
    }
    if (!has_heading_ && row.has_fields(kEurocColumns)) {
      throw row.error(
          "17 columns may be EuRoC's, which has qw first; add the heading that names them");
    }
  }

  void add(const TextRow& fields, PoseTable& table) {
    const TextRow row = aligned(fields);
    const std::size_t last = std::max(
        {std::ranges::max(columns_.position), std::ranges::max(columns_.quaternion),
         columns_.time.value_or(0), columns_.nanoseconds.value_or(0), columns_.frame.value_or(0)});
    if (row.size() <= last) {
      throw row.error(fmt::format("a pose needs {} numbers ({}), not {}", last + 1,
                                  has_heading_ ? "as the heading has them" : kColumns, row.size()));
    }
    const auto number = [&](std::size_t column) { return row.number(column); };
    Quaternion quaternion{};
    std::ranges::transform(columns_.quaternion, quaternion.begin(), number);
    check_further_columns(row, quaternion, table.poses.empty());
    Pose pose{.rotation = to_rotation(quaternion)};
    for (std::size_t axis = 0; axis < 3; ++axis)
      pose.translation[axis] = columns_.metres_per_unit * number(columns_.position[axis]);
    table.poses.push_back({static_cast<double>(table.poses.size()), pose});
    if (columns_.nanoseconds) {
      clock_.add(row, *columns_.time, *columns_.nanoseconds);
    } else if (columns_.time) {
      clock_.add(row, *columns_.time);
    }
    if (const auto frame = columns_.frame ? parse_number(row.text(*columns_.frame)) : std::nullopt)
      table.frame_numbers.push_back(*frame);
  }

  void finish(PoseTable& table) const {
    if (table.frame_numbers.size() != table.poses.size()) table.frame_numbers.clear();
    if (clock_.stamp(table.poses, columns_.time_exponent)) return;
    table.by_position = table.frame_numbers.empty();
    for (std::size_t index = 0; index < table.frame_numbers.size(); ++index)
      table.poses[index].timestamp = table.frame_numbers[index];
  }

 private:
  [[nodiscard]] TextRow aligned(const TextRow& row) const {
    if (row.size() == columns_.count || columns_.separator == ' ') return row;
    TextRow cells = row.as_cells(columns_.separator);
    return cells.size() > 1 ? cells : row;
  }

  /// Columns that nothing names may as well come before the pose as after it. Only a quaternion of
  /// unit length shows that they do not.
  void check_further_columns(const TextRow& row, const Quaternion& quaternion, bool is_first) {
    constexpr double kMaxLengthError = 0.01;
    const bool has_more = row.size() > columns_.count && !row.has_fields(columns_.count);
    if (is_first) has_more_ = has_more;
    const auto& [x, y, z, w] = quaternion;
    const double length = std::sqrt(x * x + y * y + z * z + w * w);
    if (has_more && (!has_more_ || (length != 0 && std::abs(length - 1) > kMaxLengthError))) {
      throw row.error(fmt::format(
          "a pose needs {} numbers ({}), not {}; name any others in a heading", columns_.count,
          has_heading_ ? "as the heading has them" : kColumns, row.size()));
    }
  }

  PoseColumns columns_;
  bool has_heading_;
  bool has_more_ = false;
  Clock clock_;
};

/// How a format lays a matrix out in rows.
struct MatrixFormat {
  std::vector<std::size_t> row_sizes;
  std::size_t leading_numbers = 0;  ///< Before the matrix.
  std::string_view entry;
  bool may_have_last_row = false;  ///< The first entry shows whether 0 0 0 1 follows each.
};

/// Gathers rows into entries of one matrix each.
class MatrixEntries {
 public:
  explicit MatrixEntries(MatrixFormat format) : format_(std::move(format)) {}

  void add(const TextRow& row) {
    if (poses_.size() == 1 && std::exchange(format_.may_have_last_row, false) && is_last_row(row)) {
      format_.row_sizes.push_back(4);
      return;
    }
    if (format_.leading_numbers == 1) clock_.add(row, 0);
    const std::size_t size = format_.row_sizes[rows_];
    if (!row.has_fields(size)) {
      throw row.error(
          fmt::format("expected {} numbers, not {}: {}", size, row.size(), format_.entry));
    }
    first_line_ = rows_ == 0 ? row.line_number() : first_line_;
    row.append_numbers(numbers_, size);
    if (++rows_ == format_.row_sizes.size()) {
      end_entry(row);
    }
  }

  void finish(const std::filesystem::path& path, PoseTable& table) {
    if (rows_ != 0) {
      throw file_error(path, "line {}: the last pose is cut short: {}", first_line_, format_.entry);
    }
    for (std::size_t i = 0; !numbered_ && i < poses_.size(); ++i) {
      poses_[i].timestamp = static_cast<double>(i);
    }
    table.by_position = !clock_.stamp(poses_, std::nullopt);
    table.poses = std::move(poses_);
  }

 private:
  /// A lost frame's matrix has no finite number at all.
  [[nodiscard]] bool is_last_row(const TextRow& row) const {
    if (!row.has_fields(4)) return false;
    const double size = std::hypot(row.number(0), row.number(1), row.number(2));
    return size < 0.5 || (!std::isfinite(size) && !is_finite(poses_[0].world_from_camera));
  }

  void end_entry(const TextRow& row) {
    if (numbers_.size() == format_.leading_numbers + 12) {
      numbers_.insert(numbers_.end(), {0, 0, 0, 1});
    }
    const std::optional<Pose> pose =
        to_rigid_pose(std::span(numbers_).subspan(format_.leading_numbers));
    if (!pose) {
      throw row.error(kNotRigid);
    }
    // Most writers of .log put anything in an entry's first line. Only Open3D's own "i i i+1" is
    // trusted to tell the frame, which lets a file start late or leave frames out.
    const double frame = numbers_[0];
    numbered_ = numbered_ && format_.leading_numbers == 3 && numbers_[1] == frame &&
                numbers_[2] == frame + 1 && std::isfinite(frame) &&
                frame > (poses_.empty() ? -1 : poses_.back().timestamp);
    poses_.push_back({frame, *pose});
    numbers_.clear();
    rows_ = 0;
  }

  MatrixFormat format_;
  Trajectory poses_;
  Clock clock_;
  bool numbered_ = true;
  std::vector<double> numbers_;  ///< Of the entry so far, as are the next two.
  std::size_t rows_ = 0;
  std::size_t first_line_ = 0;
};

std::optional<MatrixFormat> matrix_format(const TextRow& first_row, bool is_sim) {
  if (is_sim) {
    return MatrixFormat{{4, 4, 4}, 0, "a pose is three rows of four"};
  }
  if (first_row.size() < 8 && first_row.has_fields(3)) {
    return MatrixFormat{{3, 4, 4, 4, 4}, 3, "a .log has a line of three, then four rows of four"};
  }
  if (first_row.size() < 8 && first_row.has_fields(4)) {
    return MatrixFormat{{4, 4, 4}, 0, "a pose is three or four rows of four", true};
  }
  if (first_row.has_fields(16)) {
    return MatrixFormat{{16}, 0, "a row is a 4x4 matrix"};
  }
  // Rows of these lengths may also be TUM's, with more columns.
  for (const auto& [leading, count] :
       {std::pair<std::size_t, std::size_t>{0, 12}, {1, 12}, {1, 16}}) {
    if (!first_row.has_fields(leading + count)) continue;
    std::vector<double> numbers;
    for (std::size_t field = leading; field < leading + 12; ++field)
      numbers.push_back(parse_number(first_row.text(field)).value_or(0));
    numbers.insert(numbers.end(), {0, 0, 0, 1});
    if (to_rigid_pose(numbers))
      return MatrixFormat{{leading + count}, leading, "each row is a matrix, as the first is"};
  }
  return std::nullopt;
}

}  // namespace

PoseTable read_pose_table(const std::filesystem::path& path) {
  const bool is_sim = ends_with_in_any_case(path.string(), ".gt.sim");
  PoseTable table{.y_up = is_sim || ends_with_in_any_case(path.string(), ".gt.freiburg")};
  std::optional<MatrixEntries> matrices;
  std::optional<QuaternionRows> rows;
  std::optional<PoseColumns> heading;
  const auto read_row = [&](const TextRow& row) {
    if (!matrices && !rows) {
      const bool is_headed = heading && !is_sim && row.size() > 4;
      if (auto format = is_headed ? std::nullopt : matrix_format(row, is_sim)) {
        matrices.emplace(*std::move(format));
      } else {
        rows.emplace(heading, row);
      }
    }
    if (matrices) {
      matrices->add(row);
    } else {
      rows->add(row, table);
    }
  };
  for_each_row(path, read_row, [&](std::string_view line) {
    if (const std::optional<PoseColumns> columns = read_pose_heading(path, line)) heading = columns;
  });
  if (matrices) matrices->finish(path, table);
  if (rows) rows->finish(table);
  if (table.poses.empty()) {
    throw file_error(path, "no poses: expected rows of {}, or 4x4 matrices", kColumns);
  }
  return table;
}

std::string trajectory_row(const StampedPose& pose, std::string_view timestamp_text) {
  return fmt::format(
      "{} {} {}\n",
      timestamp_text.empty() ? format_timestamp(pose.timestamp) : std::string(timestamp_text),
      fmt::join(pose.world_from_camera.translation, " "),
      fmt::join(to_quaternion(pose.world_from_camera.rotation), " "));
}

}  // namespace detail

Trajectory read_trajectory(const std::filesystem::path& path) {
  return detail::read_pose_table(path).poses;
}

void write_trajectory(const std::filesystem::path& path, const Trajectory& trajectory) {
  detail::OutputFile file(path);
  for (const StampedPose& pose : trajectory) {
    file.write(detail::trajectory_row(pose));
  }
  file.commit();
}

void write_trajectory_log(const std::filesystem::path& path, const Trajectory& trajectory) {
  constexpr double kMostFrames = 1e9;
  detail::OutputFile file(path);
  for (const auto& [frame, pose] : trajectory) {
    if (frame < 0 || frame > kMostFrames || frame != std::floor(frame)) {
      throw detail::file_error<InvalidArgument>(
          path, "a timestamp is {}, but a .log has no clock; give the frames' numbers", frame);
    }
    file.write(fmt::format("{0:.0f} {0:.0f} {1:.0f}\n", frame, frame + 1));
    for (std::size_t row = 0; row < 3; ++row) {
      file.write(fmt::format("{} {}\n",
                             fmt::join(std::span(pose.rotation).subspan(3 * row, 3), " "),
                             pose.translation[row]));
    }
    file.write("0 0 0 1\n");
  }
  file.commit();
}

}  // namespace saccade
