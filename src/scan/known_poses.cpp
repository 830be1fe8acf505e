#include "scan/known_poses.hpp"

#include <algorithm>
#include <cmath>

#include "platform/file.hpp"

namespace saccade::detail {

Trajectory read_known_poses(const std::filesystem::path& path, const Sequence& sequence) {
  // The other recording's frames are not read, so they may have any size.
  Camera any = sequence.camera();
  any.width = any.height = 0;
  Trajectory known = is_folder(path) ? open_sequence(path, {.camera = any}).ground_truth()
                                     : sequence.read_poses(path);
  if (known.empty()) {
    throw file_error(path, "there are no poses here for the frames");
  }
  return known;
}

KnownPoses::KnownPoses(const std::filesystem::path& path, const Sequence& sequence)
    : poses_(read_known_poses(path, sequence)) {
  const std::vector<double> times = sequence.timestamps();
  by_position_ = poses_at(poses_, times);
  if (!times.empty() && std::ranges::none_of(by_position_, &std::optional<Pose>::has_value)) {
    throw file_error(path,
                     "no finite pose is within 0.02 s of a frame: the poses' timestamps "
                     "run from {} to {}, and the frames' from {} to {}",
                     poses_.front().timestamp, poses_.back().timestamp, times.front(),
                     times.back());
  }
}

Position KnownPoses::far_origin() const {
  // In metres. Here a float's steps are a quarter of a millimetre.
  constexpr double kFar = 2048;
  const auto first = std::ranges::find_if(poses_, is_finite, &StampedPose::world_from_camera);
  if (first == poses_.end()) return {};
  Position origin = first->world_from_camera.translation;
  if (std::ranges::all_of(origin, [](double part) { return std::abs(part) < kFar; })) return {};
  for (double& part : origin) part = std::round(part) + 0.0;
  return origin;
}

std::optional<Pose> KnownPoses::pose_of(const SequenceFrame& frame, std::size_t position) const {
  return by_position_.empty() ? poses_at(poses_, {frame.timestamp}).front()
                              : by_position_[position];
}

}  // namespace saccade::detail
