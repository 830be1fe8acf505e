#include "io/recordings/stereo/kitti_raw.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>

#include "core/checks.hpp"
#include "core/rigid.hpp"
#include "io/text/folder_listing.hpp"
#include "io/text/rig_file.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

Pose read_mounting(const std::filesystem::path& path, const char* rotation, bool has_translation) {
  NamedRows rows = read_named_rows(path);
  if (rows[rotation].size() != 9 || (has_translation && rows["t"].size() != 3))
    throw file_error(path, "expected a rotation of 9 numbers, and a translation of 3");
  Pose pose;
  std::ranges::copy(rows[rotation], pose.rotation.begin());
  if (has_translation) std::ranges::copy(rows["t"], pose.translation.begin());
  return orthonormalized(pose);
}

Pose turn_about(int axis, double radians) {
  Quaternion turn{0, 0, 0, std::cos(radians / 2)};
  turn[axis] = std::sin(radians / 2);
  return {to_rotation(turn)};
}

}  // namespace

std::vector<double> read_kitti_times(const std::filesystem::path& path) {
  std::string whole = read_text(path);
  std::ranges::replace_if(
      whole, [](char c) { return c == '-' || c == ':'; }, ' ');
  std::vector<double> times;
  for (std::string_view text = whole; !text.empty();) {
    std::vector<double> parts;
    for (const std::string_view field : split_fields(take_line(text)))
      parts.push_back(parse_number(field).value_or(NAN));
    if (parts.empty()) continue;
    if (parts.size() != 6 || !std::ranges::all_of(parts, [](double each) { return each < 1e4; }))
      throw file_error(path, "row {} is not a time such as 2011-09-26 13:04:32.35",
                       times.size() + 1);
    const std::chrono::sys_days day = std::chrono::year(static_cast<int>(parts[0])) /
                                      static_cast<int>(parts[1]) / static_cast<int>(parts[2]);
    const auto hours = 24 * static_cast<double>(day.time_since_epoch().count()) + parts[3];
    times.push_back(60 * (60 * hours + parts[4]) + parts[5]);
  }
  return times;
}

// The positions are Mercator's projection, as in KITTI's own tools.
PoseTable read_kitti_gps(const std::filesystem::path& drive,
                         const std::filesystem::path& calibration) {
  constexpr double kEarthRadius = 6'378'137;
  constexpr double kRadiansInDegree = std::numbers::pi / 180;
  if (!is_folder(drive / "oxts/data") || !is_file(calibration / "calib_imu_to_velo.txt")) return {};
  const Pose imu_from_camera =
      inverse(read_mounting(calibration / "calib_cam_to_cam.txt", "rrect00", false) *
              read_mounting(calibration / "calib_velo_to_cam.txt", "r", true) *
              read_mounting(calibration / "calib_imu_to_velo.txt", "r", true));
  PoseTable table{.by_position = true};
  double scale = 0;
  Pose world_from_map;
  for (const std::filesystem::path& path : list_folder(drive / "oxts/data", ".txt")) {
    for_each_row(path, [&](const TextRow& row) {
      if (row.size() < 6)
        throw row.error("expected latitude, longitude, altitude and three angles");
      const double latitude = kRadiansInDegree * row.number(0);
      if (table.poses.empty()) scale = kEarthRadius * std::cos(latitude);
      Pose map_from_imu = turn_about(2, row.number(5)) * turn_about(1, row.number(4)) *
                          turn_about(0, row.number(3));
      map_from_imu.translation = {scale * kRadiansInDegree * row.number(1),
                                  scale * std::asinh(std::tan(latitude)), row.number(2)};
      if (table.poses.empty()) world_from_map = inverse(map_from_imu * imu_from_camera);
      table.poses.push_back({static_cast<double>(table.poses.size()),
                             world_from_map * map_from_imu * imu_from_camera});
    });
  }
  return table;
}

}  // namespace saccade::detail
