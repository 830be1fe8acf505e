#include "rgbd/cpu_depth.hpp"

#include <cstring>

#include "rgbd/conversions.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rgbd/cpu_depth.cpp"
#include <hwy/foreach_target.h>

#include "rgbd/geometry-inl.hpp"
#include "runtime/cpu/runs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats load_metres(const float* pixels, const DepthFormat& /*format*/) {
  return load(pixels);
}

HWY_INLINE Floats load_metres(const std::uint16_t* pixels, const DepthFormat& format) {
  const hn::Rebind<std::uint16_t, hn::ScalableTag<float>> shorts;
  const Floats units = to_floats(hn::PromoteTo(kInts, hn::LoadU(shorts, pixels)));
  return where(units < all(kNoReading), units * all(format.metres_per_unit));
}

template <class Pixel>
HWY_INLINE Floats load_in_range(const Pixel* pixels, const DepthFormat& format) {
  const Floats metres = load_metres(pixels, format);
  return where(all_of(metres >= all(format.nearest), metres <= all(format.farthest)), metres);
}

template <class Pixel>
void convert_row(const Pixel* pixels, int width, DepthFormat format, float* metres) {
  int x = 0;
  for (; x + kLanes <= width; x += kLanes) store(load_in_range(pixels + x, format), metres + x);
  if (x >= width) return;
  // The caller's row has no padding to read.
  std::array<Pixel, kLanes> tail{};
  std::memcpy(tail.data(), pixels + x, sizeof(Pixel) * (width - x));
  store(load_in_range(tail.data(), format), metres + x);
}

void convert_rows(const DepthView& depth, const DepthFormat& format, int first, int end,
                  Plane& metres) {
  for (int y = first; y < end; ++y) {
    const void* row = static_cast<const std::byte*>(depth.data()) + depth.stride_bytes() * y;
    if (depth.is_float()) {
      convert_row(static_cast<const float*>(row), depth.width(), format, metres.row(y));
    } else {
      convert_row(static_cast<const std::uint16_t*>(row), depth.width(), format, metres.row(y));
    }
  }
}

/// Where up to kStretch pixels of a row sample the distorted frame.
struct Taps {
  int upper[kStretch], lower[kStretch];
  float u[kStretch], v[kStretch];  ///< u is negative for a pixel that the lens does not see.
};

HWY_INLINE Floats interpolate_depths(const Plane& frame, const Pinhole& camera, const Taps& taps,
                                     int first) {
  const Floats u = load(taps.u + first);
  const Floats v = load(taps.v + first);
  const Runs upper = runs_at(frame.row(0), taps.upper + first);
  const Runs lower = runs_at(frame.row(0), taps.lower + first);
  const Mask has_right = u < all(static_cast<float>(camera.width - 1));
  const Floats a = upper.first;
  const Floats b = hn::IfThenElse(has_right, upper.second, a);
  const Floats c = lower.first;
  const Floats d = hn::IfThenElse(has_right, lower.second, c);
  const Floats least = hn::Min(hn::Min(a, b), hn::Min(c, d));
  const Floats spread = hn::Max(hn::Max(a, b), hn::Max(c, d)) - least;
  const Mask smooth = spread < least * all(kMaxDepthSlope * std::abs(camera.inverse_fx));
  const auto blend = [&](Floats from, Floats to, Floats fraction) HWY_ATTR {
    const Floats weight = hn::IfThenElse(smooth, fraction, hn::Round(fraction));
    return from * (all(1.0F) - weight) + to * weight;
  };
  const Floats across = u - hn::Floor(u);
  return where(u >= all(0.0F), blend(blend(a, b, across), blend(c, d, across), v - hn::Floor(v)));
}

void undistort_rows(const Plane& frame, const LensParams lens, int first, int end, Plane& metres) {
  const Pinhole& camera = lens.camera;
  const Ints stride = all_ints(frame.stride());
  const Ints last_row = all_ints(frame.stride() * (camera.height - 1));
  Taps taps;
  for (int y = first; y < end; ++y) {
    for (int left = 0; left < camera.width; left += kStretch) {
      const int count = std::min(kStretch, camera.width - left);
      for (int x = 0; x < count; x += kLanes) {
        const Projections at = project_with_distortion(lens, rays_along(camera, left + x, y));
        const Floats u = clamp_to_image(at.u, camera.width);
        const Floats v = clamp_to_image(at.v, camera.height);
        const Ints row = truncated(v) * stride;
        store(row + truncated(u), taps.upper + x);
        store(hn::Min(row + stride, last_row) + truncated(u), taps.lower + x);
        const Mask seen = all_of(at.seen, hn::FirstN(kFloats, std::min(count - x, kLanes)));
        store(hn::IfThenElse(seen, u, all(-1.0F)), taps.u + x);
        store(v, taps.v + x);
      }
      float* depths = metres.row(y) + left;
      for (int x = 0; x < count; x += kLanes)
        store(interpolate_depths(frame, camera, taps, x), depths + x);
    }
  }
}

