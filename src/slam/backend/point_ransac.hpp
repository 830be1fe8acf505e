// RANSAC for the rigid motion between two sets of matched 3D points.
#pragma once

#include <span>
#include <vector>

#include "saccade/geometry.hpp"
#include "tracking/coarse_alignment.hpp"

namespace saccade::detail {

struct Consensus {
  Pose first_from_second;
  std::vector<PointMatch> inliers;  ///< Empty if no three matches agree.
};

/// LO-RANSAC: each round's best model is refitted to its inliers by least squares. The same matches
/// give the same bits.
Consensus ransac_rigid(std::span<const PointMatch> matches);

/// The matches that the motion brings within the depth camera's noise of each other.
std::vector<PointMatch> inliers_of(std::span<const PointMatch> matches,
                                   const Pose& first_from_second);

}  // namespace saccade::detail
