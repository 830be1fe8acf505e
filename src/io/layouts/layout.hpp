// The ways in which recordings are laid out on disk. To add one, write its reader in a file of its
// own, declare it here and give it a row in the table in layout.cpp.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "saccade/geometry.hpp"
#include "saccade/trajectory.hpp"

namespace saccade::detail {

struct FrameFile {
  double timestamp = 0;
  std::filesystem::path path;
};

/// A camera that a layout implies.
struct ImpliedCamera {
  Camera camera;        ///< Its width and height are 0 if the layout does not tell them.
  std::string warning;  ///< Set if the camera is a guess.
};

/// What a folder holds. The camera and the truth are read on demand, so that a fault in a file
/// that the caller does not need stops nothing.
struct Recording {
  std::string_view layout;
  std::vector<FrameFile> frames;
  float depth_scale = 1000;
  std::function<std::optional<ImpliedCamera>()> read_camera;
  /// Takes the frames that the caller selected; it may give poses beyond them.
  std::function<Trajectory(const std::vector<FrameFile>&)> read_ground_truth;
};

/// Each gives nothing if the folder does not have its layout.
std::optional<Recording> read_tum(const std::filesystem::path& folder);
std::optional<Recording> read_seven_scenes(const std::filesystem::path& folder);
std::optional<Recording> read_depth_folder(const std::filesystem::path& folder);

/// Reads the folder by the first layout that fits, or throws BadFile.
Recording read_recording(const std::filesystem::path& folder);

/// The files that may lie beside the frames in more than one layout.
std::optional<ImpliedCamera> read_camera_intrinsics_txt(const std::filesystem::path& folder);
Trajectory read_groundtruth_txt(const std::filesystem::path& folder);

}  // namespace saccade::detail
