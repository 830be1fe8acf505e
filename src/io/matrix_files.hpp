// Text files that hold one matrix, a row to a line.
#pragma once

#include <filesystem>

#include "saccade/geometry.hpp"

namespace saccade::detail {

/// A 4x4 rigid motion, with its rotation made exact. A lost frame's (inf or nan) stays not finite.
Pose read_pose_matrix(const std::filesystem::path& path);

/// A 3x3 camera matrix. The camera's width and height are left at 0.
Camera read_camera_matrix(const std::filesystem::path& path);

}  // namespace saccade::detail
