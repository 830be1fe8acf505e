// The state of a Slam that a map file holds, as plain data.
#pragma once

#include <optional>

#include "saccade/slam.hpp"
#include "slam/map/keyframe_graph.hpp"
#include "volume/volume.hpp"

namespace saccade::detail {

struct SavedMap {
  /// First finishes any loop correction that is under way.
  static SavedMap of(Slam& slam);
  /// The map's voxel size and truncation replace the options'.
  Slam resume(const Device& device, const Camera& camera, SlamOptions options) &&;
  /// Throws if no Slam can have given this. Call it before resume() for a map from a file.
  void check() const;

  float voxel_size = 0;
  float truncation = 0;
  VolumeContents volume;
  KeyframeMap keyframe_map;
  std::optional<Pose> last_pose;  ///< Empty if no frame has been placed.
  FreeSpaceContents free_space{};
};

}  // namespace saccade::detail
