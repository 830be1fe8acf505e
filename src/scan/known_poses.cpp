#include "scan/known_poses.hpp"

#include <algorithm>

#include "platform/file.hpp"

namespace saccade::detail {

Trajectory read_known_poses(const std::filesystem::path& path, const Sequence& sequence) {
  Trajectory known = is_folder(path)
                         ? open_sequence(path, {.camera = sequence.camera()}).ground_truth()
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

std::optional<Pose> KnownPoses::pose_of(const SequenceFrame& frame, std::size_t position) const {
  return by_position_.empty() ? poses_at(poses_, {frame.timestamp}).front()
                              : by_position_[position];
}

}  // namespace saccade::detail
