// Adjusts all keyframes together: links every pair that overlaps, optimises the pose graph
// with a robust loss, and polishes that by bundle adjustment. The tracker absorbs a small drift
// where it meets old surface, so only this spreads it along the path.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "slam/backend/bundle_adjustment.hpp"
#include "slam/backend/place_recognition.hpp"

namespace saccade::detail {

/// About how many bytes adjust_keyframes() holds while it runs.
std::size_t adjustment_memory(const KeyframeGraph& graph);

/// The keyframes' adjusted poses, with the first where it is. `device_steps` are a robot's or a
/// phone's odometry between keyframes. `places` may be null if no keyframe has colour. There is no
/// result once `should_stop` has returned true.
std::optional<AdjustedKeyframes> adjust_keyframes(const KeyframeGraph& graph,
                                                  std::span<const PoseEdge> device_steps,
                                                  PlaceRecognizer* places, bool may_refocus,
                                                  ThreadPool& threads,
                                                  const std::function<bool()>& should_stop);

}  // namespace saccade::detail
