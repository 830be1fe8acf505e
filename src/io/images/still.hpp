// Stills with the orientation that their files gave, which a mask may have to follow.
#pragma once

#include <cstdint>
#include <filesystem>
#include <type_traits>

#include "io/images/grey_frame.hpp"
#include "io/images/stored_image.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

struct GreyStill {
  Image<std::uint8_t> upright;
  int orientation = kUpright;  ///< The EXIF code that has been applied.
};

GreyStill read_grey_still(const std::filesystem::path& path);

/// Upright, and with its values as stored.
GreyFrame read_grey_frame(const std::filesystem::path& path);

/// Whether a mask's size can tell if it was made for the still as stored or as shown.
bool size_tells_orientation(const GreyStill& still);

/// A mask for `still`, at its upright size. One that has the still's size as stored, and not as
/// shown, is turned with it.
Image<std::uint8_t> read_mask(const std::filesystem::path& path, const GreyStill& still);

/// OpenCV's weights of red, green and blue, with its rounding.
template <class Sample>
Sample grey_of(Sample red, Sample green, Sample blue) {
  constexpr int kWhole = 1 << 15;
  constexpr int kRounding = std::is_integral_v<Sample> ? kWhole / 2 : 0;
  return (9798 * red + 19235 * green + 3735 * blue + kRounding) / kWhole;
}

inline std::uint8_t to_grey(Rgb color) { return grey_of(color.r, color.g, color.b); }

}  // namespace saccade::detail
