// Places all images together, so that the matches of every link agree (bundle adjustment).
#pragma once

#include <span>

#include "saccade/stitching.hpp"
#include "stitching/link.hpp"

namespace saccade::detail {

/// The world is a plane in homogeneous coordinates, or the directions from the camera.
struct ImagePlacement {
  Size size;
  Matrix3 image_from_world = kIdentityMap;
  double focal = 0;  ///< In pixels, where the world is directions.
};

struct Arrangement {
  bool is_spherical = false;
  std::vector<ImagePlacement> placements;
  double residual = 0;  ///< The median over all matches, in pixels.

  [[nodiscard]] Matrix3 second_from_first(int first, int second) const {
    return compose(placements[second].image_from_world, invert(placements[first].image_from_world));
  }
};

/// Fits the simplest model that serves: shifts, similarities, a camera that turns, or richer planar
/// maps. The links must join all images.
Arrangement arrange(std::span<const Size> sizes, std::span<const Link> links,
                    Projection projection);

}  // namespace saccade::detail
