// kernels/photometric.h, for a row of pixels.
#if defined(SACCADE_PHOTOMETRIC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_PHOTOMETRIC_INL
#undef SACCADE_PHOTOMETRIC_INL
#else
#define SACCADE_PHOTOMETRIC_INL
#endif

#include "tracking/kernels/photometric.h"
#include "tracking/sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

/// What stays the same along one row of the photometric term.
struct ShadeSetting {
  Pinhole camera;
  Twist skew;
  Rigid reference_from_camera;
  Twist reference_readout;
  float weight;
  const short* shades;     ///< The row.
  const short* reference;  ///< The level.
};

HWY_INLINE Floats load_shades(const short* shades) {
  const hn::Rebind<std::int16_t, hn::ScalableTag<float>> shorts;
  return to_floats(hn::PromoteTo(kInts, hn::LoadU(shorts, shades))) * all(1 / kShadeUnits);
}

HWY_INLINE Mask have_shades(const Pinhole& camera, Floats u, Floats v) {
  return all_of(
      u >= all(kShadeMargin), u < all(static_cast<float>(camera.width - 1 - kShadeMargin)),
      v >= all(kShadeMargin), v < all(static_cast<float>(camera.height - 1 - kShadeMargin)));
}

// One gather fetches two neighbours.
HWY_INLINE Floats shades_between(const short* shades, int width, Floats u, Floats v) {
  const Ints left = truncated(u);
  const Ints top = truncated(v);
  const Ints offsets = hn::ShiftLeft<1>(top * all_ints(width) + left);
  const auto along = [&](const short* row) HWY_ATTR {
    const Ints both = hn::GatherOffset(kInts, reinterpret_cast<const int*>(row), offsets);
    const Floats first = to_floats(hn::ShiftRight<16>(hn::ShiftLeft<16>(both)));
    return hn::MulAdd(u - to_floats(left), to_floats(hn::ShiftRight<16>(both)) - first, first);
  };
  const Floats upper = along(shades);
  return hn::MulAdd(v - to_floats(top), along(shades + width) - upper, upper) *
         all(1 / kShadeUnits);
}

template <Pass kPass>
void sum_shades(const ShadeSetting row, const float* depths, int y, Sums& HWY_RESTRICT sums) {
  const Pinhole& camera = row.camera;
  const Floats v = all(static_cast<float>(y));
  for (int x = 0; x < camera.width; x += kLanes) {
    const Floats u = to_floats(counting_from(x));
    const Mask usable = all_of(load(depths + x) > all(0.0F), have_shades(camera, u, v));
    if constexpr (kPass == Pass::compare)
      sums.lanes[kSumReadings] += where(load(depths + x) > all(0.0F), all(1.0F));
    if (none(usable)) continue;
    const Points rays = rays_through(camera, u, v);
    const Points measured = rays * hn::IfThenElse(usable, load(depths + x), all(1.0F));
    const Points live = measured + displacement(row.skew, measured);
    const Points still =
        rotated(row.reference_from_camera, live) + all(row.reference_from_camera.shift);
    const Floats time = still.y / still.z * all(row_time(camera, 1));
    const Points at = still - displacement(row.reference_readout, still) * time;
    const Floats inverse_z = all(1.0F) / at.z;
    const Floats landed_u = hn::MulAdd(all(camera.fx) * at.x, inverse_z, all(camera.cx));
    const Floats landed_v = hn::MulAdd(all(camera.fy) * at.y, inverse_z, all(camera.cy));
    const Mask kept = all_of(usable, at.z > all(0.0F), have_shades(camera, landed_u, landed_v));

    const short* shades = row.shades + x;
    const Floats own = load_shades(shades);
    const Floats other =
        shades_between(row.reference, camera.width, where(kept, landed_u), where(kept, landed_v));
    if constexpr (kPass == Pass::compare) {
      const Floats strength = squared(own) + squared(other);
      sums.lanes[kSumLikeness] +=
          where(kept, (all(2.0F) * own * other - all(kLeastLikeness) * strength) /
                          (strength + all(square(kClearShade))));
      continue;
    }
    const Floats along_u = (load_shades(shades + 1) - load_shades(shades - 1)) * all(0.5F);
    const Floats along_v =
        (load_shades(shades + camera.width) - load_shades(shades - camera.width)) * all(0.5F);
    const Floats slope = squared(along_u) + squared(along_v);
    const Floats nearness = all(1.0F) / live.z;
    const Floats across = all(camera.fx) * along_u * nearness;
    const Floats down = all(camera.fy) * along_v * nearness;
    const Points gradient{across, down, hn::Neg(across * rays.x + down * rays.y)};
    const Floats residual = other - own;
    const Jacobians jacobians = plane_jacobians(live, gradient);
    if constexpr (kPass == Pass::audit) {
      const Mask grips =
          all_of(kept, slope > all(square(kLeastGrippingSlope)), squared(residual) < slope);
      add_outer_products(jacobians, where(grips, all(1.0F) / dot(gradient, gradient)),
                         sums.lanes + kSumHessian);
      continue;
    }
    const Floats weight = where(
        kept, all(row.weight) * hn::Min(squared(all(kTrustedDepth) * nearness), all(1.0F)) /
                  (all(square(kShadeNoise)) + all(square(kShadeSlip)) * slope + squared(residual)));
    add_multiples(jacobians, 6, weight * residual, sums.lanes + kSumGradient);
    add_outer_products(jacobians, weight, sums.lanes + kSumHessian);
  }
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