struct Slopes {
  Floats slope;
  Mask found;
};

HWY_INLINE Slopes depth_slopes(Floats before, Floats depth, Floats after, float inverse_focal) {
  const Floats max_step = depth * all(kMaxDepthSlope * std::abs(inverse_focal));
  const Mask has_before = all_of(before > all(0.0F), hn::Abs(depth - before) < max_step);
  const Mask has_after = all_of(after > all(0.0F), hn::Abs(after - depth) < max_step);
  const Floats rise =
      hn::IfThenElse(has_after, after, depth) - hn::IfThenElse(has_before, before, depth);
  return {hn::IfThenElse(all_of(has_before, has_after), rise * all(0.5F), rise),
          hn::Or(has_before, has_after)};
}

struct Surfels {
  Points normal;
  Floats depth;
};

HWY_INLINE Surfels surfels_at(const Plane& depths, const Pinhole& camera, int x, int y) {
  const float* centre = depths.row(y) + x;
  const Floats depth = load(centre);
  const Slopes u = depth_slopes(load(centre - 1), depth, load(centre + 1), camera.inverse_fx);
  const Slopes v = depth_slopes(load(centre - depths.stride()), depth,
                                load(centre + depths.stride()), camera.inverse_fy);
  const Points normal{all(camera.fx) * u.slope, all(camera.fy) * v.slope,
                      (all(camera.cx) - to_floats(counting_from(x))) * u.slope +
                          all(camera.cy - static_cast<float>(y)) * v.slope - depth};
  const Mask found = all_of(u.found, v.found);
  return {normal * where(found, all(1.0F) / hn::Sqrt(dot(normal, normal))), where(found, depth)};
}

void surfel_plane_rows(const Plane& depths, Pinhole camera, int first, int end,
                       SurfelPlanes& surface) {
  for (int y = first; y < end; ++y) {
    for (int x = 0; x < camera.width; x += kLanes) {
      const Surfels surfels = surfels_at(depths, camera, x, y);
      store(surfels.normal.x, surface.normal[0].row(y) + x);
      store(surfels.normal.y, surface.normal[1].row(y) + x);
      store(surfels.normal.z, surface.normal[2].row(y) + x);
      store(surfels.depth, surface.depth.row(y) + x);
    }
  }
}

void surfel_rows(const Plane& depths, Pinhole camera, int first, int end, Surfel* surface) {
  std::array<Surfel, kLanes> tail{};
  for (int y = first; y < end; ++y) {
    for (int x = 0; x < camera.width; x += kLanes) {
      const auto [normal, depth] = surfels_at(depths, camera, x, y);
      Surfel* place = surface + (y * camera.width + x);
      const bool whole = x + kLanes <= camera.width;
      hn::StoreInterleaved4(normal.x, normal.y, normal.z, depth, kFloats,
                            reinterpret_cast<float*>(whole ? place : tail.data()));
      if (!whole) std::copy_n(tail.begin(), camera.width - x, place);
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(convert_rows);
HWY_EXPORT(undistort_rows);
HWY_EXPORT(surfel_plane_rows);
HWY_EXPORT(surfel_rows);

void CpuDepth::set(ThreadPool& pool, const DepthView& depth, const Camera& camera, float min_depth,
                   float max_depth) {
  const LensParams lens = make_lens_params(depth, camera, min_depth, max_depth);
  Plane& converted = is_distorted(camera) ? distorted_ : metres_;
  converted.resize(camera.width, camera.height);
  for_each_band(pool, camera.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(convert_rows)(depth, lens.depth, first, end, converted);
  });
  if (!is_distorted(camera)) return;
  metres_.resize(camera.width, camera.height);
  for_each_band(pool, camera.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(undistort_rows)(distorted_, lens, first, end, metres_);
  });
}

void compute_surfel_planes(ThreadPool& pool, const Plane& depths, const Pinhole& camera,
                           SurfelPlanes& surface) {
  for (Plane& plane : surface.normal) plane.resize(camera.width, camera.height);
  surface.depth.resize(camera.width, camera.height);
  for_each_band(pool, camera.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(surfel_plane_rows)(depths, camera, first, end, surface);
  });
}

void compute_surfels(ThreadPool& pool, const Plane& depths, const Pinhole& camera,
                     std::span<Surfel> surface) {
  for_each_band(pool, camera.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(surfel_rows)(depths, camera, first, end, surface.data());
  });
}

}  // namespace saccade::detail
#endif
