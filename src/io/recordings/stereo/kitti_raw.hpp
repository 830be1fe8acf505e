// The clock and the GPS of KITTI's raw recordings.
#pragma once

#include <filesystem>
#include <vector>

#include "io/text/trajectory_file.hpp"

namespace saccade::detail {

/// A timestamps.txt, whose rows are dates and times, as seconds since 1970.
std::vector<double> read_kitti_times(const std::filesystem::path& path);

/// The rectified first camera's pose at each frame, from the drive's oxts/ and the day's
/// calibration. It is empty if either is missing.
PoseTable read_kitti_gps(const std::filesystem::path& drive,
                         const std::filesystem::path& calibration);

}  // namespace saccade::detail
