// A camera in a file: a matrix as text, or JSON as Open3D, OpenCV, RealSense and Replica write it.
#pragma once

#include <filesystem>
#include <optional>

#include "saccade/geometry.hpp"

namespace saccade::detail {

struct CameraFile {
  Camera camera;  ///< Its width and height are 0 if the file does not tell them.
  std::optional<float> depth_scale;
};

/// Reads JSON if the name ends in .json, and otherwise as read_camera_matrix() does.
CameraFile read_camera_file(const std::filesystem::path& path);

}  // namespace saccade::detail
