// The tracker's passes over pixels on the CPU, for rows `first` up to `end`.
#pragma once

#include <array>

#include "rgbd/cpu_depth.hpp"
#include "tracking/cpu_local_contrast.hpp"

namespace saccade::detail {

using PassSums = std::array<float, kSumCount>;

/// As build_depth_pyramid in kernels/pyramid.h, for one level.
void downsample_band(const Plane& finer, int ratio, float max_spread, int first, int end,
                     Plane& coarser);

/// As bilateral_filter_depth in kernels/pyramid.h.
void filter_band(const Plane& readings, int first, int end, Plane& filtered);

/// As classify_pixels in kernels/icp.h. `outcomes` is the whole image.
void classify_band(const TrackParams& params, const Search& search, const SurfelPlanes& live,
                   const Surfel* model, int first, int end, uchar* outcomes);

struct PassImages {
  const SurfelPlanes& live;
  const Surfel* model;
  // Whole pyramids, which are read only if there is a photometric reference.
  const short* contrasts;
  const ContrastColumn* reference;
};

/// As kernels/point_to_plane.h and kernels/photometric.h.
PassSums sum_band(const TrackParams& params, const Search& search, const PassImages& images,
                  int first, int end);

}  // namespace saccade::detail
