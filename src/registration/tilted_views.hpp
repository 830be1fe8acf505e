// The second try (Morel and Yu 2009). ORB survives turns and some zoom, but little foreshortening.
// So each image is drawn as a tilted or distant camera would see it, and matched with the other.
#pragma once

#include <vector>

#include "registration/stages.hpp"

namespace saccade::detail {

/// How much the pair is shrunk before it is tilted: 1 or more.
float view_downscale(const PairParams& pair);

ViewMatchParams make_view_params(const PairParams& pair);

/// Rough maps between the images that `stages` holds, the best supported first.
std::vector<PlaneMap> search_tilted_views(Stages& stages, const PairParams& pair,
                                          const FitParams& fit);

}  // namespace saccade::detail
