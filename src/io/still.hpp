// Stills with the orientation that their files gave, which a mask may have to follow.
#pragma once

#include <cstdint>
#include <filesystem>

#include "io/stored_image.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

struct GreyStill {
  Image<std::uint8_t> upright;
  int orientation = kUpright;  ///< The EXIF code that has been applied.
};

GreyStill read_grey_still(const std::filesystem::path& path);

/// Whether a mask's size can tell if it was made for the still as stored or as shown.
bool size_tells_orientation(const GreyStill& still);

/// A mask for `still`, at its upright size. One that has the still's size as stored, and not as
/// shown, is turned with it.
Image<std::uint8_t> read_mask(const std::filesystem::path& path, const GreyStill& still);

/// OpenCV's weights of red, green and blue, with its rounding.
inline std::uint8_t to_grey(Rgb color) {
  return (9798 * color.r + 19235 * color.g + 3735 * color.b + (1 << 14)) >> 15;
}

}  // namespace saccade::detail
