// Rotations and rigid fits. Only rigid.cpp pays for Eigen's headers.
#pragma once

#include <array>
#include <vector>

#include "saccade/geometry.hpp"

namespace saccade::detail {

using Position = std::array<double, 3>;
using Quaternion = std::array<double, 4>;  ///< x, y, z, w.
using Rotation = std::array<double, 9>;    ///< Row by row.

bool is_finite(const Pose& pose);

/// Normalises the quaternion. A zero one gives NaN.
Rotation to_rotation(const Quaternion& quaternion);

/// Of unit length, with w >= 0.
Quaternion to_quaternion(const Rotation& rotation);

/// Whether it is a rotation but for rounding and drift: no mirror, and within 1% of orthonormal.
bool is_nearly_rotation(const Rotation& matrix);

struct RigidFit {
  Pose motion;
  double rmse = 0;
};

/// The least-squares motion that takes `from` onto `to`, with no scale or mirror (Umeyama 1991).
RigidFit fit_rigid(const std::vector<Position>& from, const std::vector<Position>& to);

}  // namespace saccade::detail
