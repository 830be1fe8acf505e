// The order and the cap of SURF's and SIFT's keypoints, on the host.
#pragma once

#include <bit>
#include <vector>

#include "features/common/kernels/keypoint.h"
#include "saccade/features.hpp"

namespace saccade::detail {

inline bool precedes(const Keypoint& a, const Keypoint& b) {
  return keypoint_precedes(std::bit_cast<KernelKeypoint>(a), std::bit_cast<KernelKeypoint>(b));
}

/// Throws unless the cap is 0, which keeps all, or one that the detectors allow.
void check_feature_cap(int max_features);

/// How many of an image's keypoints are kept. Throws if that is more than a set may hold.
int kept_count(std::size_t found, int max_features);

/// Leaves the keypoints that are kept, strongest first.
void keep_strongest(std::vector<Keypoint>& keypoints, int max_features);

}  // namespace saccade::detail
