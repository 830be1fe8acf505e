// Images as fields of gradient directions, and their correlation. Such a field does not depend on
// brightness or contrast. With its angles doubled it does not depend on the contrast's sign either,
// and so survives a change of sensor.
#pragma once

#include "imgproc/plane.hpp"

namespace saccade::detail {

enum class Angles { plain, doubled };

/// A vector for each pixel. Its length nears 1 where the gradient is strong for this image, and is
/// 0 where there is none.
struct GradientField {
  Plane x, y;
  float mean_gradient = 0;  ///< In grey levels per pixel, over the pixels that have one.
  float valid_share = 0;    ///< The share of pixels that do.

  [[nodiscard]] int width() const { return x.width(); }
  [[nodiscard]] int height() const { return x.height(); }
};

/// The field is two pixels smaller each way than `grey`, whose NaN pixels give no gradient.
void make_gradient_field(const Plane& grey, Angles angles, GradientField& field);

/// A cell's side, and how far it is searched for each way, in samples.
inline constexpr int kCellSide = 24;
inline constexpr int kCellReach = 6;
inline constexpr int kCellShifts = 2 * kCellReach + 1;

/// Fills in the zero-mean normalised correlation of a cell with each place in a window that is
/// kCellReach larger all round.
void correlate_cell(const GradientField& cell, const GradientField& window,
                    float (&correlations)[kCellShifts][kCellShifts]);

}  // namespace saccade::detail
