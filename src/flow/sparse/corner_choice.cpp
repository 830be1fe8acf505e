#include "flow/sparse/corner_choice.hpp"

#include <algorithm>
#include <numeric>

namespace saccade::detail {
namespace {

// In pixels. Smaller cells would take longer to clear than they save.
constexpr float kMinCellSide = 16;

}  // namespace

SpacedPoints::SpacedPoints(int width, int height, float spacing)
    : cells_per_pixel_(1 / std::max(2 * spacing, kMinCellSide)),
      columns_(static_cast<int>(width * cells_per_pixel_) + 1),
      rows_(static_cast<int>(height * cells_per_pixel_) + 1),
      heads_(columns_ * rows_, -1) {}

int SpacedPoints::cell_along(float place, int cells) const {
  return std::clamp(static_cast<int>(place * cells_per_pixel_), 0, cells - 1);
}

bool SpacedPoints::has_near(Point2 point, float distance) const {
  const int left = cell_along(point.x - distance, columns_);
  const int right = cell_along(point.x + distance, columns_);
  const int bottom = cell_along(point.y + distance, rows_);
  for (int row = cell_along(point.y - distance, rows_); row <= bottom; ++row) {
    for (int column = left; column <= right; ++column) {
      for (int at = heads_[row * columns_ + column]; at >= 0; at = links_[at]) {
        if (square(points_[at].x - point.x) + square(points_[at].y - point.y) < square(distance))
          return true;
      }
    }
  }
  return false;
}

void SpacedPoints::add(Point2 point) {
  int& head = heads_[cell_along(point.y, rows_) * columns_ + cell_along(point.x, columns_)];
  links_.push_back(head);
  head = static_cast<int>(points_.size());
  points_.push_back(point);
}

std::vector<Point2> choose_corners(const CornerParams& params, std::span<const Peak2x2> peaks,
                                   float highest) {
  // A bucket sort, whose weaker bins are seldom reached and then need no sorting.
  const float least = params.quality * highest;
  std::vector<int> ends(kCornerBins + 1);
  for (const Peak2x2& peak : peaks) {
    if (peak.score > least) ++ends[corner_bin(peak.score, highest) + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Peak2x2> sorted(ends.back());
  for (const Peak2x2& peak : peaks) {
    if (peak.score > least) sorted[ends[corner_bin(peak.score, highest)]++] = peak;
  }
  SpacedPoints corners(params.width, params.height, params.spacing);
  for (int start = 0; const int end : ends) {
    const std::span bin(sorted.begin() + start, sorted.begin() + end);
    std::ranges::sort(bin, [](Peak2x2 one, Peak2x2 other) { return is_stronger(one, other); });
    for (const Peak2x2& peak : bin) {
      const int row = peak.pixel / params.width;
      const Point2 point{static_cast<float>(peak.pixel % params.width), static_cast<float>(row)};
      if (!corners.has_near(point, params.spacing)) corners.add(point);
      if (std::ssize(corners.points()) == params.max_corners) return corners.points();
    }
    start = end;
  }
  return corners.points();
}

}  // namespace saccade::detail
