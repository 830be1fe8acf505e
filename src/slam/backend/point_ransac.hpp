// The rigid motion that most pairs of 3D points agree on.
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

/// RANSAC, then least squares on the inliers. The same matches give the same bits.
Consensus find_consensus(std::span<const PointMatch> matches);

/// The matches that the motion brings together, as nearly as a depth camera can tell.
std::vector<PointMatch> agreeing(std::span<const PointMatch> matches,
                                 const Pose& first_from_second);

}  // namespace saccade::detail
