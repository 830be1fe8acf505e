// Folders of depth images: Redwood's and Open3D's (Choi et al. 2015, Zhou et al. 2018), with
// a camera in JSON and poses in a .log, and any other.
#include <algorithm>

#include "io/recordings/layouts/camera_search.hpp"
#include "io/recordings/layouts/layout.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "io/text/text_table.hpp"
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
  Recording recording{
      .frames = number_frames(files),
      .read_camera = [folder](FrameSize size) { return read_camera_in(folder, size); },
      .read_ground_truth = read_truth,
      .find_color =
          [folder](const auto& frames) { return pair_in_order(frames, list_color_folder(folder)); },
      .time_color = [folder] { return timed_frames(list_color_folder(folder)); }};
  if (is_folder(folder / "confidence")) recording.confidence = folder / "confidence";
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
  const bool has_its_folders = !first_folder(folder, {"image", "rgb", "color", "colors"}).empty() &&
                               !is_file(folder / "camera-intrinsics.txt");
  if (depth.empty() || !(has_its_files || has_its_folders)) {
    return std::nullopt;
  }
  std::optional<Recording> recording = read_frames(folder, list_depth(depth));
  if (recording) {
    recording->read_camera = [folder](FrameSize size) {
      return read_camera_in(folder, size)
          .value_or(ImpliedCamera{
              kPrimeSense,
              {"no JSON here holds a camera, so it is taken to be a PrimeSense, as in "
               "Open3D; give --camera if it is another"}});
    };
  }
  return recording;
}

std::optional<Recording> read_depth_folder(const std::filesystem::path& folder) {
  // Beside a depth/ folder, images are something else.
  if (is_folder(folder / "depth")) return read_frames(folder, list_depth(folder / "depth"));
  Paths files = list_depth(folder);
  if (files.empty()) {
    const std::filesystem::path depth = other_depth_folder(folder);
    return depth.empty() ? std::nullopt : read_frames(folder, list_depth(depth));
  }

  std::optional<Recording> recording = read_frames(folder, files);
  if (recording && color_folder(folder).empty()) {
    const auto list_beside = [folder, depth = files.front(), count = files.size()] {
      Paths beside = list_images(folder);
      std::erase_if(beside, [&](const std::filesystem::path& file) {
        return !mentions(file.extension().string(), {"jp"}) &&
               (!is_named_as_color(file) || is_named_as_color(depth));
      });
      // A stray photograph or two is no stream of colour.
      return 2 * beside.size() < count ? Paths{} : beside;
    };
    recording->find_color = [=](const auto& frames) {
      return pair_in_order(frames, list_beside());
    };
    recording->time_color = [=] { return timed_frames(list_beside()); };
  }
  return recording;
}

}  // namespace saccade::detail
