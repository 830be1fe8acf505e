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
HWY_INLINE Points colors_between(const Rows& rows, const Pinhole& camera, Floats u, Floats v) {
  const Ints left = hn::Min(truncated(u), all_ints(camera.width - 2));
  const Ints top = hn::Min(truncated(v), all_ints(camera.height - 2));
  const Ints offsets = top * all_ints(static_cast<int>(rows.stride_bytes)) + left * all_ints(3);
  const auto along = [&](std::size_t start) HWY_ATTR {
    const auto* words = static_cast<const int*>(rows.data);
    const Ints first = offsets + all_ints(static_cast<int>(start));
    return mixed(
        paint_colors(hn::GatherOffset(kInts, words, first)),
        paint_colors(hn::ShiftRight<8>(hn::GatherOffset(kInts, words, first + all_ints(2)))),
        u - to_floats(left));
  };
  return mixed(along(0), along(rows.stride_bytes), v - to_floats(top));
}

/// A stretch of a row, and where the colour's camera sees it.
struct Stretch {
  float depths[kStretch];
  float u[kStretch], v[kStretch];
  float weights[kStretch];
  int packed_colors[kStretch];
};

HWY_INLINE void sight(const ColorParams& request, const Plane& metres, int left, int count, int y,
                      Stretch& stretch) {
  const int ratio = request.ratio;
  const float* readings = metres.row(y * ratio + ratio / 2) + ratio / 2;
  for (int x = 0; x < count; ++x) stretch.depths[x] = readings[(left + x) * ratio];
  std::fill_n(stretch.depths + count, -count & (kLanes - 1), 0.0F);
  for (int x = 0; x < count; x += kLanes) {
    const Floats depth = load(stretch.depths + x);
    const Points at = rotated(request.color_from_depth,
                              rays_along(request.camera, left + x, y) *
                                  hn::IfThenElse(depth > all(0.0F), depth, all(kAssumedDepth))) +
                      all(request.color_from_depth.shift);
    const Sightings sightings = through_lens(request.lens, at * (all(1.0F) / at.z));
    store(sightings.u, stretch.u + x);
    store(sightings.v, stretch.v + x);
    store(where(all_of(sightings.seen, at.z > all(0.0F)), all(1.0F)), stretch.weights + x);
  }
}

// The frame is seldom in any cache, and gathers wait for their misses one by one.
HWY_INLINE void prefetch_below(const Pinhole& seen_by, const Rows& rows, int count,
                               const Stretch& stretch) {
  constexpr int kPixelsApart = 8;
  const auto* pixels = static_cast<const uchar*>(rows.data);
  for (int x = 0; x < count; x += kPixelsApart) {
    const auto column = static_cast<std::size_t>(detail::inside(stretch.u[x], seen_by.width));
    const auto row = static_cast<std::size_t>(detail::inside(stretch.v[x] + 2, seen_by.height - 1));
    hwy::Prefetch(pixels + row * rows.stride_bytes + 3 * column);
    hwy::Prefetch(pixels + (row + 1) * rows.stride_bytes + 3 * column);
  }
}

HWY_INLINE void sample(const ColorParams& request, const Rows& rows, int taps, int count,
                       Stretch& stretch) {
  const Pinhole& seen_by = request.lens.camera;
  const float reach = 0.5F * static_cast<float>(taps - 1) * request.tap_step;
  const auto tap_offset = [&](int tap) HWY_ATTR {
    return all(static_cast<float>(tap) * request.tap_step - reach);
  };
  for (int x = 0; x < count; x += kLanes) {
    Points sum = all(Point{});
    for (int row = 0; row < taps; ++row) {
      for (int column = 0; column < taps; ++column) {
        sum = sum + colors_between(rows, seen_by,
                                   inside(load(stretch.u + x) + tap_offset(column), seen_by.width),
                                   inside(load(stretch.v + x) + tap_offset(row), seen_by.height));
      }
    }
    const Points color = request.is_bgr != 0 ? Points{sum.z, sum.y, sum.x} : sum;
    store(make_paints(color * all(1 / square(static_cast<float>(taps))), load(stretch.weights + x)),
          stretch.packed_colors + x);
  }
}

void register_rows(const ColorParams request, const Rows rows, const Plane& metres, int first,
                   int end, PackedColor* packed_colors, PaintedDepth* pixels) {
  const int width = request.camera.width;
  Stretch stretch;
  for (int y = first; y < end; ++y) {
    for (int left = 0; left < width; left += kStretch) {
      const int count = std::min(kStretch, width - left);
      sight(request, metres, left, count, y, stretch);
      prefetch_below(request.lens.camera, rows, count, stretch);
      // The usual case is compiled apart, without its loops.
      request.taps == 1 ? sample(request, rows, 1, count, stretch)
                        : sample(request, rows, request.taps, count, stretch);
      const int start = y * width + left;
      for (int x = 0; x < count; ++x) {
        const auto paint = static_cast<PackedColor>(stretch.packed_colors[x]);
        packed_colors[start + x] = paint;
        pixels[start + x] = {paint, stretch.depths[x]};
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

void CpuColor::set(ThreadPool& pool, const ColorView& color, const ColorParams& request,
                   const Plane& metres) {
  camera_ = request.camera;
  paints_.resize(pixel_count(camera_));
  painted_depths_.resize(pixel_count(camera_) + 1);
  const Rows rows = rows_of(color.pixels);
  for_each_band(pool, camera_.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(register_rows)
    (request, rows, metres, first, end, paints_.data(), painted_depths_.data());
  });
}

}  // namespace saccade::detail
#endif
