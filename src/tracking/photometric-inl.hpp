// kernels/photometric.h, for a row of pixels.
#if defined(SACCADE_PHOTOMETRIC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_PHOTOMETRIC_INL
#undef SACCADE_PHOTOMETRIC_INL
#else
#define SACCADE_PHOTOMETRIC_INL
#endif

#include "runtime/cpu/runs-inl.hpp"
#include "tracking/cpu_shades.hpp"
#include "tracking/kernels/photometric.h"
#include "tracking/sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

/// What stays the same along one row of the photometric term.
struct ShadeSetting {
  Pinhole camera;
  RowMap live, in_reference;
  Twist reference_readout;
  float weight;
  const short* shades;           ///< The row.
  const ShadeColumn* reference;  ///< The level.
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

HWY_INLINE Floats shades_between(const Runs& columns, Floats u, Floats v) {
  const auto down = [&](Floats column) HWY_ATTR {
    const Ints both = hn::BitCast(kInts, column);
    const Floats upper = to_floats(hn::ShiftRight<16>(hn::ShiftLeft<16>(both)));
    return hn::MulAdd(v - hn::Floor(v), to_floats(hn::ShiftRight<16>(both)) - upper, upper);
  };
  const Floats left = down(columns.first);
  return hn::MulAdd(u - hn::Floor(u), down(columns.second) - left, left) * all(1 / kShadeUnits);
}

/// The reference's shades where a stretch of a row lands, for those vectors that have readings.
struct ReferenceShades {
  int columns[kStretch / kLanes];
  int count = 0;
  float u[kStretch], v[kStretch];  ///< u is 0 for a pixel that is left out.
  float shades[kStretch];
};

HWY_INLINE void look_up(const ShadeSetting& row, const float* depths, int left, int right, int y,
                        ReferenceShades& found) {
  const Pinhole& camera = row.camera;
  int count = 0;
  for (int x = left; x < right; x += kLanes) {
    found.columns[count] = x;
    count += none(load(depths + x) > all(0.0F)) ? 0 : 1;
  }
  found.count = count;
  int pixels[kStretch];
  for (int index = 0; index < count; ++index) {
    const int x = found.columns[index];
    const Floats depth = load(depths + x);
    const Points still = points_of(row.in_reference, rays_along(camera, x, y), depth);
    const Floats time = still.y / still.z * all(row_time(camera, 1));
    const Points at = still - displacement(row.reference_readout, still) * time;
    const Floats inverse_z = all(1.0F) / at.z;
    const Floats u = hn::MulAdd(all(camera.fx) * at.x, inverse_z, all(camera.cx));
    const Floats v = hn::MulAdd(all(camera.fy) * at.y, inverse_z, all(camera.cy));
    const Mask kept =
        all_of(hn::Min(depth, at.z) > all(0.0F), have_shades(camera, u, v),
               have_shades(camera, to_floats(counting_from(x)), all(static_cast<float>(y))));
    store(where(kept, u), found.u + index * kLanes);
    store(where(kept, v), found.v + index * kLanes);
    store(truncated(where(kept, v)) * all_ints(camera.width) + truncated(where(kept, u)),
          pixels + index * kLanes);
  }
  for (int first = 0; first < count * kLanes; first += kLanes) {
    const Runs columns = runs_at(reinterpret_cast<const float*>(row.reference), pixels + first);
    store(shades_between(columns, load(found.u + first), load(found.v + first)),
          found.shades + first);
  }
}

template <Pass kPass>
HWY_INLINE void add_shades(const ShadeSetting& row, const float* depths, int y,
                           const ReferenceShades& found, Sums& HWY_RESTRICT sums) {
  const Pinhole& camera = row.camera;
  for (int index = 0; index < found.count; ++index) {
    const int x = found.columns[index];
    const Floats depth = load(depths + x);
    if constexpr (kPass == Pass::compare) {
      sums.lanes[kSumReadings] += where(depth > all(0.0F), all(1.0F));
    }
    const Mask kept = load(found.u + index * kLanes) > all(0.0F);
    // Also keeps the first and last rows from reading beyond the level.
    if (none(kept)) continue;
    const short* shades = row.shades + x;
    const Floats own = load_shades(shades);
    const Floats other = load(found.shades + index * kLanes);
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
    const Points rays = rays_along(camera, x, y);
    const Points live = points_of(row.live, rays, hn::IfThenElse(kept, depth, all(1.0F)));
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

template <Pass kPass>
void sum_shades(const ShadeSetting row, const float* depths, int y, Sums& HWY_RESTRICT sums) {
  ReferenceShades found;
  for (int left = 0; left < row.camera.width; left += kStretch) {
    look_up(row, depths, left, std::min(left + kStretch, row.camera.width), y, found);
    add_shades<kPass>(row, depths, y, found, sums);
  }
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
