// kernels/color.h on the CPU.
#include <array>

#include "imgproc/views.hpp"
#include "rgbd/color_frame.hpp"
#include "rgbd/conversions.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rgbd/cpu_color.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "rgbd/color-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// Four bytes are read for each pixel: the right one's with the byte before it, so that no read
// passes the row's end.
HWY_INLINE Points bilinear_colors(const Rows& rows, const Pinhole& camera, Floats u, Floats v) {
  const Ints left = hn::Min(truncated(u), all_ints(camera.width - 2));
  const Ints top = hn::Min(truncated(v), all_ints(camera.height - 2));
  const Ints offsets = top * all_ints(static_cast<int>(rows.stride_bytes)) + left * all_ints(3);
  const auto along = [&](std::size_t start) HWY_ATTR {
    const auto* words = static_cast<const int*>(rows.data);
    const Ints first = offsets + all_ints(static_cast<int>(start));
    return lerp_colors(
        unpack_colors(hn::GatherOffset(kInts, words, first)),
        unpack_colors(hn::ShiftRight<8>(hn::GatherOffset(kInts, words, first + all_ints(2)))),
        u - to_floats(left));
  };
  return lerp_colors(along(0), along(rows.stride_bytes), v - to_floats(top));
}

/// Up to kStretch pixels of a row, and where they project in the colour camera.
struct RowSegment {
  float depths[kStretch];
  float u[kStretch], v[kStretch];
  float weights[kStretch];
  int packed_colors[kStretch];
};

HWY_INLINE void project_segment(const ColorParams& params, const Plane& metres, int left, int count,
                                int y, RowSegment& segment) {
  const int ratio = params.ratio;
  const float* readings = metres.row(y * ratio + ratio / 2) + ratio / 2;
  for (int x = 0; x < count; ++x) segment.depths[x] = readings[(left + x) * ratio];
  std::fill_n(segment.depths + count, -count & (kLanes - 1), 0.0F);
  for (int x = 0; x < count; x += kLanes) {
    const Floats depth = load(segment.depths + x);
    const Points at = rotated(params.color_from_depth,
                              rays_along(params.camera, left + x, y) *
                                  hn::IfThenElse(depth > all(0.0F), depth, all(kAssumedDepth))) +
                      all(params.color_from_depth.shift);
    const Projections projections = project_with_distortion(params.lens, at * (all(1.0F) / at.z));
    store(projections.u, segment.u + x);
    store(projections.v, segment.v + x);
    store(where(all_of(projections.seen, at.z > all(0.0F)), all(1.0F)), segment.weights + x);
  }
}

// The frame is seldom in any cache, and gathers wait for their misses one by one.
HWY_INLINE void prefetch_below(const Pinhole& color_camera, const Rows& rows, int count,
                               const RowSegment& segment) {
  constexpr int kPixelsApart = 8;
  const auto* pixels = static_cast<const uchar*>(rows.data);
  for (int x = 0; x < count; x += kPixelsApart) {
    const auto column =
        static_cast<std::size_t>(detail::clamp_to_image(segment.u[x], color_camera.width));
    const auto row =
        static_cast<std::size_t>(detail::clamp_to_image(segment.v[x] + 2, color_camera.height - 1));
    hwy::Prefetch(pixels + row * rows.stride_bytes + 3 * column);
    hwy::Prefetch(pixels + (row + 1) * rows.stride_bytes + 3 * column);
  }
}

HWY_INLINE void sample(const ColorParams& params, const Rows& rows, int taps, int count,
                       RowSegment& segment) {
  const Pinhole& color_camera = params.lens.camera;
  const float radius = 0.5F * static_cast<float>(taps - 1) * params.tap_step;
  const auto tap_offset = [&](int tap) HWY_ATTR {
    return all(static_cast<float>(tap) * params.tap_step - radius);
  };
  for (int x = 0; x < count; x += kLanes) {
    Points sum = all(Point{});
    for (int row = 0; row < taps; ++row) {
      for (int column = 0; column < taps; ++column) {
        sum =
            sum + bilinear_colors(
                      rows, color_camera,
                      clamp_to_image(load(segment.u + x) + tap_offset(column), color_camera.width),
                      clamp_to_image(load(segment.v + x) + tap_offset(row), color_camera.height));
      }
    }
    const Points color = params.is_bgr != 0 ? Points{sum.z, sum.y, sum.x} : sum;
    store(pack_colors(color * all(1 / square(static_cast<float>(taps))), load(segment.weights + x)),
          segment.packed_colors + x);
  }
}

void register_rows(const ColorParams params, const Rows rows, const Plane& metres, int first,
                   int end, PackedColor* packed_colors, ColorDepth* pixels) {
  const int width = params.camera.width;
  RowSegment segment;
  for (int y = first; y < end; ++y) {
    for (int left = 0; left < width; left += kStretch) {
      const int count = std::min(kStretch, width - left);
      project_segment(params, metres, left, count, y, segment);
      prefetch_below(params.lens.camera, rows, count, segment);
      // The usual case is compiled apart, without its loops.
      params.taps == 1 ? sample(params, rows, 1, count, segment)
                       : sample(params, rows, params.taps, count, segment);
      const int start = y * width + left;
      for (int x = 0; x < count; ++x) {
        const auto packed = static_cast<PackedColor>(segment.packed_colors[x]);
        packed_colors[start + x] = packed;
        pixels[start + x] = {packed, segment.depths[x]};
      }
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(register_rows);

void CpuColor::set(ThreadPool& pool, const ColorView& color, const ColorParams& params,
                   const Plane& metres) {
  camera_ = params.camera;
  packed_colors_.resize(pixel_count(camera_));
  color_depths_.resize(pixel_count(camera_) + 1);
  const Rows rows = rows_of(color.pixels);
  for_each_band(pool, camera_.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(register_rows)
    (params, rows, metres, first, end, packed_colors_.data(), color_depths_.data());
  });
}

}  // namespace saccade::detail
#endif
