// The bilinear and box-filtered sampling of kernels/sampling.h, with one point in each lane.
// Pixels are gathered as words, so kSamplingSlack bytes must be readable after the image.
//
// The functions here and in the headers built on this one are static. Their lambdas then have
// internal linkage, and the compiler inlines those that are called once whatever their size.
#if defined(SACCADE_SAMPLING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_SAMPLING_INL
#undef SACCADE_SAMPLING_INL
#else
#define SACCADE_SAMPLING_INL
#endif

#include <cstdint>

#include "imgproc/kernels/sampling.h"
#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

struct ImagePoints {
  Floats x, y;
};

static HWY_INLINE ImagePoints grid_points(const SampleGrid& grid, Floats u, float v) {
  const ImagePoint start = grid_point(grid, 0, v);
  return {hn::MulAdd(u, all(grid.across.x), all(start.x)),
          hn::MulAdd(u, all(grid.across.y), all(start.y))};
}

/// A NaN becomes 0.
static HWY_INLINE Floats clamped(Floats coordinate, int side) {
  return where(coordinate > all(0), hn::Min(coordinate, all(static_cast<float>(side - 1))));
}

/// Whether a coordinate lies on a pixel, each of which reaches half a step from its centre.
static HWY_INLINE Mask is_within_side(Floats coordinate, int side) {
  return hn::And(coordinate >= all(-0.5F), coordinate <= all(static_cast<float>(side) - 0.5F));
}

static HWY_INLINE Floats sample_bilinear_lanes(const uchar* pixels, const PackedImage& image,
                                               ImagePoints at) {
  const Floats x = clamped(at.x, image.width);
  const Floats y = clamped(at.y, image.height);
  const Ints left = truncated(x);
  const Ints top = truncated(y);
  const Floats along = x - to_floats(left);
  // In the last column, `along` is 0 and the pixel to the right counts for nothing.
  const auto between = [&](Ints offsets) HWY_ATTR {
    const Ints words = hn::GatherOffset(
        kInts, reinterpret_cast<const std::int32_t*>(pixels + image.first_byte), offsets);
    const Ints first = words & all_ints(0xff);
    const Ints second = hn::ShiftRight<8>(words) & all_ints(0xff);
    return hn::MulAdd(along, to_floats(second - first), to_floats(first));
  };
  const Ints upper = top * all_ints(image.width) + left;
  const Floats above = between(upper);
  const Floats below =
      between(upper + hn::IfThenElseZero(top < all_ints(image.height - 1), all_ints(image.width)));
  return hn::MulAdd(y - to_floats(top), below - above, above);
}

static HWY_INLINE Floats sample_box_filtered_lanes(const uchar* pixels, const PackedImage& image,
                                                   const SampleFootprint& footprint,
                                                   ImagePoints samples) {
  Floats sum = all(0);
  for (int v = 0; v < footprint.down; ++v) {
    for (int u = 0; u < footprint.across; ++u) {
      const ImagePoint tap =
          grid_point(footprint.taps, static_cast<float>(u), static_cast<float>(v));
      sum = sum +
            sample_bilinear_lanes(pixels, image, {samples.x + all(tap.x), samples.y + all(tap.y)});
    }
  }
  return sum * all(footprint.weight);
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
