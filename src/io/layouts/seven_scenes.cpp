// 7-Scenes (Shotton et al. 2013): frame-N.depth.png in millimetres, beside frame-N.pose.txt.
#include "io/file.hpp"
#include "io/layouts/layout.hpp"
#include "io/layouts/listing.hpp"
#include "io/matrix_files.hpp"

namespace saccade::detail {
namespace {

constexpr std::string_view kDepthSuffix = ".depth.png";
constexpr Camera kDepthCamera{585, 585, 320, 240, 640, 480};

Trajectory read_poses(const std::vector<FrameFile>& frames) {
  Trajectory truth;
  for (const FrameFile& frame : frames) {
    std::string path = frame.path.string();
    path.replace(path.size() - kDepthSuffix.size(), kDepthSuffix.size(), ".pose.txt");
    if (is_file(path)) {
      truth.push_back({frame.timestamp, read_pose_matrix(path)});
    }
  }
  return truth;
}

/// A scene's recordings do not join up, so the user has to choose one.
void refuse_whole_scene(const std::filesystem::path& folder) {
  for (const std::filesystem::path& entry : list_folder(folder, "")) {
    if (entry.filename().string().starts_with("seq-") && is_folder(entry)) {
      throw file_error(folder, "this is a scene of separate recordings; give one, such as {}",
                       entry.string());
    }
  }
}

}  // namespace

std::optional<Recording> read_seven_scenes(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files = list_folder(folder, kDepthSuffix);
  std::erase_if(files,
                [](const auto& file) { return !file.filename().string().starts_with("frame-"); });
  if (files.empty()) {
    refuse_whole_scene(folder);
    return std::nullopt;
  }
  const auto read_camera = [folder] {
    // Copies made for 3DMatch keep the camera in the scene's folder, above seq-NN.
    if (std::optional<ImpliedCamera> camera = read_camera_intrinsics_txt(folder)) {
      return *camera;
    }
    return read_camera_intrinsics_txt(folder / "..").value_or(ImpliedCamera{kDepthCamera});
  };
  return Recording{
      .frames = number_frames(files), .read_camera = read_camera, .read_ground_truth = read_poses};
}

}  // namespace saccade::detail
