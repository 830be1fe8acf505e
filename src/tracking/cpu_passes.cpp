#include "tracking/cpu_passes.hpp"

#include "tracking/kernels/photometric.h"
#include "tracking/kernels/pyramid.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tracking/cpu_passes.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/runs-inl.hpp"
#include "tracking/photometric-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

struct Cells {
  Floats least, most, sum, count;
};

HWY_INLINE Cells with_readings(const Cells& cells, Floats depth) {
  const Mask valid = depth > all(0.0F);
  return {hn::IfThenElse(valid, hn::Min(cells.least, depth), cells.least),
          hn::Max(cells.most, depth), cells.sum + depth, cells.count + where(valid, all(1.0F))};
}

void downsample_rows(const Plane& finer, int ratio, float max_spread, int first, int end,
                     Plane& coarser) {
  for (int y = first; y < end; ++y) {
    for (int x = 0; x < coarser.width(); x += kLanes) {
      const Ints columns =
          hn::Min(counting_from(x), all_ints(coarser.width() - 1)) * all_ints(ratio);
      Cells cells{all(1e30F), all(0.0F), all(0.0F), all(0.0F)};
      for (int dy = 0; dy < ratio; ++dy) {
        const float* row = finer.row(y * ratio + dy);
        if (ratio == 2) {
          Floats even;
          Floats odd;
          hn::LoadInterleaved2(kFloats, row + 2 * x, even, odd);
          cells = with_readings(with_readings(cells, even), odd);
          continue;
        }
        for (int dx = 0; dx < ratio; ++dx) {
          cells = with_readings(cells, hn::GatherIndex(kFloats, row + dx, columns));
        }
      }
      const Mask is_valid = all_of(hn::FirstN(kFloats, std::min(coarser.width() - x, kLanes)),
                                   cells.count >= all(static_cast<float>(ratio * ratio) / 2),
                                   cells.most - cells.least < all(max_spread) * cells.least);
      store(where(is_valid, cells.sum / cells.count), coarser.row(y) + x);
    }
  }
}

void filter_rows(const Plane& readings, int first, int end, Plane& filtered) {
  for (int y = first; y < end; ++y) {
    const int top = std::max(y - kFilterRadius, 0);
    const int bottom = std::min(y + kFilterRadius, readings.height() - 1);
    for (int x = 0; x < readings.width(); x += kLanes) {
      const Floats depth = load(readings.row(y) + x);
      Floats sum = all(0.0F);
      Floats weight_sum = all(0.0F);
      for (int row = top; row <= bottom; ++row) {
        HWY_UNROLL(5)
        for (int dx = -kFilterRadius; dx <= kFilterRadius; ++dx) {
          const Floats other = load(readings.row(row) + x + dx);
          const Floats base = hn::NegMulAdd(all(filter_range_falloff()), squared(other - depth),
                                            all(filter_weight_base(dx, row - y)));
          Floats weight = where(other > all(0.0F), hn::Max(base, all(kMinWeightBase)));
          HWY_UNROLL(6)
          for (int step = 0; step < kFilterSquarings; ++step) weight = squared(weight);
          sum = hn::MulAdd(weight, other, sum);
          weight_sum += weight;
        }
      }
      store(where(depth > all(0.0F), sum / weight_sum), filtered.row(y) + x);
    }
  }
}

/// Lanes with no pair hold finite numbers, and are left out by a weight of 0.
struct Pairs {
  Points live;
  Points normal;  ///< The model's, in the live camera's frame.
  Floats distance;
  Floats noise;
  Mask in_image;
  Mask overlaps;
  Mask near;
};

HWY_INLINE void count(Mask mask, Floats& sum) { sum += where(mask, all(1.0F)); }

