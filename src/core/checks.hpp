// Checks of what callers pass in. Each throws InvalidArgument or LimitExceeded.
#pragma once

#include <string_view>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

void check_camera(const Camera& camera);
void check_depth_range(float min_depth, float max_depth);
void check_depth(const DepthView& depth, const Camera& camera, Backend backend);

/// The pose with its rotation made exact. Rounding, as in a text file, is allowed; scale is not.
Pose checked_pose(const Pose& pose, std::string_view name);

/// Removes rounding errors from a rotation, which would otherwise grow from frame to frame.
Pose orthonormalized(Pose pose);

}  // namespace saccade::detail
