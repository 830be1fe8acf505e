// ScanNet (Dai et al. 2017), as its SensReader exports it: depth/, color/, pose/ and intrinsic/.
#include <algorithm>
#include <array>
#include <cmath>

#include "io/recordings/layouts/camera_search.hpp"
#include "io/recordings/layouts/layout.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "io/text/matrix_files.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

/// NICE-SLAM's default; each scene's own is within a few pixels of it.
constexpr Camera kTypicalCamera{577.59F, 578.73F, 318.91F, 242.68F, 640, 480};

/// The exporter can resize images, and leaves the intrinsics as they were. So they are for
/// whichever size has its centre nearest to the principal point: the images' own, or a sensor's.
Camera with_calibrated_size(Camera camera, FrameSize images) {
  const std::array sizes{images, FrameSize{640, 480}, FrameSize{1296, 968}};
  const FrameSize size = *std::ranges::min_element(sizes, {}, [&](FrameSize candidate) {
    return std::hypot(2 * camera.cx - candidate.width, 2 * camera.cy - candidate.height);
  });
  camera.width = size.width;
  camera.height = size.height;
  return camera;
}

ImpliedCamera read_depth_camera(const std::filesystem::path& calibration, FrameSize size) {
  const std::filesystem::path path = calibration / "intrinsic_depth.txt";
  if (!is_file(path)) {
    return {resized(kTypicalCamera, size),
            {fmt::format("there is no {}, so the camera is taken to be a typical one of ScanNet's",
                         path.string())}};
  }
  const Camera camera = with_calibrated_size(read_camera_matrix(path), size);
  if (size_of(camera) == size) {
    return {camera};
  }
  return {resized(camera, size),
          {fmt::format("{}: the camera is for {}x{}, so it is scaled to the frames' {}x{}",
                       path.string(), camera.width, camera.height, size.width, size.height)}};
}

std::optional<SequenceColor> read_color_camera(const std::filesystem::path& calibration,
                                               FrameSize size) {
  const std::filesystem::path path = calibration / "intrinsic_color.txt";
  if (!is_file(path)) {
    return std::nullopt;
  }
  const auto extrinsic = [&](const char* name) {
    return is_file(calibration / name) ? read_pose_matrix(calibration / name) : Pose{};
  };
  const Pose rig_from_color = extrinsic("extrinsic_color.txt");
  const Pose rig_from_depth = extrinsic("extrinsic_depth.txt");
  return SequenceColor{
      .camera = resized(with_calibrated_size(read_camera_matrix(path), size), size),
      .color_from_depth = inverse(rig_from_color) * rig_from_depth,
      .registered = rig_from_color == rig_from_depth};
}

}  // namespace

std::optional<Recording> read_scannet(const std::filesystem::path& folder) {
  // NICE-SLAM keeps the export under frames/.
  const std::filesystem::path root =
      is_folder(folder / "frames/depth") ? folder / "frames" : folder;
  const std::filesystem::path calibration =
      (is_folder(root / "intrinsic") ? root : folder) / "intrinsic";
  if (!is_folder(root / "depth") || !(is_folder(root / "pose") || is_folder(calibration))) {
    return std::nullopt;
  }
  const Paths files = list_depth(root / "depth");
  if (files.empty()) {
    return std::nullopt;
  }
  const auto read_camera = [folder, calibration](FrameSize size) {
    const std::optional<ImpliedCamera> own = read_camera_in(folder, size);
    return own ? *own : read_depth_camera(calibration, size);
  };
  const auto read_poses = [folder, root](const Recording::Frames& frames) {
    PoseTable table;
    for (const FrameFile& frame : frames) {
      const std::filesystem::path path = root / "pose" / (frame.path.stem() += ".txt");
      if (is_file(path)) {
        table.poses.push_back({frame.timestamp, read_pose_matrix(path)});
      }
    }
    return table.poses.empty() ? read_groundtruth_txt(folder) : table;
  };
  return Recording{
      .frames = number_frames(files),
      .read_camera = read_camera,
      .read_ground_truth = read_poses,
      .find_color =
          [root](const auto& frames) {
            return pair_by_time(frames, number_frames(list_color_folder(root)));
          },
      .read_color_camera =
          [calibration](FrameSize size) { return read_color_camera(calibration, size); }};
}

}  // namespace saccade::detail
