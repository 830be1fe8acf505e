// The packed_colors of kernels/color.h, a vector at a time.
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

HWY_INLINE Points paint_colors(Ints packed_colors) {
  return {byte_of<0>(packed_colors), byte_of<1>(packed_colors), byte_of<2>(packed_colors)};
}

HWY_INLINE Floats paint_weights(Ints packed_colors) { return byte_of<3>(packed_colors); }

HWY_INLINE Ints make_paints(const Points& colors, Floats weights) {
  return rounded(colors.x) | hn::ShiftLeft<8>(rounded(colors.y)) |
         hn::ShiftLeft<16>(rounded(colors.z)) | hn::ShiftLeft<24>(truncated(weights));
}

HWY_INLINE Points mixed(const Points& from, const Points& to, Floats share) {
  return from + (to - from) * share;
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