HWY_INLINE void add_degeneracy_terms(const Points& paired, const Points& normal, Mask kept,
                                     Sums& sums) {
  const Floats one = where(kept, all(1.0F));
  const Points live = paired * one;
  add_outer_products(plane_jacobians(live, normal), one, sums.lanes + kSumHessian);
  const Floats moments[] = {
      live.x,          live.y,          live.z,          live.x * live.x, live.y * live.y,
      live.z * live.z, live.x * live.y, live.x * live.z, live.y * live.z, one};
  for (int index = 0; index < 10; ++index) sums.lanes[kSumPoints + index] += moments[index];
}

HWY_INLINE Floats pair_weights(const Pairs& pairs, const Points& rays, float huber_delta) {
  const Floats sigma = pairs.noise * hn::Sqrt(hn::MulAdd(all(1 - kVarianceAtAnySlant),
                                                         squared(dot(pairs.normal, rays)),
                                                         all(kVarianceAtAnySlant)));
  const Floats width = all(huber_delta) + sigma;
  return width / (hn::Max(hn::Abs(pairs.distance), width) * squared(sigma + all(kModelNoise)));
}

/// What stays the same along one row of a pass.
struct RowContext {
  Rigid model_from_camera;
  Pinhole model_camera;
  const float* model;
  IcpLevelParams level;
  Twist skew;  ///< Undoes the rolling shutter in this row.
  RowMap live, in_model;
  Twist d_skew_d_share;  ///< Its derivative by the readout share, less the model's own.
  float noise_scale, noise_margin;
};

RowContext row_context(const TrackParams& params, const Search& search, const IcpLevelParams& level,
                       const Surfel* model, int y) {
  const Twist motion = twist_of(search.model_from_camera);
  const float time = row_time(level.camera, ray_through(level.camera, 0, static_cast<float>(y)).y);
  const Twist skew = scaled_twist(motion, time * params.readout_share);
  const RowMap live = skewed_row(level.camera, y, skew);
  return {search.model_from_camera,
          params.model_camera,
          reinterpret_cast<const float*>(model + params.model_offset),
          level,
          skew,
          live,
          moved_row(search.model_from_camera, live),
          scaled_twist(twist_difference(motion, params.mean_motion), time),
          params.noise_scale,
          params.noise_margin};
}

HWY_INLINE Points normals_at(const SurfelPlanes& frame, int x, int y) {
  return {load(frame.normal[0].row(y) + x), load(frame.normal[1].row(y) + x),
          load(frame.normal[2].row(y) + x)};
}

HWY_INLINE Mask is_paired(const Pairs& pairs, const Points& live_normal,
                          const IcpLevelParams& level) {
  return all_of(pairs.near, dot(pairs.normal, live_normal) >= all(level.min_normal_cosine));
}

/// The model's pixels that a stretch of a row projects to, for those vectors that have readings.
struct ProjectedPixels {
  int columns[kStretch / kLanes];
  int count = 0;
  int surfels[kStretch];           ///< Offsets into the model, in floats.
  float x[kStretch], y[kStretch];  ///< x is negative outside the image.
};

HWY_INLINE void project_to_model(const RowContext& row, const float* depths, int left, int right,
                                 int y, ProjectedPixels& projected) {
  const Pinhole& model_camera = row.model_camera;
  int count = 0;
  for (int x = left; x < right; x += kLanes) {
    projected.columns[count] = x;
    count += none(load(depths + x) > all(0.0F)) ? 0 : 1;
  }
  projected.count = count;
  for (int index = 0; index < count; ++index) {
    const int x = projected.columns[index];
    const Points at = points_of(row.in_model, rays_along(row.level.camera, x, y), load(depths + x));
    const Pixels pixels = nearest_pixels(model_camera, homogeneous(model_camera, at));
    store(hn::ShiftLeft<2>(pixels.y * all_ints(model_camera.width) + pixels.x),
          projected.surfels + index * kLanes);
    store(hn::IfThenElse(pixels.seen, to_floats(pixels.x), all(-1.0F)),
          projected.x + index * kLanes);
    store(to_floats(pixels.y), projected.y + index * kLanes);
  }
}

