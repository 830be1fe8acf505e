// The keyframes, and the measured motions that tie them together.
#pragma once

#include <limits>
#include <vector>

#include "slam/backend/pose_graph.hpp"
#include "slam/map/keyframe.hpp"

namespace saccade::detail {

/// In view_distance(): a frame this far from every keyframe becomes one.
inline constexpr double kKeyframeSpacing = 0.2;
/// Keyframes within this many links of each other have not drifted apart.
inline constexpr int kNearbyLinks = 4;

struct KeyframeGraph {
  static constexpr int kUnreached = std::numeric_limits<int>::max();

  /// For each keyframe, the fewest links between it and `from`.
  [[nodiscard]] std::vector<int> links_from(int from, bool through_loops) const;

  [[nodiscard]] int size() const { return static_cast<int>(keyframes.size()); }

  std::vector<Keyframe> keyframes;
  std::vector<Link> steps;  ///< To each keyframe but the first, from the one tracked against.
  std::vector<Link> loops;  ///< To a keyframe, from an older one that it recognised.
};

}  // namespace saccade::detail
