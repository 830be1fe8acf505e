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

/// In view_distance()'s radians: the most that tracking drifts over so many odometry edges. A loop
/// that implies more is taken for perceptual aliasing.
constexpr double max_drift(int hops) { return 0.03 * (1.0 + hops); }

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

  /// Adds all of `other`, moved so that it agrees with `edge`, which leads from one of this graph's
  /// keyframes to one of the other's.
  void append(KeyframeGraph other, PoseEdge edge);

  std::vector<Keyframe> keyframes;
  /// A spanning tree: an edge to each keyframe from the one it was tracked against, or one that
  /// joins two segments.
  std::vector<PoseEdge> odometry_edges;
  /// Each is to a keyframe, from an older one that place recognition matched with it.
  std::vector<PoseEdge> loop_edges;
};

/// The graph, and the camera's place in it.
struct KeyframeMap {
  KeyframeGraph graph;
  int current = -1;  ///< The keyframe that the camera is at, or -1 if there are none.
  /// Whether the keyframes show all that has been fused, so that the volume can be rebuilt from
  /// them. Loops are closed only while they do.
  bool covers_volume = true;
};

}  // namespace saccade::detail
