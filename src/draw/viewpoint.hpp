// Chooses where to look at a scanned mesh from.
#pragma once

#include <vector>

#include "saccade/geometry.hpp"

namespace saccade::detail {

struct Viewpoint {
  Camera camera;
  Pose camera_from_world;
  Vec3 up;           ///< The world's vertical, as far as the mesh and the poses tell.
  float radius = 1;  ///< Of the bulk of the mesh and the path, in metres.
};

/// An upright view from above and behind the path, which fills an image of the given size with
/// the path and all of the mesh but its outliers. `scanner` is the camera that made the mesh: only
/// the signs of its focal lengths matter, because they tell which way its images were up.
Viewpoint choose_viewpoint(const Mesh& mesh, const std::vector<Pose>& trajectory,
                           const Camera& scanner, int width, int height);

}  // namespace saccade::detail
