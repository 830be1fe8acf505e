// The fallback: affine view simulation, as in ASIFT (Morel and Yu 2009). ORB tolerates rotation and
// some zoom, but little foreshortening. So each image is rendered as a tilted or distant camera
// would see it, and matched with the other.
#pragma once

#include <vector>

#include "registration/stages.hpp"

namespace saccade::detail {

ViewMatchParams make_view_params(const PairParams& pair);

/// Returns coarse maps between the images that `stages` holds, those with the most inliers first.
std::vector<PlanarTransform> search_tilted_views(Stages& stages, const PairParams& pair,
                                                 const FitParams& fit);

}  // namespace saccade::detail
