// The pose graph: keyframes are its nodes, and measured relative poses its edges.
#pragma once

#include <limits>
#include <vector>

#include "slam/map/keyframe.hpp"

namespace saccade::detail {

/// In view_distance()'s radians: a frame this far from every keyframe becomes one.
inline constexpr double kKeyframeSpacing = 0.2;
/// Keyframes within this many edges of each other are taken not to have drifted apart.
inline constexpr int kLocalHops = 4;

/// A measured relative pose between two keyframes, the older first.
struct PoseEdge {
  int first = 0;
  int second = 0;
  Pose first_from_second;
  double weight = 1;  ///< The inverse of its variance, on any scale that the edges share.
};

struct KeyframeGraph {
  static constexpr int kUnreached = std::numeric_limits<int>::max();

  /// For each keyframe, the fewest edges between it and `from`, or kUnreached.
  [[nodiscard]] std::vector<int> hops_from(int from, bool through_loops) const;

  [[nodiscard]] int size() const { return static_cast<int>(keyframes.size()); }
  [[nodiscard]] const Pose& pose_of(int keyframe) const {
    return keyframes[keyframe].world_from_camera;
  }

  /// Adds a keyframe, with an odometry edge from `parent` unless that is -1. Returns its index.
  int add(Keyframe keyframe, int parent);

  std::vector<Keyframe> keyframes;
  /// A spanning tree: one edge to each keyframe but the first, from the one it was tracked against.
  std::vector<PoseEdge> odometry_edges;
  /// Each is to a keyframe, from an older one that place recognition matched with it.
  std::vector<PoseEdge> loop_edges;
};

/// The graph, and the camera's place in it. It has no keyframes until a frame has colour.
struct KeyframeMap {
  KeyframeGraph graph;
  int current = -1;  ///< The keyframe that the camera is at, or -1 if there are none.
  /// Whether the keyframes show all that has been fused, so that the volume can be rebuilt from
  /// them. Loops are closed only while they do.
  bool covers_volume = true;
};

}  // namespace saccade::detail
