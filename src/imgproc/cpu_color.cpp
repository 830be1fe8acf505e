// kernels/color.h on the CPU.
#include <array>

#include "imgproc/color_frame.hpp"
#include "imgproc/conversions.hpp"
#include "imgproc/views.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imgproc/cpu_color.cpp"
#include <hwy/foreach_target.h>

#include "imgproc/color-inl.hpp"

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

void register_rows(const ColorRequest request, const Rows rows, const Plane& metres, int first,
                   int end, Paint* paints, float* depths) {
  const Pinhole& camera = request.camera;
  const Pinhole& seen_by = request.lens.camera;
  const int ratio = request.ratio;
  const float reach = 0.5F * static_cast<float>(request.taps - 1) * request.tap_step;
  const auto tap_offset = [&](int tap) HWY_ATTR {
    return all(static_cast<float>(tap) * request.tap_step - reach);
  };
  std::array<int, kLanes> paint_lanes{};
  std::array<float, kLanes> depth_lanes{};
  for (int y = first; y < end; ++y) {
    for (int x = 0; x < camera.width; x += kLanes) {
      const Ints columns = hn::Min(counting_from(x), all_ints(camera.width - 1));
      const Floats depth = hn::GatherIndex(kFloats, metres.row(y * ratio + ratio / 2) + ratio / 2,
                                           columns * all_ints(ratio));
      const Points rays = rays_through(camera, to_floats(columns), all(static_cast<float>(y)));
      const Points at =
          rotated(request.color_from_depth,
                  rays * hn::IfThenElse(depth > all(0.0F), depth, all(kAssumedDepth))) +
          all(request.color_from_depth.shift);
      const Sightings sightings = through_lens(request.lens, at * (all(1.0F) / at.z));
      Points sum = all(Point{});
      for (int row = 0; row < request.taps; ++row) {
        for (int column = 0; column < request.taps; ++column) {
          sum = sum + colors_between(rows, seen_by,
                                     inside(sightings.u + tap_offset(column), seen_by.width),
                                     inside(sightings.v + tap_offset(row), seen_by.height));
        }
      }
      const Points color = request.is_bgr != 0 ? Points{sum.z, sum.y, sum.x} : sum;
      hn::StoreU(make_paints(color * all(1 / square(static_cast<float>(request.taps))),
                             where(all_of(sightings.seen, at.z > all(0.0F)), all(1.0F))),
                 kInts, paint_lanes.data());
      store(depth, depth_lanes.data());
      const int count = std::min(camera.width - x, kLanes);
      std::copy_n(paint_lanes.begin(), count, paints + (y * camera.width + x));
      std::copy_n(depth_lanes.begin(), count, depths + (y * camera.width + x));
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(register_rows);

void CpuColor::set(ThreadPool& pool, const ColorView& color, const ColorRequest& request,
                   const Plane& metres) {
  camera_ = request.camera;
  paints_.resize(pixel_count(camera_));
  depths_.resize(pixel_count(camera_));
  const Rows rows = rows_of(color.pixels);
  for_each_band(pool, camera_.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(register_rows)
    (request, rows, metres, first, end, paints_.data(), depths_.data());
  });
}

}  // namespace saccade::detail
#endif
