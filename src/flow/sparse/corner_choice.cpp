#include "flow/sparse/corner_choice.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace saccade::detail {
namespace {

// In pixels. Smaller cells would take longer to clear than they save.
constexpr float kMinCellSide = 16;

/// A bit for each pixel, which is set within the spacing of a corner.
class TakenPixels {
 public:
  explicit TakenPixels(const CornerParams& params)
      : width_(params.width),
        height_(params.height),
        words_(divide_up(params.width * params.height, 64)) {
    for (int down = 0; down < params.spacing; ++down) {
      const double room = 1.0 * params.spacing * params.spacing - 1.0 * down * down;
      reaches_.push_back(static_cast<int>(std::ceil(std::sqrt(room))) - 1);
    }
  }

  [[nodiscard]] bool has(int pixel) const { return (words_[pixel / 64] >> (pixel % 64) & 1) != 0; }

  void take_disc(int x, int y) {
    const int rows = static_cast<int>(reaches_.size());
    for (int row = std::max(y - rows + 1, 0); row < std::min(y + rows, height_); ++row) {
      const int reach = reaches_[std::abs(row - y)];
      const unsigned first = row * width_ + std::max(x - reach, 0);
      const unsigned last = row * width_ + std::min(x + reach, width_ - 1);
      const std::uint64_t head = kAll << (first % 64);
      const std::uint64_t tail = kAll >> (63 - last % 64);
      const std::uint64_t is_split = first / 64 != last / 64 ? kAll : 0;
      words_[first / 64] |= head & (tail | is_split);
      words_[last / 64] |= tail & is_split;
      for (unsigned word = first / 64 + 1; word < last / 64; ++word) words_[word] = kAll;
    }
  }

 private:
  static constexpr std::uint64_t kAll = ~std::uint64_t{0};

  int width_;
  int height_;
  std::vector<std::uint64_t> words_;
  std::vector<int> reaches_;  ///< Along the row that is so many from the disc's centre.
};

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
  TakenPixels taken(params);
  std::vector<Point2> corners;
  for (int start = 0; const int end : ends) {
    int kept = start;
    for (int index = start; index < end; ++index) {
      sorted[kept] = sorted[index];
      kept += taken.has(sorted[index].pixel) ? 0 : 1;
    }
    const std::span bin(sorted.begin() + start, sorted.begin() + kept);
    std::ranges::sort(bin, [](Peak2x2 one, Peak2x2 other) { return is_stronger(one, other); });
    for (const Peak2x2& peak : bin) {
      if (taken.has(peak.pixel)) continue;
      const int x = peak.pixel % params.width;
      const int y = peak.pixel / params.width;
      taken.take_disc(x, y);
      corners.push_back({static_cast<float>(x), static_cast<float>(y)});
      if (std::ssize(corners) == params.max_corners) return corners;
    }
    start = end;
  }
  return corners;
}

}  // namespace saccade::detail
