// All of a Slam that outlasts it, as plain data for a file.
#pragma once

#include <optional>

#include "saccade/slam.hpp"
#include "slam/map/keyframe_graph.hpp"
#include "volume/volume.hpp"

namespace saccade::detail {

struct SavedMap {
  /// Finishes a correction that is under way.
  static SavedMap of(Slam& slam);
  /// The options' voxel size and truncation give way to the map's.
  Slam resume(const Device& device, const Camera& camera, SlamOptions options) &&;
  /// Throws if no Slam can have given this.
  void check() const;

  float voxel_size = 0;
  float truncation = 0;
  VolumeContents volume;
  KeyframeMap keyframe_map;
  std::optional<Pose> last_pose;  ///< Empty if no frame has been placed.
};

}  // namespace saccade::detail