/// Calls visit(x, rays, depth, pairs) for each vector of a row that has readings.
template <class Visit>
HWY_INLINE void for_each_pairing(const RowContext& row, const Plane& depths, int y,
                                 const Visit& visit) {
  ProjectedPixels projected;
  for (int left = 0; left < depths.width(); left += kStretch) {
    project_to_model(row, depths.row(y), left, std::min(left + kStretch, depths.width()), y,
                     projected);
    for (int index = 0; index < projected.count; ++index) {
      const int x = projected.columns[index];
      const Floats depth = load(depths.row(y) + x);
      const Points rays = rays_along(row.level.camera, x, y);
      const auto [normal_x, normal_y, normal_z, model_depth] =
          runs_at(row.model, projected.surfels + index * kLanes);
      const Points normal{normal_x, normal_y, normal_z};
      const Floats model_x = load(projected.x + index * kLanes);
      const Points gap =
          points_of(row.in_model, rays, depth) -
          rays_through(row.model_camera, model_x, load(projected.y + index * kLanes)) * model_depth;
      const Floats noise = all(row.noise_scale) * depth_noise(depth);
      const Mask in_image = model_x >= all(0.0F);
      const Mask overlaps = all_of(in_image, hn::Min(depth, model_depth) > all(0.0F));
      visit(x, rays, depth,
            Pairs{points_of(row.live, rays, depth), rotated_back(row.model_from_camera, normal),
                  dot(normal, gap), noise, in_image, overlaps,
                  all_of(overlaps, hn::Abs(gap.z) <= all(row.level.max_depth_gap) + noise)});
    }
  }
}

template <Pass kPass>
void sum_row(const RowContext row, const SurfelPlanes& frame, int y, Sums& HWY_RESTRICT sums) {
  for_each_pairing(
      row, frame.depth, y,
      [&](int x, const Points& rays, Floats depth, const Pairs& pairs) HWY_ATTR {
        const Points live_normal = normals_at(frame, x, y);
        const Mask kept = is_paired(pairs, live_normal, row.level);
        if constexpr (kPass == Pass::degeneracy_check) {
          const Points gap = (live_normal - pairs.normal) * all(0.5F + 0.5F * row.noise_margin);
          add_degeneracy_terms(pairs.live, live_normal - gap, kept, sums);
          add_outer_products(plane_jacobians(pairs.live, gap), where(kept, all(-1.0F)),
                             sums.lanes + kSumHessian);
          return;
        }
        const Jacobians jacobians = plane_jacobians(pairs.live, pairs.normal);
        const Floats weight = where(kept, pair_weights(pairs, rays, row.level.huber_delta));
        add_multiples(jacobians, 6, weight * pairs.distance, sums.lanes + kSumGradient);
        if constexpr (kPass == Pass::iteration) {
          add_outer_products(jacobians, weight, sums.lanes + kSumHessian);
        } else {
          const Floats d_distance_d_share =
              dot(pairs.normal, displacement(row.d_skew_d_share, pairs.live));
          add_multiples(jacobians, 6, weight * d_distance_d_share, sums.lanes + kSumCoupling);
          sums.lanes[kSumShutterHessian] += weight * d_distance_d_share * d_distance_d_share;
          sums.lanes[kSumShutterGradient] += weight * d_distance_d_share * pairs.distance;
          count(depth > all(0.0F), sums.lanes[kSumReadings]);
          count(pairs.overlaps, sums.lanes[kSumOverlaps]);
          count(pairs.near, sums.lanes[kSumPairs]);
          sums.lanes[kSumSquares] += where(pairs.near, squared(pairs.distance));
        }
      });
}

