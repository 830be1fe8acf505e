// Pictures of keypoints and of matches. An image over 4,096 pixels a side is shown shrunk.
#pragma once

#include <cstdint>
#include <span>

#include "saccade/features.hpp"
#include "saccade/homography.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// A circle for each keypoint, with a radius along its angle and a colour for its octave.
Image<Rgb> draw_keypoints(const Image<std::uint8_t>& image, std::span<const Keypoint> keypoints);

/// The images side by side, with a line for each match in the colour of its place in `a`: right
/// matches then carry a smooth rainbow across. Those that `mask` has as 0 are faint and grey.
Image<Rgb> draw_matches(const Image<std::uint8_t>& a, const Image<std::uint8_t>& b,
                        std::span<const Correspondence<double>> matches,
                        std::span<const std::uint8_t> mask = {});

}  // namespace saccade::detail
