#include "slam/backend/point_ransac.hpp"

#include <algorithm>
#include <random>

#include "core/rigid.hpp"
#include "core/vec3.hpp"
#include "rgbd/kernels/depth.h"

namespace saccade::detail {
namespace {

using namespace vec3;

// Enough for one true match in six. Most samples end at the test of their sides.
constexpr int kMostSamples = 1500;
// The search stops after this many samples that were expected to hold only true matches.
constexpr double kCleanSamples = 10;
constexpr int kRefits = 2;

/// In metres: a corner's place is a few pixels off, and its depth is noisy.
float tolerance(const PointMatch& match) {
  constexpr float kFloor = 0.01F;
  constexpr float kByDepth = 0.015F;
  const float depth = std::max(match.in_first.z, match.in_second.z);
  return kFloor + kByDepth * depth + depth_noise(depth);
}

/// A rigid motion keeps lengths, and a short side leaves the turn to noise.
bool is_sound_side(const PointMatch& from, const PointMatch& to) {
  const float slack = tolerance(from) + tolerance(to);
  const float side = length(to.in_first - from.in_first);
  return side > 2 * slack && std::abs(side - length(to.in_second - from.in_second)) < slack / 2;
}

Pose least_squares(std::span<const PointMatch> matches) {
  std::vector<Position> firsts;
  std::vector<Position> seconds;
  for (const auto& [first, second] : matches) {
    firsts.push_back({first.x, first.y, first.z});
    seconds.push_back({second.x, second.y, second.z});
  }
  return fit_rigid(seconds, firsts).motion;
}

}  // namespace

std::vector<PointMatch> agreeing(std::span<const PointMatch> matches,
                                 const Pose& first_from_second) {
  std::vector<PointMatch> inliers;
  for (const PointMatch& match : matches) {
    const Vec3 miss = first_from_second * match.in_second - match.in_first;
    if (dot(miss, miss) < square(tolerance(match))) inliers.push_back(match);
  }
  return inliers;
}

Consensus find_consensus(std::span<const PointMatch> matches) {
  Consensus best;
  if (matches.size() < 3) return best;
  std::minstd_rand random;
  double clean_share = 0;
  for (int drawn = 0; drawn < kMostSamples && drawn * clean_share < kCleanSamples; ++drawn) {
    std::array<PointMatch, 3> sample;
    for (PointMatch& match : sample) match = matches[random() % matches.size()];
    const auto& [a, b, c] = sample;
    if (!is_sound_side(a, b) || !is_sound_side(b, c) || !is_sound_side(c, a)) continue;
    Consensus fit{least_squares(sample)};
    fit.inliers = agreeing(matches, fit.first_from_second);
    if (fit.inliers.size() <= best.inliers.size()) continue;
    for (int refit = 0; refit < kRefits && fit.inliers.size() >= sample.size(); ++refit) {
      fit.first_from_second = least_squares(fit.inliers);
      fit.inliers = agreeing(matches, fit.first_from_second);
    }
    if (fit.inliers.size() <= best.inliers.size()) continue;
    best = std::move(fit);
    clean_share = std::pow(static_cast<double>(best.inliers.size()) / matches.size(), 3);
  }
  return best;
}

}  // namespace saccade::detail
