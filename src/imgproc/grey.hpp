// Turns colour into grey.
#pragma once

#include <cstdint>
#include <type_traits>

#include "saccade/image.hpp"

namespace saccade::detail {

/// OpenCV's weights of red, green and blue, with its rounding.
template <class Sample>
Sample grey_of(Sample red, Sample green, Sample blue) {
  constexpr int kWhole = 1 << 15;
  constexpr int kRounding = std::is_integral_v<Sample> ? kWhole / 2 : 0;
  return (9798 * red + 19235 * green + 3735 * blue + kRounding) / kWhole;
}

inline std::uint8_t to_grey(Rgb color) { return grey_of(color.r, color.g, color.b); }

}  // namespace saccade::detail
