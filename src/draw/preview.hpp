// A picture of what a scan gave.
#pragma once

#include <vector>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// The mesh, shaded and upright, from above and behind the cameras, with their path drawn over it.
/// Surfaces that face away are left out, so a room's near walls do not hide it. Either may be
/// empty. Give the `scanner` that made the mesh if a focal length of its may be negative.
/// 0 threads means one for each core.
Image<Rgb> draw_preview(const Mesh& mesh, const std::vector<Pose>& trajectory,
                        const Camera& scanner = {}, int threads = 0);

}  // namespace saccade::detail
