// Dense bundle adjustment of the keyframes' poses together with the sensor's depth bias.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "slam/backend/depth_bias.hpp"
#include "slam/map/keyframe_graph.hpp"

namespace saccade::detail {

struct AdjustedKeyframes {
  std::vector<Pose> poses;        ///< It is empty if the keyframes stay where they are.
  std::optional<DepthBias> bias;  ///< The poses are those of depth without it.
};

/// Starts from `poses`. `links` are the pairs of keyframes that overlap; their measurements are not
/// used. There is no result unless the data supports the bias, or once `should_stop` is true.
std::optional<AdjustedKeyframes> self_calibrate(const KeyframeGraph& graph, std::vector<Pose> poses,
                                                std::span<const PoseEdge> links,
                                                ThreadPool& threads,
                                                const std::function<bool()>& should_stop);

}  // namespace saccade::detail
