// Pictures of a flow field, at its own size.
#pragma once

#include <cstdint>

#include "draw/figure.hpp"
#include "saccade/needles.hpp"

namespace saccade::detail {

/// An arrow from the centre of each cell whose flow is known, over the dimmed frame. A flow of
/// `max_flow` pixels gets the full length, as the key in the corner says if there is room for it.
Figure draw_needles(const Needles& needles, float max_flow, const Image<std::uint8_t>& frame);

/// Middlebury's colour code (Baker et al. 2011): the hue is the direction, white is no motion and
/// `max_flow` pixels the full colour. Faster flow is darker, and unknown flow is black.
Image<Rgb> draw_color_wheel(const Image<FlowVector>& field, float max_flow);

}  // namespace saccade::detail
