// Poses tied to each other by measured motions.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "slam/map/keyframe_graph.hpp"

namespace saccade::detail {

/// How far a link is from holding, and the derivatives of that by each pose's own small motion.
/// All are in the order (tx, ty, tz, rx, ry, rz), and the matrices are row by row.
struct LinkError {
  std::array<double, 6> error{};
  std::array<double, 36> d_error_d_first{};
  std::array<double, 36> d_error_d_second{};
};

LinkError link_error(const PoseEdge& link, const Pose& world_from_first,
                     const Pose& world_from_second);

/// The pose after a motion in its own frame: a shift, and a turn as an axis times an angle.
Pose stepped(const Pose& pose, const std::array<double, 6>& motion);

/// The poses that fit the links best, by Gauss-Newton from the given ones. The first stays, and the
/// links must connect the rest to it. A radian of error counts as much as `lever` metres.
std::vector<Pose> relax(std::vector<Pose> poses, std::span<const PoseEdge> links, double lever);

}  // namespace saccade::detail
