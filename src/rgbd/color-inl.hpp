// PackedColor of kernels/color.h, for a vector of pixels at a time.
#if defined(SACCADE_COLOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_COLOR_INL
#undef SACCADE_COLOR_INL
#else
#define SACCADE_COLOR_INL
#endif

#include "rgbd/geometry-inl.hpp"
#include "rgbd/kernels/color.h"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

template <int kByte>
HWY_INLINE Floats byte_of(Ints words) {
  return to_floats(hn::And(hn::ShiftRight<8 * kByte>(words), all_ints(255)));
}

HWY_INLINE Points unpack_colors(Ints packed_colors) {
  return {byte_of<0>(packed_colors), byte_of<1>(packed_colors), byte_of<2>(packed_colors)};
}

HWY_INLINE Floats color_weights(Ints packed_colors) { return byte_of<3>(packed_colors); }

HWY_INLINE Ints pack_colors(const Points& colors, Floats weights) {
  return rounded(colors.x) | hn::ShiftLeft<8>(rounded(colors.y)) |
         hn::ShiftLeft<16>(rounded(colors.z)) | hn::ShiftLeft<24>(truncated(weights));
}

HWY_INLINE Points lerp_colors(const Points& from, const Points& to, Floats fraction) {
  return from + (to - from) * fraction;
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
