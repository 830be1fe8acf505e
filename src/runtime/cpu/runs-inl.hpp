// Gathers four consecutive values for each lane. Loading them together and transposing costs about
// as much as one gather instruction, and half of that is optimised away if only two are used.
#if defined(SACCADE_RUNS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_RUNS_INL
#undef SACCADE_RUNS_INL
#else
#define SACCADE_RUNS_INL
#endif

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

struct Runs {
  Floats first, second, third, fourth;
};

/// Block n of the vector gets the four values from values[starts[4 * n]] on.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const float* values, const int* starts) {
  if constexpr (hn::MaxLanes(Tag()) <= 4) {
    return hn::LoadU(tag, values + starts[0]);
#if HWY_TARGET != HWY_SCALAR
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, values, starts + hn::MaxLanes(half)),
                       load_blocks(half, values, starts));
#endif
  }
}

/// Lane n gets the values from values[starts[n]] on. All four are read, whichever are used.
HWY_INLINE Runs runs_at(const float* values, const int* starts) {
#if HWY_TARGET == HWY_SCALAR
  const float* run = values + starts[0];
  return {load(run), load(run + 1), load(run + 2), load(run + 3)};
#else
  const auto run = [&](int lane) HWY_ATTR { return load_blocks(kFloats, values, starts + lane); };
  const Floats low_even = hn::InterleaveLower(kFloats, run(0), run(2));
  const Floats low_odd = hn::InterleaveLower(kFloats, run(1), run(3));
  const Floats high_even = hn::InterleaveUpper(kFloats, run(0), run(2));
  const Floats high_odd = hn::InterleaveUpper(kFloats, run(1), run(3));
  return {hn::InterleaveLower(kFloats, low_even, low_odd),
          hn::InterleaveUpper(kFloats, low_even, low_odd),
          hn::InterleaveLower(kFloats, high_even, high_odd),
          hn::InterleaveUpper(kFloats, high_even, high_odd)};
#endif
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
