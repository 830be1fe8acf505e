// kernels/photometric.h, for a row of pixels.
#if defined(SACCADE_PHOTOMETRIC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_PHOTOMETRIC_INL
#undef SACCADE_PHOTOMETRIC_INL
#else
#define SACCADE_PHOTOMETRIC_INL
#endif

#include "runtime/cpu/runs-inl.hpp"
#include "tracking/cpu_local_contrast.hpp"
#include "tracking/kernels/photometric.h"
#include "tracking/sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

/// What stays the same along one row of the photometric term.
struct PhotometricRow {
  Pinhole camera;
  RowMap live, in_reference;
  Twist reference_readout;
  float weight;
  const short* contrasts;           ///< The live frame's row.
  const ContrastColumn* reference;  ///< The reference's whole level.
};

HWY_INLINE Floats load_contrasts(const short* contrasts) {
  const hn::Rebind<std::int16_t, hn::ScalableTag<float>> shorts;
  return to_floats(hn::PromoteTo(kInts, hn::LoadU(shorts, contrasts))) * all(1 / kContrastUnits);
}

HWY_INLINE Mask have_contrasts(const Pinhole& camera, Floats u, Floats v) {
  return all_of(
      u >= all(kContrastMargin), u < all(static_cast<float>(camera.width - 1 - kContrastMargin)),
      v >= all(kContrastMargin), v < all(static_cast<float>(camera.height - 1 - kContrastMargin)));
}

HWY_INLINE Floats bilinear_contrasts(const Runs& columns, Floats u, Floats v) {
  const auto down = [&](Floats column) HWY_ATTR {
    const Ints both = hn::BitCast(kInts, column);
    const Floats upper = to_floats(hn::ShiftRight<16>(hn::ShiftLeft<16>(both)));
    return hn::MulAdd(v - hn::Floor(v), to_floats(hn::ShiftRight<16>(both)) - upper, upper);
  };
  const Floats left = down(columns.first);
  return hn::MulAdd(u - hn::Floor(u), down(columns.second) - left, left) * all(1 / kContrastUnits);
}

/// The reference's local contrast where a stretch of a row projects, for those vectors that have
/// readings.
struct ReferenceSamples {
  int columns[kStretch / kLanes];
  int count = 0;
  float u[kStretch], v[kStretch];  ///< u is 0 for a pixel that is left out.
  float contrasts[kStretch];
};

HWY_INLINE void sample_reference(const PhotometricRow& row, const float* depths, int left,
                                 int right, int y, ReferenceSamples& found) {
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
    const Points unskewed = points_of(row.in_reference, rays_along(camera, x, y), depth);
    const Floats time = unskewed.y / unskewed.z * all(row_time(camera, 1));
    const Points at = unskewed - displacement(row.reference_readout, unskewed) * time;
    const Floats inverse_z = all(1.0F) / at.z;
    const Floats u = hn::MulAdd(all(camera.fx) * at.x, inverse_z, all(camera.cx));
    const Floats v = hn::MulAdd(all(camera.fy) * at.y, inverse_z, all(camera.cy));
    const Mask kept =
        all_of(hn::Min(depth, at.z) > all(0.0F), have_contrasts(camera, u, v),
               have_contrasts(camera, to_floats(counting_from(x)), all(static_cast<float>(y))));
    store(where(kept, u), found.u + index * kLanes);
    store(where(kept, v), found.v + index * kLanes);
    store(truncated(where(kept, v)) * all_ints(camera.width) + truncated(where(kept, u)),
          pixels + index * kLanes);
  }
  for (int first = 0; first < count * kLanes; first += kLanes) {
    const Runs columns = runs_at(reinterpret_cast<const float*>(row.reference), pixels + first);
    store(bilinear_contrasts(columns, load(found.u + first), load(found.v + first)),
          found.contrasts + first);
  }
}

template <Pass kPass>
HWY_INLINE void add_photometric_terms(const PhotometricRow& row, const float* depths, int y,
                                      const ReferenceSamples& found, Sums& HWY_RESTRICT sums) {
  const Pinhole& camera = row.camera;
  for (int index = 0; index < found.count; ++index) {
    const int x = found.columns[index];
    const Floats depth = load(depths + x);
    if constexpr (kPass == Pass::color_check) {
      sums.lanes[kSumReadings] += where(depth > all(0.0F), all(1.0F));
    }
    const Mask kept = load(found.u + index * kLanes) > all(0.0F);
    // Also keeps the first and last rows from reading beyond the level.
    if (none(kept)) continue;
    const short* contrasts = row.contrasts + x;
    const Floats live_contrast = load_contrasts(contrasts);
    const Floats reference_contrast = load(found.contrasts + index * kLanes);
    if constexpr (kPass == Pass::color_check) {
      const Floats energy = squared(live_contrast) + squared(reference_contrast);
      sums.lanes[kSumSimilarity] += where(kept, (all(2.0F) * live_contrast * reference_contrast -
                                                 all(kNeutralCorrelation) * energy) /
                                                    (energy + all(square(kHalfVoteContrast))));
      continue;
    }
    const Floats along_u =
        (load_contrasts(contrasts + 1) - load_contrasts(contrasts - 1)) * all(0.5F);
    const Floats along_v =
        (load_contrasts(contrasts + camera.width) - load_contrasts(contrasts - camera.width)) *
        all(0.5F);
    const Floats gradient_squared = squared(along_u) + squared(along_v);
    const Points rays = rays_along(camera, x, y);
    const Points live = points_of(row.live, rays, hn::IfThenElse(kept, depth, all(1.0F)));
    const Floats inverse_z = all(1.0F) / live.z;
    const Floats across = all(camera.fx) * along_u * inverse_z;
    const Floats down = all(camera.fy) * along_v * inverse_z;
    const Points gradient{across, down, hn::Neg(across * rays.x + down * rays.y)};
    const Floats residual = reference_contrast - live_contrast;
    const Jacobians jacobians = plane_jacobians(live, gradient);
    if constexpr (kPass == Pass::degeneracy_check) {
      const Mask constrains = all_of(kept, gradient_squared > all(square(kMinConstrainingGradient)),
                                     squared(residual) < gradient_squared);
      add_outer_products(jacobians, where(constrains, all(1.0F) / dot(gradient, gradient)),
                         sums.lanes + kSumHessian);
      continue;
    }
    const Floats weight = where(
        kept, all(row.weight) * hn::Min(squared(all(kTrustedDepth) * inverse_z), all(1.0F)) /
                  (all(square(kContrastNoise)) +
                   all(square(kMisregistrationPixels)) * gradient_squared + squared(residual)));
    add_multiples(jacobians, 6, weight * residual, sums.lanes + kSumGradient);
    add_outer_products(jacobians, weight, sums.lanes + kSumHessian);
  }
}

template <Pass kPass>
void sum_photometric_row(const PhotometricRow row, const float* depths, int y,
                         Sums& HWY_RESTRICT sums) {
  ReferenceSamples found;
  for (int left = 0; left < row.camera.width; left += kStretch) {
    sample_reference(row, depths, left, std::min(left + kStretch, row.camera.width), y, found);
    add_photometric_terms<kPass>(row, depths, y, found, sums);
  }
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
