// The warps of kernels/warp.h on the CPU, for the rows [first, end) of the result.
#if defined(SACCADE_WARP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_WARP_INL
#undef SACCADE_WARP_INL
#else
#define SACCADE_WARP_INL
#endif

#include <algorithm>

#include "imgproc/kernels/warp.h"
#include "imgproc/sampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

/// Fills a row with what `greys_in(columns)` gives.
template <class GreysIn>
static HWY_INLINE void draw_row(uchar* row, int width, const GreysIn& greys_in) {
  const hn::Rebind<uchar, hn::ScalableTag<float>> bytes;
  for (int x = 0; x < width; x += kLanes) {
    const Floats greys = greys_in(to_floats(counting_from(x)));
    const auto whole = hn::DemoteTo(bytes, truncated(greys + all(0.5F)));
    if (x + kLanes <= width) {
      hn::StoreU(whole, bytes, row + x);
    } else {
      uchar last[kLanes];
      hn::StoreU(whole, bytes, last);
      std::copy_n(last, width - x, row + x);
    }
  }
}

// The parameters are passed by value, since a byte that is written could alias a reference.
static inline void affine_warp_rows(AffineWarpParams params, const uchar* pixels, int first,
                                    int end, uchar* target) {
  const SampleFootprint footprint = footprint_of(params.grid);
  for (int y = first; y < end; ++y) {
    draw_row(target + params.target.first_byte + y * params.target.width, params.target.width,
             [&](Floats x) HWY_ATTR {
               return sample_box_filtered_lanes(pixels, params.source, footprint,
                                                grid_points(params.grid, x, static_cast<float>(y)));
             });
  }
}

/// Where the columns `x` of a row of the result lie in the source.
static HWY_INLINE ImagePoints warped_points(const WarpParams& params, Floats x, int y) {
  const auto times = [&](Point row) HWY_ATTR {
    return hn::MulAdd(x, all(row.x), all(row.y * static_cast<float>(y) + row.z));
  };
  const Floats inverse_w = all(1) / times(params.w);
  return {times(params.x) * inverse_w, times(params.y) * inverse_w};
}

static HWY_INLINE Mask is_in_source(const WarpParams& params, ImagePoints at) {
  return hn::And(is_within_side(at.x, params.source.width),
                 is_within_side(at.y, params.source.height));
}

static inline void perspective_warp_rows(WarpParams params, const uchar* pixels, int first, int end,
                                         uchar* warped) {
  for (int y = first; y < end; ++y) {
    draw_row(warped + y * params.width, params.width, [&](Floats x) HWY_ATTR {
      const ImagePoints at = warped_points(params, x, y);
      return where(is_in_source(params, at), sample_bilinear_lanes(pixels, params.source, at));
    });
  }
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
