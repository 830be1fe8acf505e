// A pass's sums, with a pixel in each lane.
#if defined(SACCADE_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_SUMS_INL
#undef SACCADE_SUMS_INL
#else
#define SACCADE_SUMS_INL
#endif

#include "imgproc/geometry-inl.hpp"
#include "tracking/kernels/search.h"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

enum class Pass { step, review, compare, audit };

// Plain arrays: std::array would drop the vector types' alignment attributes.
struct Sums {
  Floats lanes[kSumCount];
};

struct Jacobians {
  Floats row[6];
};

HWY_INLINE Jacobians plane_jacobians(const Points& live, const Points& normal) {
  const Points lever = cross(live, normal);
  return {{normal.x, normal.y, normal.z, lever.x, lever.y, lever.z}};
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
