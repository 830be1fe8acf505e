// Folders of 16-bit depth images: Redwood's and Open3D's (Choi et al. 2015, Zhou et al. 2018), with
// a camera in JSON and poses in a .log, and any other.
#include "io/recordings/layouts/layout.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {
namespace {

/// What Open3D assumes.
constexpr Camera kPrimeSense{525, 525, 319.5F, 239.5F, 640, 480};

/// Other programs' logs have the same suffix, so the name has to tell.
std::filesystem::path find_log(const std::filesystem::path& folder) {
  return first_ending_in(folder, {"trajectory.log", "odometry.log", "traj.txt", "traj.log"});
}

std::optional<Recording> read_frames(const std::filesystem::path& folder, const Paths& files) {
  if (files.empty()) {
    return std::nullopt;
  }
  const auto read_truth = [folder](const auto&) {
    const std::filesystem::path log = find_log(folder);
    return log.empty() || is_file(folder / "groundtruth.txt") ? read_groundtruth_txt(folder)
                                                              : read_pose_table(log);
  };
  Recording recording{.frames = number_frames(files),
                      .read_camera = [folder](FrameSize) { return read_camera_in(folder); },
                      .read_ground_truth = read_truth,
                      .find_color =
                          [folder](const auto& frames) {
                            return pair_in_order(frames, list_color_folder(folder));
                          }};
  // Open3D's RealSense recorder puts the scale in the camera's file.
  if (const Paths cameras = find_camera_json(folder); !cameras.empty()) {
    try {
      recording.depth_scale =
          read_camera(cameras.front()).depth_scale.value_or(recording.depth_scale);
    } catch (const BadFile& error) {
      recording.warnings.push_back(fmt::format("no depth scale is taken from {}", error.what()));
    }
  }
  return recording;
}

}  // namespace

std::optional<Recording> read_open3d(const std::filesystem::path& folder) {
  const std::filesystem::path depth = first_folder(folder, {"depth", "depth_noisy"});
  const bool has_its_files = !find_log(folder).empty() || !find_camera_json(folder).empty();
  const bool has_its_folders =
      !color_folder(folder).empty() && !is_file(folder / "camera-intrinsics.txt");
  if (depth.empty() || !(has_its_files || has_its_folders)) {
    return std::nullopt;
  }
  std::optional<Recording> recording = read_frames(folder, list_folder(depth, ".png"));
  if (recording) {
    recording->read_camera = [folder](FrameSize) {
      return read_camera_in(folder).value_or(
          ImpliedCamera{kPrimeSense,
                        "no JSON here holds a camera, so it is taken to be a PrimeSense, as in "
                        "Open3D; give --camera if it is another"});
    };
  }
  return recording;
}

std::optional<Recording> read_depth_folder(const std::filesystem::path& folder) {
  // Beside a depth/ folder, images are something else.
  Paths files = list_folder(is_folder(folder / "depth") ? folder / "depth" : folder, ".png");
  // An earlier scan may have written its results here.
  std::erase(files, folder / "preview.png");
  return read_frames(folder, files);
}

}  // namespace saccade::detail
