// Short labels in a built-in font of strokes. It has digits, small letters, which also stand for
// capitals, and a few signs; any other character is a space.
#pragma once

#include <string_view>

#include "draw/canvas.hpp"

namespace saccade::detail {

/// `height` is that of a digit, in pixels.
double text_width(std::string_view text, double height);

/// `start` is the left end of the baseline.
void draw_text(Image<Rgb>& picture, Spot start, std::string_view text, double height, Rgb color);

}  // namespace saccade::detail
