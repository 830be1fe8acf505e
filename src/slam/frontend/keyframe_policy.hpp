// Decides which keyframe a tracked frame belongs to, and when it becomes a new one.
#pragma once

#include <cstdint>
#include <functional>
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

  /// Tells whether the frame agrees with a keyframe, at the poses that they have.
  using Agrees = std::function<bool(const Keyframe&)>;

  [[nodiscard]] KeyframeDecision decide(const KeyframeMap& map, const Pose& world_from_camera,
                                        bool has_color, const Agrees& agrees) const;

  /// Lets a new keyframe take at most this much, until the next call. The budget holds too.
  void limit_growth(std::size_t bytes) { room_ = bytes; }

  /// The map must have a current keyframe.
  void update_hops(const KeyframeMap& map, bool through_loops) {
    hops_ = map.graph.hops_from(map.current, through_loops);
  }

  /// The keyframe to be at, in a map that may not grow.
  static int nearest(const KeyframeMap& map, const Pose& world_from_camera);

 private:
  /// The existing keyframe that serves a camera at this pose, if one does.
  [[nodiscard]] std::optional<int> select(const KeyframeMap& map, const Pose& world_from_camera,
                                          bool has_color) const;

  Camera camera_;
  std::size_t memory_budget_;
  std::size_t room_ = SIZE_MAX;
  std::vector<int> hops_;  // From the current keyframe to each.
};

}  // namespace saccade::detail
