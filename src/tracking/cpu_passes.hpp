// The tracker's passes over pixels on the CPU, for rows `first` up to `end`.
#pragma once

#include <array>

#include "rgbd/cpu_depth.hpp"
#include "tracking/cpu_shades.hpp"

namespace saccade::detail {

using PassSums = std::array<float, kSumCount>;

/// As shrink_frame in kernels/pyramid.h, for one level.
void shrink_band(const Plane& finer, int ratio, float max_spread, int first, int end,
                 Plane& coarser);

/// As filter_frame in kernels/pyramid.h.
void filter_band(const Plane& readings, int first, int end, Plane& filtered);

/// As judge_pixels in kernels/icp.h. `outcomes` is the whole image.
void judge_band(const TrackParams& request, const Search& search, const SurfelPlanes& live,
                const Surfel* model, int first, int end, uchar* outcomes);

struct PassImages {
  const SurfelPlanes& live;
  const Surfel* model;
  // Whole pyramids, which only a request with a reference reads.
  const short* shades;
  const ShadeColumn* reference;
};

/// As kernels/pairs.h and kernels/photometric.h.
PassSums sum_band(const TrackParams& request, const Search& search, const PassImages& images,
                  int first, int end);

}  // namespace saccade::detail
