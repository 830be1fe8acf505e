// 7-Scenes (Shotton et al. 2013): frame-N.depth.png in millimetres, beside frame-N.pose.txt.
#include <cmath>

#include "io/recordings/layouts/camera_search.hpp"
#include "io/recordings/layouts/layout.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "io/text/matrix_files.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

constexpr std::string_view kDepthSuffix = ".depth.png";
constexpr Camera kDepthCamera{585, 585, 320, 240, 640, 480};
/// Its colour was never calibrated. These are the values that ACE (Brachmann et al. 2023) assumes,
/// without a rotation of 0.7 degrees that was measured on another Kinect.
constexpr Camera kColorCamera{525, 525, 320, 240, 640, 480};
constexpr Pose kColorFromDepth{.translation = {-0.02556, 0.00010, 0.00203}};

bool is_seven_scenes_camera(const Camera& camera) {
  // A copy at another size has the same field of view.
  constexpr float kTolerance = 0.01F;
  return std::abs(camera.fx / camera.cx * kDepthCamera.cx / kDepthCamera.fx - 1) < kTolerance;
}

Paths find_color(const std::filesystem::path& folder, const std::vector<FrameFile>& frames) {
  Paths files = list_images(folder, "frame-");
  std::erase_if(files, [](const auto& file) { return file.stem().extension() != ".color"; });
  return pair_by_time(frames, number_frames(files));
}

PoseTable read_poses(const std::vector<FrameFile>& frames) {
  Trajectory truth;
  for (const FrameFile& frame : frames) {
    std::string path = frame.path.string();
    path.replace(path.size() - kDepthSuffix.size(), kDepthSuffix.size(), ".pose.txt");
    if (is_file(path)) {
      truth.push_back({frame.timestamp, read_pose_matrix(path)});
    }
  }
  return {truth};
}

/// A scene's recordings do not join up, so the user has to choose one.
void refuse_whole_scene(const std::filesystem::path& folder) {
  for (const std::filesystem::path& entry : list_folder(folder, "", "seq-")) {
    if (is_folder(entry)) {
      throw file_error(folder, "this is a scene of separate recordings; give one, such as {}",
                       entry.string());
    }
  }
}

}  // namespace

std::optional<Recording> read_seven_scenes(const std::filesystem::path& folder) {
  const Paths files = list_folder(folder, kDepthSuffix, "frame-");
  if (files.empty()) {
    refuse_whole_scene(folder);
    return std::nullopt;
  }
  const auto read_camera = [folder](FrameSize size) {
    if (std::optional<ImpliedCamera> camera = read_camera_in(folder, size)) {
      return *camera;
    }
    // Copies made for 3DMatch keep the camera in the scene's folder, above seq-NN.
    const std::filesystem::path above = folder / "../camera-intrinsics.txt";
    return ImpliedCamera{is_file(above) ? read_camera_matrix(above) : kDepthCamera};
  };
  return Recording{
      .frames = number_frames(files),
      .read_camera = read_camera,
      .read_ground_truth = read_poses,
      .find_color = [folder](const auto& frames) { return find_color(folder, frames); },
      .read_color_camera = [read_camera](FrameSize size) -> std::optional<SequenceColor> {
        // 3DMatch gave other data sets these names, and each one matrix for both images.
        if (!is_seven_scenes_camera(read_camera(size_of(kDepthCamera)).camera)) return std::nullopt;
        return SequenceColor{resized(kColorCamera, size), kColorFromDepth};
      }};
}

}  // namespace saccade::detail
