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
  /// Each pose's frame, if the file has a column of them beside its times.
  std::vector<double> frame_numbers;
};

/// A table or matrices, by the heading and the first row; ICL-NUIM's files, by their names.
PoseTable read_pose_table(const std::filesystem::path& path);

/// A line of TUM's format. Unless `timestamp_text` is empty, it stands for the pose's time.
std::string trajectory_row(const StampedPose& pose, std::string_view timestamp_text = {});

}  // namespace saccade::detail
