// Decides which keyframe a tracked frame belongs to, and when it becomes a new one.
#pragma once

#include <optional>
#include <vector>

#include "slam/map/keyframe_graph.hpp"

namespace saccade::detail {

struct KeyframeDecision {
  int keyframe = -1;    ///< The one that the camera is at, unless one is inserted; -1 for none.
  bool insert = false;  ///< Whether the frame becomes a keyframe.
  /// Whether the volume now holds surface that no keyframe will show.
  bool breaks_coverage = false;
};

/// It changes no map. Call decide() for each frame whose pose is trusted, and act on the answer.
/// Call update_hops() whenever the current keyframe or the graph's edges have changed.
class KeyframePolicy {
 public:
  /// The keyframes' images may take up to `memory_budget` bytes.
  KeyframePolicy(const Camera& tracking_camera, std::size_t memory_budget)
      : camera_(tracking_camera), memory_budget_(memory_budget) {}

  KeyframeDecision decide(const KeyframeMap& map, const Pose& world_from_camera, bool has_color);

  /// The map must have a current keyframe.
  void update_hops(const KeyframeMap& map, bool through_loops) {
    hops_ = map.graph.hops_from(map.current, through_loops);
  }

  /// Makes the next frame a first frame.
  void reset() { first_pose_.reset(); }

 private:
  /// The existing keyframe that serves a camera at this pose, if one does.
  [[nodiscard]] std::optional<int> select(const KeyframeMap& map, const Pose& world_from_camera,
                                          bool has_color) const;

  Camera camera_;
  std::size_t memory_budget_;
  std::vector<int> hops_;  // From the current keyframe to each.
  std::optional<Pose> first_pose_;
};

}  // namespace saccade::detail
