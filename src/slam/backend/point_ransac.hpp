// RANSAC for the rigid motion between two sets of matched 3D points.
#pragma once

#include <span>
#include <vector>

#include "saccade/geometry.hpp"

namespace saccade::detail {

/// One point as two cameras measured it, each in its own frame.
struct PointMatch {
  Vec3 in_first;
  Vec3 in_second;
};

struct Consensus {
  Pose first_from_second;
  std::vector<PointMatch> inliers;  ///< Empty if no three matches agree.
};

/// LO-RANSAC: each best model is refitted to its inliers by least squares. The same matches give
/// the same bits.
Consensus ransac_rigid(std::span<const PointMatch> matches);

/// The matches that the motion brings within the depth camera's noise of each other.
std::vector<PointMatch> inliers_of(std::span<const PointMatch> matches,
                                   const Pose& first_from_second);

}  // namespace saccade::detail
