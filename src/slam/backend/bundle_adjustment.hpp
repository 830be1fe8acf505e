// Bundle adjustment of the keyframes' poses, their landmarks and the sensor's calibration, by
// reprojection and by the distances between surfaces together.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "slam/backend/calibration.hpp"
#include "slam/backend/landmark_tracks.hpp"
#include "slam/map/keyframe_graph.hpp"

namespace saccade::detail {

struct AdjustedKeyframes {
  std::vector<Pose> poses;  ///< It is empty if the keyframes stay where they are.
  Calibration calibration;  ///< It has only what the data supports, and the poses suit it.
};

/// Starts from `poses`. `links` are the pairs of keyframes that overlap; their measurements are not
/// used. There is no result once `should_stop` is true, or if the adjustment diverges.
std::optional<AdjustedKeyframes> adjust_bundle(const KeyframeGraph& graph, std::vector<Pose> poses,
                                               std::span<const PoseEdge> links,
                                               std::vector<Track> tracks, bool may_refocus,
                                               ThreadPool& threads,
                                               const std::function<bool()>& should_stop);

}  // namespace saccade::detail
