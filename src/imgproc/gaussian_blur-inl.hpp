// The Gaussian blur of kernels/gaussian_blur.h for a square patch, in 16-bit lanes.
#if defined(SACCADE_GAUSSIAN_BLUR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_GAUSSIAN_BLUR_INL
#undef SACCADE_GAUSSIAN_BLUR_INL
#else
#define SACCADE_GAUSSIAN_BLUR_INL
#endif

#include <cstdint>

#include "imgproc/kernels/gaussian_blur.h"
#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

inline constexpr hn::CappedTag<std::uint16_t, 16> kWords;
inline constexpr hn::Rebind<std::uint8_t, decltype(kWords)> kWordBytes;
inline constexpr int kWordLanes = static_cast<int>(hn::MaxLanes(kWords));
using Words = hn::Vec<decltype(kWords)>;

HWY_INLINE Words load_widened(const uchar* pixels) {
  return hn::PromoteTo(kWords, hn::LoadU(kWordBytes, pixels));
}

/// One pass, as gaussian7_vertical or gaussian7_horizontal, without the final rounding.
HWY_INLINE Words gaussian7(const Words* window) {
  return MulHigh(window[3], hn::Set(kWords, kBlurWeight0)) +
         MulHigh(AverageRound(window[2], window[4]), hn::Set(kWords, kBlurWeight1)) +
         MulHigh(AverageRound(window[1], window[5]), hn::Set(kWords, kBlurWeight2)) +
         MulHigh(AverageRound(window[0], window[6]), hn::Set(kWords, kBlurWeight3));
}

/// The vertical pass for a square of `side` pixels, whose margin of kBlurRadius starts at `corner`.
/// `patch` is aligned to a vector, and kPatchPitch >= side + 2 * kBlurRadius + kWordLanes, rounded
/// up to whole vectors. Image rows are read in whole vectors.
template <int kPatchPitch>
HWY_INLINE void blur_patch_vertically(const uchar* corner, int pitch, int side,
                                      std::uint16_t* patch) {
  for (int x = 0; x < side + 2 * kBlurRadius; x += kWordLanes) {
    Words window[7];
    HWY_UNROLL(6)
    for (int y = 0; y < 6; ++y)
      window[y + 1] = hn::ShiftLeft<8>(load_widened(corner + y * pitch + x));
    for (int y = 0; y < side; ++y) {
      HWY_UNROLL(6)
      for (int at = 0; at < 6; ++at) window[at] = window[at + 1];
      window[6] = hn::ShiftLeft<8>(load_widened(corner + (y + 6) * pitch + x));
      hn::Store(gaussian7(window), kWords, &patch[y * kPatchPitch + x]);
    }
  }
  // The last vector of each row reads a little further, for results that are never sampled.
  const int written = divide_up(side + 2 * kBlurRadius, kWordLanes) * kWordLanes;
  for (int y = 0; y < side; ++y) {
    hn::Store(hn::Zero(kWords), kWords, &patch[y * kPatchPitch + written]);
  }
}

/// The horizontal pass, which leaves grey levels. It works in place: no later vector reads what an
/// earlier one has overwritten.
template <int kPatchPitch>
HWY_INLINE void blur_patch_horizontally(int side, std::uint16_t* patch) {
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; x += kWordLanes) {
      std::uint16_t* values = &patch[y * kPatchPitch + x];
      Words window[7];
      HWY_UNROLL(7)
      for (int at = 0; at < 7; ++at) window[at] = hn::LoadU(kWords, values + at);
      hn::Store(hn::ShiftRight<8>(gaussian7(window) + hn::Set(kWords, kBlurRounding)), kWords,
                values);
    }
  }
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
