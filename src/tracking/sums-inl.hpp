// A pass's sums, with a pixel in each lane.
#if defined(SACCADE_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_SUMS_INL
#undef SACCADE_SUMS_INL
#else
#define SACCADE_SUMS_INL
#endif

#include "rgbd/geometry-inl.hpp"
#include "tracking/kernels/search.h"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

enum class Pass { iteration, fit_check, color_check, degeneracy_check };

// Plain arrays: std::array would drop the vector types' alignment attributes.
struct Sums {
  // GCC gives an implicit constructor no target attributes, and on Arm it then has no vectors.
  HWY_INLINE Sums() {}  // NOLINT(modernize-use-equals-default)
  Floats lanes[kSumCount];
};

/// An affine map of the points of one row, as depth * (along * ray.x + start) + shift.
struct RowMap {
  Point along, start, shift;
};

/// The row's points as they were when the camera had moved by `skew`.
HWY_INLINE RowMap skewed_row(const Pinhole& camera, int y, const Twist& skew) {
  const auto turned = [&](Point at) HWY_ATTR { return plus(at, cross_product(skew.turn, at)); };
  const float slope = ray_through(camera, 0, static_cast<float>(y)).y;
  return {turned({1, 0, 0}), turned({0, slope, 1}), skew.shift};
}

HWY_INLINE RowMap moved_row(const Rigid& b_from_a, const RowMap& in_a) {
  return {detail::rotated(b_from_a, in_a.along), detail::rotated(b_from_a, in_a.start),
          moved(b_from_a, in_a.shift)};
}

HWY_INLINE Points points_of(const RowMap& row, const Points& rays, Floats depth) {
  return (all(row.along) * rays.x + all(row.start)) * depth + all(row.shift);
}

struct Jacobians {
  Floats row[6];
};

HWY_INLINE Jacobians plane_jacobians(const Points& live, const Points& normal) {
  const Points angular = cross(live, normal);
  return {{normal.x, normal.y, normal.z, angular.x, angular.y, angular.z}};
}

HWY_INLINE void add_multiples(const Jacobians& jacobians, int count, Floats factor, Floats* sums) {
  HWY_UNROLL(6)
  for (int index = 0; index < count; ++index) {
    sums[index] = hn::MulAdd(factor, jacobians.row[index], sums[index]);
  }
}

HWY_INLINE void add_outer_products(const Jacobians& jacobians, Floats weight, Floats* triangle) {
  HWY_UNROLL(6)
  for (int i = 0; i < 6; ++i) {
    add_multiples(jacobians, i + 1, weight * jacobians.row[i], triangle + triangle_index(i, 0));
  }
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
