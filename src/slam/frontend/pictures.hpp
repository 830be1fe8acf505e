// KFusion's colours for depth and for what tracking made of it.
#pragma once

#include <cstdint>
#include <span>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// Pixels past the end of `outcomes` have no input.
Image<Rgb> color_outcomes(std::span<const std::uint8_t> outcomes, const Camera& camera);

}  // namespace saccade::detail
