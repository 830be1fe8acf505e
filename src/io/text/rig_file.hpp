// A stereo rig's calibration, in the forms that only a recording's reader needs.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "saccade/stereo.hpp"

namespace saccade::detail {

/// KITTI's and Middlebury's files: each line's name, as plain() leaves it, and its numbers. Lines
/// with no name are called p0, p1 and so on.
using NamedRows = std::map<std::string, std::vector<double>>;
NamedRows read_named_rows(const std::filesystem::path& path);

/// KITTI has two grey cameras, 0 and 1, and two colour ones, 2 and 3. `left` is 0 or 2.
StereoRig read_kitti_rig(const std::filesystem::path& path, int left);

/// How ROS and OpenCV describe one side of a rectified rig.
struct RectifiedSide {
  std::span<const double> rotation;    ///< It is R, from the real camera to the rectified one.
  std::span<const double> projection;  ///< It is P, whose last column has the baseline.
};
Pose right_from_left_of(const RectifiedSide& left, const RectifiedSide& right);

/// The T_BS of one of EuRoC's sensor.yaml.
Pose read_body_from_sensor(const std::filesystem::path& path);

}  // namespace saccade::detail
