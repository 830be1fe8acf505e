#include "io/text/trajectory_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/rigid.hpp"
#include "io/text/matrix_files.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace detail {
namespace {

constexpr std::string_view kColumns = "timestamp tx ty tz qx qy qz qw";

/// Six decimals, as TUM's own files have, unless that would change the value.
std::string format_timestamp(double timestamp) {
  const std::string text = fmt::format("{:.6f}", timestamp);
  return parse_number(text) == timestamp ? text : fmt::format("{}", timestamp);
}

/// The field that holds each of kColumns.
using ColumnOrder = std::array<std::size_t, 8>;

/// The order in a heading that has TUM's eight names. Other headings are trusted to mean TUM's
/// order, unless they show that they do not.
std::optional<ColumnOrder> read_heading(const std::filesystem::path& path, std::string_view line) {
  std::string heading = lower_case(line);
  std::ranges::replace(heading, '#', ' ');
  const std::vector<std::string_view> fields = split_fields(heading);
  const auto place = [&](std::string_view name) -> std::size_t {
    return std::ranges::find(fields, name) - fields.begin();
  };
  ColumnOrder order{};
  std::ranges::transform(split_fields(kColumns), order.begin(), place);
  if (std::ranges::max(order) < std::min(order.size(), fields.size())) {
    return order;
  }
  const std::size_t qx = heading.find("qx");
  if (qx != std::string::npos && heading.find("qw") < qx) {
    throw file_error(path, "the heading has qw before qx; the columns must be {}", kColumns);
  }
  const std::size_t x = std::min(place("tx"), place("x"));
  if (x < fields.size() && place("qx") < x) {
    throw file_error(path, "the heading has qx before {}; the columns must be {}", fields[x],
                     kColumns);
  }
  return std::nullopt;
}

StampedPose read_tum_row(const TextRow& row, const ColumnOrder& order) {
  if (!row.has_fields(order.size())) {
    throw row.error(fmt::format("a pose needs 8 numbers ({}), not {}", kColumns, row.size()));
  }
  const auto number = [&](std::size_t column) { return row.number(order[column]); };
  return {row.timestamp(order[0]),
          {.rotation = to_rotation({number(4), number(5), number(6), number(7)}),
           .translation = {number(1), number(2), number(3)}}};
}

/// How a format lays a matrix out in rows.
struct MatrixFormat {
  std::vector<std::size_t> row_sizes;
  std::size_t leading_numbers = 0;  ///< Before the matrix.
  std::string_view entry;
};

/// Gathers rows into entries of one matrix each.
class MatrixEntries {
 public:
  explicit MatrixEntries(MatrixFormat format) : format_(std::move(format)) {}

  void add(const TextRow& row) {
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

  /// Stamped with their frames' places.
  Trajectory finish(const std::filesystem::path& path) {
    if (rows_ != 0) {
      throw file_error(path, "line {}: the last pose is cut short: {}", first_line_, format_.entry);
    }
    for (std::size_t i = 0; !numbered_ && i < poses_.size(); ++i) {
      poses_[i].timestamp = static_cast<double>(i);
    }
    return std::move(poses_);
  }

 private:
  void end_entry(const TextRow& row) {
    if (numbers_.size() == 12) {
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
    numbered_ = numbered_ && format_.leading_numbers != 0 && numbers_[1] == frame &&
                numbers_[2] == frame + 1 && std::isfinite(frame) &&
                frame > (poses_.empty() ? -1 : poses_.back().timestamp);
    poses_.push_back({frame, *pose});
    numbers_.clear();
    rows_ = 0;
  }

  MatrixFormat format_;
  Trajectory poses_;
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
  if (first_row.has_fields(16)) {
    return MatrixFormat{{16}, 0, "a row is a 4x4 matrix"};
  }
  return std::nullopt;
}

}  // namespace

PoseTable read_pose_table(const std::filesystem::path& path) {
  const bool is_sim = ends_with_in_any_case(path.string(), ".gt.sim");
  PoseTable table{.y_up = is_sim || ends_with_in_any_case(path.string(), ".gt.freiburg")};
  std::optional<MatrixEntries> matrices;
  ColumnOrder order{0, 1, 2, 3, 4, 5, 6, 7};
  const auto read_row = [&](const TextRow& row) {
    if (!matrices && table.poses.empty()) {
      if (std::optional<MatrixFormat> format = matrix_format(row, is_sim)) {
        matrices.emplace(*std::move(format));
      }
    }
    if (matrices) {
      matrices->add(row);
    } else {
      table.poses.push_back(read_tum_row(row, order));
    }
  };
  for_each_row(path, read_row,
               [&](std::string_view line) { order = read_heading(path, line).value_or(order); });
  if (matrices) {
    table.poses = matrices->finish(path);
    table.by_position = true;
  }
  if (table.poses.empty()) {
    throw file_error(path, "no poses: expected rows of {}, or 4x4 matrices", kColumns);
  }
  return table;
}

std::string trajectory_row(const StampedPose& pose) {
  return fmt::format("{} {} {}\n", format_timestamp(pose.timestamp),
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
