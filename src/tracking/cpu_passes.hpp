// The tracker's passes over pixels on the CPU, for rows `first` up to `end`.
#pragma once

#include <array>

#include "imgproc/cpu_depth.hpp"
#include "tracking/kernels/search.h"

namespace saccade::detail {

using PassSums = std::array<float, kSumCount>;

/// As shrink_frame in kernels/pyramid.h, for one level.
void shrink_band(const Plane& finer, int ratio, float max_spread, int first, int end,
                 Plane& coarser);

/// As add_pixel in kernels/pairs.h.
PassSums sum_band(const TrackRequest& request, const Search& search, const SurfelPlanes& live,
                  const Surfel* model, int first, int end);

}  // namespace saccade::detail
