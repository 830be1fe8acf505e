// Turns the public options into what the back ends read.
#pragma once

#include "robust/kernels/model.h"
#include "saccade/homography.hpp"

namespace saccade::detail {

/// Throws InvalidArgument or LimitExceeded.
void check_homography_options(const HomographyOptions& options);
void check_max_iterations(int max_iterations);

/// The least and the greatest range of the matches' four coordinates, roughly. For keypoints they
/// are the images' shortest and longest sides. Samples are solved in float, so the matches should
/// also lie within some tens of extents of the origin.
struct Extents {
  float least = 0;
  float most = 0;
};

/// Returns the parameters of a single problem whose matches start at index 0.
FitParams make_fit_params(const HomographyOptions& options, Extents extents, bool has_distances);

}  // namespace saccade::detail
