// Keeps points apart, on the host.
#pragma once

#include <span>
#include <vector>

#include "flow/sparse/kernels/corner_maths.h"
#include "saccade/tracks.hpp"

namespace saccade::detail {

/// Points in an image, in a grid of linked lists.
class SpacedPoints {
 public:
  SpacedPoints(int width, int height, float spacing);

  /// Whether any point is nearer than `distance`, which is at most the spacing.
  [[nodiscard]] bool has_near(Point2 point, float distance) const;
  void add(Point2 point);
  [[nodiscard]] const std::vector<Point2>& points() const { return points_; }

 private:
  [[nodiscard]] int cell_along(float place, int cells) const;

  float cells_per_pixel_;
  int columns_;
  int rows_;
  std::vector<int> heads_;
  std::vector<int> links_;
  std::vector<Point2> points_;
};

/// Takes the peaks that are strong enough, strongest first, unless one is too near to an earlier.
std::vector<Point2> choose_corners(const CornerParams& params, std::span<const Peak2x2> peaks,
                                   float highest);

}  // namespace saccade::detail
