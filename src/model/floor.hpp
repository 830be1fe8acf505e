// Finds which way is up in a scan, and where its floor is.
#pragma once

#include <optional>
#include <span>

#include "saccade/geometry.hpp"

namespace saccade::detail {

struct Floor {
  /// Its z is the height above the floor. Its origin is under the mesh's, and its x is as near to
  /// the mesh's as is level.
  Pose floor_from_mesh;
  /// Whether gravity or a level surface gave the direction. If not, it is the top of the pictures.
  bool is_level = false;
  /// Whether a level surface has next to nothing under it. If not, the lowest surface is at 0.
  bool was_seen = false;
};

/// Without gravity's `up`, the camera is taken to have been held roughly upright. Only the poses'
/// rotations count. `mesh` and `poses` must not be empty.
Floor find_floor(const Mesh& mesh, const Camera& camera, std::span<const Pose> poses,
                 const std::optional<Vec3>& up);

}  // namespace saccade::detail
