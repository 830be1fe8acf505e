// The patented parts that a build may leave out. A table of jobs names theirs through these.
#pragma once

#include "saccade/error.hpp"

namespace saccade::cli {

#ifdef SACCADE_WITHOUT_SURF
inline constexpr bool kWithSurf = false;
#else
inline constexpr bool kWithSurf = true;
#endif

#ifdef SACCADE_WITHOUT_FUSION
inline constexpr bool kWithFusion = false;
#else
inline constexpr bool kWithFusion = true;
#endif

template <class Result, class... Arguments>
Result refuse_fusion(Arguments... /*arguments*/) {
  throw DeviceFailure("this build leaves fusion out; build again with -DSACCADE_FUSION=ON");
}

/// The function, or in a build without fusion one that throws.
template <class Result, class... Arguments>
consteval auto needing_fusion(Result (*function)(Arguments...)) {
  return kWithFusion ? function : refuse_fusion<Result, Arguments...>;
}

}  // namespace saccade::cli
