// Replica (Straub et al. 2019), as rendered for iMAP and NICE-SLAM: results/ beside traj.txt.
#include "io/recordings/layouts/camera_search.hpp"
#include "io/recordings/layouts/layout.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {
namespace {

constexpr Camera kReplicaCamera{600, 600, 599.5F, 339.5F, 1200, 680};
constexpr float kReplicaDepthScale = 6553.5F;

}  // namespace

std::optional<Recording> read_replica(const std::filesystem::path& folder) {
  const bool is_results = !is_folder(folder / "results") && is_file(folder / "../traj.txt");
  const std::filesystem::path scene = is_results ? folder / ".." : folder;
  const std::filesystem::path results = is_results ? folder : folder / "results";
  const Paths files = is_folder(results) ? list_folder(results, ".png", "depth") : Paths{};
  if (files.empty()) {
    return std::nullopt;
  }
  const auto read_camera = [scene](FrameSize size) {
    if (std::optional<ImpliedCamera> own = read_camera_in(scene, size)) {
      return *own;
    }
    // The download has one for all its scenes.
    const std::filesystem::path json = first_file(scene, {"cam_params.json", "../cam_params.json"});
    return ImpliedCamera{json.empty() ? kReplicaCamera : saccade::read_camera(json).camera};
  };
  const auto read_poses = [path = scene / "traj.txt"](const auto&) {
    return is_file(path) ? read_pose_table(path) : PoseTable{};
  };
  return Recording{.frames = number_frames(files),
                   .depth_scale = kReplicaDepthScale,
                   .read_camera = read_camera,
                   .read_ground_truth = read_poses,
                   .find_color = [results](const auto& frames) {
                     return pair_in_order(frames, list_images(results, "frame"));
                   }};
}

}  // namespace saccade::detail
