// KFusion's false-colour pictures of a depth frame and of each pixel's outcome in ICP.
#pragma once

#include <cstdint>
#include <span>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// Pixels past the end of `outcomes` have no input.
Image<Rgb> color_outcomes(std::span<const std::uint8_t> outcomes, const Camera& camera);

}  // namespace saccade::detail
