#include "saccade/geometry.hpp"

namespace saccade {

Pose operator*(const Pose& c_from_b, const Pose& b_from_a) {
  Pose c_from_a{.rotation = {}, .translation = c_from_b.translation};
  for (int row = 0; row < 3; ++row) {
    for (int inner = 0; inner < 3; ++inner) {
      const double factor = c_from_b.rotation[3 * row + inner];
      for (int column = 0; column < 3; ++column) {
        c_from_a.rotation[3 * row + column] += factor * b_from_a.rotation[3 * inner + column];
      }
      c_from_a.translation[row] += factor * b_from_a.translation[inner];
    }
  }
  return c_from_a;
}

Vec3 operator*(const Pose& b_from_a, const Vec3& point) {
  const auto coordinate = [&](int row) {
    return static_cast<float>(b_from_a.rotation[3 * row] * point.x +
                              b_from_a.rotation[3 * row + 1] * point.y +
                              b_from_a.rotation[3 * row + 2] * point.z + b_from_a.translation[row]);
  };
  return {coordinate(0), coordinate(1), coordinate(2)};
}

Pose inverse(const Pose& b_from_a) {
  Pose a_from_b;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      const double element = b_from_a.rotation[3 * column + row];
      a_from_b.rotation[3 * row + column] = element;
      a_from_b.translation[row] -= element * b_from_a.translation[column];
    }
  }
  return a_from_b;
}

}  // namespace saccade
