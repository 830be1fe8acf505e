// Short names for Highway's vectors. Like every -inl.hpp, it is compiled once for each
// instruction set, so the guard toggles.
#if defined(SACCADE_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_SIMD_INL
#undef SACCADE_SIMD_INL
#else
#define SACCADE_SIMD_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr hn::RebindToSigned<hn::ScalableTag<float>> kInts;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(kFloats));

/// The pixels in a strip for loop fission. A loop whose body is one long dependency chain of
/// divisions and gathers runs one vector at a time. Split into short loops over a strip, it
/// overlaps several.
inline constexpr int kStretch = 128;

using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::RebindToSigned<hn::ScalableTag<float>>>;
using Mask = hn::Mask<hn::ScalableTag<float>>;

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Ints all_ints(int value) { return hn::Set(kInts, value); }
HWY_INLINE Floats load(const float* values) { return hn::LoadU(kFloats, values); }
HWY_INLINE void store(Floats vector, float* values) { hn::StoreU(vector, kFloats, values); }
HWY_INLINE Ints load(const int* values) { return hn::LoadU(kInts, values); }
HWY_INLINE void store(Ints vector, int* values) { hn::StoreU(vector, kInts, values); }
HWY_INLINE Floats to_floats(Ints vector) { return hn::ConvertTo(kFloats, vector); }
HWY_INLINE Floats squared(Floats vector) { return vector * vector; }
HWY_INLINE bool none(Mask mask) { return hn::AllFalse(kFloats, mask); }
HWY_INLINE Floats where(Mask mask, Floats vector) { return hn::IfThenElseZero(mask, vector); }
HWY_INLINE Mask is_zero(Ints vector) { return hn::RebindMask(kFloats, vector == all_ints(0)); }
HWY_INLINE float sum_of(Floats vector) { return hn::GetLane(hn::SumOfLanes(kFloats, vector)); }

// These convert values that an int can hold; any other gives an unspecified int. Highway's own
// conversions saturate, which on x86 takes four more instructions.
#if HWY_TARGET == HWY_AVX2
HWY_INLINE Ints truncated(Floats vector) { return Ints{_mm256_cvttps_epi32(vector.raw)}; }
HWY_INLINE Ints rounded(Floats vector) { return Ints{_mm256_cvtps_epi32(vector.raw)}; }
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
HWY_INLINE Ints truncated(Floats vector) { return Ints{_mm512_cvttps_epi32(vector.raw)}; }
HWY_INLINE Ints rounded(Floats vector) { return Ints{_mm512_cvtps_epi32(vector.raw)}; }
#else
HWY_INLINE Ints truncated(Floats vector) { return hn::ConvertTo(kInts, vector); }
HWY_INLINE Ints rounded(Floats vector) { return hn::NearestInt(vector); }
#endif

/// first, first + 1, and so on.
HWY_INLINE Ints counting_from(int first) { return hn::Iota(kInts, 0) + all_ints(first); }

template <class... More>
HWY_INLINE Mask all_of(Mask first, More... more) {
  ((first = hn::And(first, more)), ...);
  return first;
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
