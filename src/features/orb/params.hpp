// The parameters and the sampling pattern that follow from ORB's options alone.
#pragma once

#include "features/orb/kernels/layout.h"
#include "saccade/features.hpp"

namespace saccade::detail {

/// Throws InvalidArgument or LimitExceeded.
void check_orb_options(const OrbOptions& options);

OrbParams make_orb_params(const OrbOptions& options);
OrbPattern make_orb_pattern(const OrbOptions& options);

inline Metric orb_metric(const OrbOptions& options) {
  return options.wta_k == 2 ? Metric::hamming : Metric::hamming2;
}

}  // namespace saccade::detail
