#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

#include "io/file.hpp"
#include "io/rigid.hpp"
#include "io/text_table.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace {

constexpr std::string_view kColumns = "timestamp tx ty tz qx qy qz qw";

/// Six decimals, as TUM's own files have, unless that would change the value.
std::string format_timestamp(double timestamp) {
  const std::string text = fmt::format("{:.6f}", timestamp);
  return detail::parse_number(text) == timestamp ? text : fmt::format("{}", timestamp);
}

}  // namespace

Trajectory read_trajectory(const std::filesystem::path& path) {
  Trajectory trajectory;
  const auto read_row = [&](const detail::TextRow& row) {
    // A remark may follow, but more numbers mean another format, such as KITTI's or EuRoC's.
    if (row.size() < 8 || (row.size() > 8 && detail::parse_number(row.text(8)))) {
      throw row.error(fmt::format("a pose needs 8 numbers ({}), not {}", kColumns, row.size()));
    }
    StampedPose pose{row.timestamp()};
    pose.world_from_camera = {.rotation = detail::to_rotation(
                                  {row.number(4), row.number(5), row.number(6), row.number(7)}),
                              .translation = {row.number(1), row.number(2), row.number(3)}};
    trajectory.push_back(pose);
  };
  const auto check_heading = [&](std::string_view heading) {
    const std::size_t x = heading.find("qx");
    if (x != std::string_view::npos && heading.find("qw") < x) {
      throw detail::file_error(path, "the heading has qw before qx; the columns must be {}",
                               kColumns);
    }
  };
  detail::for_each_row(path, read_row, check_heading);
  if (trajectory.empty()) {
    throw detail::file_error(path, "no poses: expected rows of {}", kColumns);
  }
  return trajectory;
}

void write_trajectory(const std::filesystem::path& path, const Trajectory& trajectory) {
  detail::OutputFile file(path);
  for (const auto& [timestamp, pose] : trajectory) {
    file.write(fmt::format("{} {} {}\n", format_timestamp(timestamp),
                           fmt::join(pose.translation, " "),
                           fmt::join(detail::to_quaternion(pose.rotation), " ")));
  }
  file.commit();
}

}  // namespace saccade
