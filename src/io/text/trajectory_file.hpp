// Files of poses, with what a recording must know to pair them with its frames.
#pragma once

#include <filesystem>
#include <string>

#include "saccade/trajectory.hpp"

namespace saccade::detail {

struct PoseTable {
  Trajectory poses;
  /// The timestamps count the frames, from 0.
  bool by_position = false;
  /// The cameras' y axes point up the image, as ICL-NUIM's do, so the world is a mirror image.
  bool y_up = false;
};

/// TUM's rows, a .log or rows of 16 numbers, by the first row; ICL-NUIM's files, by their names.
PoseTable read_pose_table(const std::filesystem::path& path);

/// A line of TUM's format.
std::string trajectory_row(const StampedPose& pose);

}  // namespace saccade::detail