template <Pass kPass>
void sum_pass(const TrackParams& params, const Search& search, const PassImages& images, int first,
              int end, Sums& sums) {
  const IcpLevelParams& level = params.levels[level_of(&params, search)];
  for (int y = first; y < end; ++y) {
    const RowContext row = row_context(params, search, level, images.model, y);
    if constexpr (kPass != Pass::color_check) sum_row<kPass>(row, images.live, y, sums);
    if (kPass == Pass::fit_check || !uses_color(&params, search.stage)) continue;
    const RowMap live = skewed_row(
        level.camera, y,
        twist_difference(row.skew,
                         scaled_twist(twist_of(search.model_from_camera), -params.color_delay)));
    sum_photometric_row<kPass>(
        {level.camera, live,
         moved_row(composed(params.reference_from_model, search.model_from_camera), live),
         params.reference_readout, params.photometric_weight,
         images.contrasts + level.offset + y * level.camera.width, images.reference + level.offset},
        images.live.depth.row(y), y, sums);
  }
}

void sum_rows(const TrackParams& params, const Search& search, const PassImages& images, int first,
              int end, PassSums& totals) {
  Sums sums;
  for (Floats& sum : sums.lanes) sum = all(0.0F);
  if (search.stage == kStageDegeneracyCheck) {
    sum_pass<Pass::degeneracy_check>(params, search, images, first, end, sums);
  } else if (search.stage == kStageColorCheck) {
    sum_pass<Pass::color_check>(params, search, images, first, end, sums);
  } else if (search.stage == kStageFitCheck) {
    sum_pass<Pass::fit_check>(params, search, images, first, end, sums);
  } else {
    sum_pass<Pass::iteration>(params, search, images, first, end, sums);
  }
  for (int index = 0; index < kSumCount; ++index) totals[index] = sum_of(sums.lanes[index]);
}

// An outcome is the number of tests that a pixel passes.
void classify_rows(const TrackParams& params, const Search& search, const SurfelPlanes& frame,
                   const Surfel* model, int first, int end, uchar* outcomes) {
  const IcpLevelParams& level = params.levels[0];
  const int width = level.camera.width;
  std::array<float, kLanes> lanes{};
  for (int y = first; y < end; ++y) {
    const RowContext row = row_context(params, search, level, model, y);
    std::fill_n(outcomes + y * width, width, kNoInput);
    for_each_pairing(row, frame.depth, y,
                     [&](int x, const Points& /*rays*/, Floats depth, const Pairs& pairs) HWY_ATTR {
                       Floats passed = all(1.0F);
                       count(pairs.in_image, passed);
                       count(pairs.overlaps, passed);
                       count(pairs.near, passed);
                       count(is_paired(pairs, normals_at(frame, x, y), level), passed);
                       store(where(depth > all(0.0F), passed), lanes.data());
                       std::copy_n(lanes.begin(), std::min(width - x, kLanes),
                                   outcomes + (y * width + x));
                     });
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(downsample_rows);
HWY_EXPORT(filter_rows);
HWY_EXPORT(classify_rows);
HWY_EXPORT(sum_rows);

void downsample_band(const Plane& finer, int ratio, float max_spread, int first, int end,
                     Plane& coarser) {
  HWY_DYNAMIC_DISPATCH(downsample_rows)(finer, ratio, max_spread, first, end, coarser);
}

void filter_band(const Plane& readings, int first, int end, Plane& filtered) {
  HWY_DYNAMIC_DISPATCH(filter_rows)(readings, first, end, filtered);
}

void classify_band(const TrackParams& params, const Search& search, const SurfelPlanes& live,
                   const Surfel* model, int first, int end, uchar* outcomes) {
  HWY_DYNAMIC_DISPATCH(classify_rows)(params, search, live, model, first, end, outcomes);
}

PassSums sum_band(const TrackParams& params, const Search& search, const PassImages& images,
                  int first, int end) {
  PassSums sums{};
  HWY_DYNAMIC_DISPATCH(sum_rows)(params, search, images, first, end, sums);
  return sums;
}

}  // namespace saccade::detail
#endif
