// Poses that the user gives a scan, to fuse with or to score against.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "core/rigid.hpp"
#include "saccade/sequence.hpp"

namespace saccade::detail {

/// Reads a file of poses, or the ground truth in a recording's folder, on the sequence's clock.
/// Throws BadFile if there are none.
Trajectory read_known_poses(const std::filesystem::path& path, const Sequence& sequence);

/// The poses to fuse a sequence's frames with.
class KnownPoses {
 public:
  /// Throws BadFile if no frame that the sequence lists has a pose.
  KnownPoses(const std::filesystem::path& path, const Sequence& sequence);

  /// A place near the first pose, in whole metres, if that is too far from the origin for a mesh of
  /// floats. Otherwise it is 0.
  [[nodiscard]] Position far_origin() const;

  /// The pose within 0.02 s of a frame, which is at `position` among the selected ones.
  [[nodiscard]] std::optional<Pose> pose_of(const SequenceFrame& frame, std::size_t position) const;

 private:
  Trajectory poses_;
  std::vector<std::optional<Pose>> by_position_;  // It is empty for a pipe, which lists no frames.
};

}  // namespace saccade::detail
