#include <fmt/format.h>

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
  detail::for_each_row(path, [&](const detail::TextRow& row) {
    if (row.size() != 8) {
      throw row.error(fmt::format("a pose needs 8 numbers ({}), but there are {} fields", kColumns,
                                  row.size()));
    }
    const detail::Quaternion quaternion{row.number(4), row.number(5), row.number(6), row.number(7)};
    trajectory.push_back({row.timestamp(),
                          {.rotation = detail::to_rotation(quaternion),
                           .translation = {row.number(1), row.number(2), row.number(3)}}});
  });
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
