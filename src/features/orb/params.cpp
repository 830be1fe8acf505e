#include "features/orb/params.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numbers>

#include "core/checks.hpp"
#include "features/orb/learned_pairs.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

// Ordering a level's features takes time quadratic in their number.
constexpr int kMaxOrbFeatures = 1 << 20;
constexpr int kMaxPatchSize = 255;  // In pixels. Moments and rotated points then fit an int.
constexpr int kLearnedPatchSize = 31;
constexpr float kMaxScaleFactor = 4;

struct Point {
  int x, y;

  friend bool operator==(const Point&, const Point&) = default;
};
using Points = std::array<Point, kOrbPoints>;

/// cv::RNG. Descriptors are interchangeable only if their points are drawn as OpenCV draws them.
class MultiplyWithCarry {
 public:
  explicit MultiplyWithCarry(std::uint64_t seed) : state_(seed) {}

  int below(std::uint32_t end) {
    state_ = (state_ & 0xffffffffU) * 4164903690U + (state_ >> 32);
    return static_cast<int>(static_cast<std::uint32_t>(state_) % end);
  }

 private:
  std::uint64_t state_;
};

Points paired_points(int patch_size) {
  MultiplyWithCarry random(0x34985739);
  const auto coordinate = [&](int index) {
    const int half = patch_size / 2;
    return patch_size == kLearnedPatchSize ? kLearnedPairs[index]
                                           : random.below(2 * half + 1) - half;
  };
  Points points{};
  for (int at = 0; at < kOrbPoints; ++at) points[at] = {coordinate(2 * at), coordinate(2 * at + 1)};
  return points;
}

/// Draws tuples of distinct points. A tuple of three leaves its fourth point at the centre.
Points tuples_of(const Points& pool, int tuple_size) {
  MultiplyWithCarry random(0x12345678);
  Points points{};
  for (auto* tuple = points.begin(); tuple != points.end(); tuple += kOrbTuplePoints) {
    for (auto* point = tuple; point != tuple + tuple_size;) {
      *point = pool[random.below(kOrbPoints)];
      if (std::find(tuple, point, *point) == point) ++point;
    }
  }
  return points;
}

Points pattern_points(const OrbOptions& options) {
  const Points pairs = paired_points(options.patch_size);
  return options.wta_k == 2 ? pairs : tuples_of(pairs, options.wta_k);
}

/// The rows up to the diagonal follow the circle, and the rest mirror them.
void fill_disc(int radius, int* half_widths) {
  const int diagonal = static_cast<int>(std::ceil(radius / std::numbers::sqrt2));
  for (int dy = 0; dy <= diagonal; ++dy) {
    half_widths[dy] = static_cast<int>(std::lrint(std::sqrt(radius * radius - dy * dy)));
  }
  for (int dy = radius, column = 0; dy >= diagonal; --dy, ++column) {
    while (half_widths[column] == half_widths[column + 1]) ++column;
    half_widths[dy] = column;
  }
}

}  // namespace

void check_orb_options(const OrbOptions& options) {
  if (options.max_features > kMaxOrbFeatures) {
    throw LimitExceeded(
        fmt::format("max_features is {}; the limit is {}", options.max_features, kMaxOrbFeatures));
  }
  check_range("max_features", options.max_features, 1, kMaxOrbFeatures);
  check_range("levels", options.levels, 1, kOrbMaxLevels);
  check_range("first_level", options.first_level, 0, options.levels - 1);
  check_range("edge", options.edge, 0, std::numeric_limits<short>::max());
  check_range("wta_k", options.wta_k, 2, kOrbTuplePoints);
  check_range("patch_size", options.patch_size, 2, kMaxPatchSize);
  check_range("fast_threshold", options.fast_threshold, 0, kFastScores - 1);
  const bool shrinks = options.scale_factor > 1 && options.scale_factor <= kMaxScaleFactor;
  if (!shrinks) {
    throw InvalidArgument(fmt::format("scale_factor is {}; give more than 1 and at most {}",
                                      options.scale_factor, kMaxScaleFactor));
  }
}

OrbParams make_orb_params(const OrbOptions& options) {
  int farthest = 0;
  for (const auto [x, y] : pattern_points(options)) farthest = std::max(farthest, x * x + y * y);
  return {.levels = options.levels,
          .max_features = options.max_features,
          .border = std::max(options.edge, kFastRadius),
          .threshold = options.fast_threshold,
          .harris = options.score == OrbScore::harris,
          .spread = options.spread,
          .subpixel = options.subpixel,
          .wta_k = options.wta_k,
          .patch_size = options.patch_size,
          // The excess over a half covers the error of a fixed-point rotation.
          .pattern_radius = static_cast<int>(std::sqrt(farthest) + 0.501)};
}

OrbPattern make_orb_pattern(const OrbOptions& options) {
  constexpr int kBytePoints = kOrbPoints / kOrbBytes;
  const Points points = pattern_points(options);
  OrbPattern pattern{};
  for (int at = 0; at < kOrbPoints; ++at) {
    const int position = at % kBytePoints * kOrbBytes + at / kBytePoints;
    pattern.x[position] = points[at].x;
    pattern.y[position] = points[at].y;
  }
  fill_disc(options.patch_size / 2, pattern.disc);
  return pattern;
}

}  // namespace saccade::detail
