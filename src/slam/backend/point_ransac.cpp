#include "slam/backend/point_ransac.hpp"

#include <algorithm>
#include <random>

#include "core/rigid.hpp"
#include "core/vec3.hpp"
#include "rgbd/kernels/depth.h"

namespace saccade::detail {
namespace {

using namespace vec3;

// This is enough for one inlier in six. Most samples are rejected early, by preserves_length().
constexpr int kMaxSamples = 1500;
// Sampling stops once this many of the samples drawn are expected to have held only inliers.
constexpr double kExpectedInlierSamples = 10;
// The least-squares refits of each new best model.
constexpr int kRefits = 2;

/// The inlier threshold, in metres. A keypoint is a few pixels off, and its depth is noisy.
float tolerance(const PointMatch& match) {
  constexpr float kFloor = 0.01F;
  constexpr float kByDepth = 0.015F;
  const float depth = std::max(match.in_first.z, match.in_second.z);
  return kFloor + kByDepth * depth + depth_noise(depth);
}

/// Tests a side of a sample's triangle. A rigid motion preserves its length. A short side fails
/// too, as it leaves the rotation to noise.
bool preserves_length(const PointMatch& from, const PointMatch& to) {
  const float slack = tolerance(from) + tolerance(to);
  const float side = length(to.in_first - from.in_first);
  return side > 2 * slack && std::abs(side - length(to.in_second - from.in_second)) < slack / 2;
}

Pose least_squares(std::span<const PointMatch> matches) {
  std::vector<Position> firsts;
  std::vector<Position> seconds;
  for (const auto& [first, second, keypoints] : matches) {
    firsts.push_back({first.x, first.y, first.z});
    seconds.push_back({second.x, second.y, second.z});
  }
  return fit_rigid(seconds, firsts).motion;
}

}  // namespace

std::vector<PointMatch> inliers_of(std::span<const PointMatch> matches,
                                   const Pose& first_from_second) {
  std::vector<PointMatch> inliers;
  for (const PointMatch& match : matches) {
    const Vec3 miss = first_from_second * match.in_second - match.in_first;
    if (dot(miss, miss) < square(tolerance(match))) inliers.push_back(match);
  }
  return inliers;
}

Consensus ransac_rigid(std::span<const PointMatch> matches) {
  Consensus best;
  if (matches.size() < 3) return best;
  std::minstd_rand random;
  double all_inlier_probability = 0;
  for (int drawn = 0;
       drawn < kMaxSamples && drawn * all_inlier_probability < kExpectedInlierSamples; ++drawn) {
    std::array<PointMatch, 3> sample;
    for (PointMatch& match : sample) match = matches[random() % matches.size()];
    const auto& [a, b, c] = sample;
    if (!preserves_length(a, b) || !preserves_length(b, c) || !preserves_length(c, a)) continue;
    Consensus fit{least_squares(sample)};
    fit.inliers = inliers_of(matches, fit.first_from_second);
    if (fit.inliers.size() <= best.inliers.size()) continue;
    for (int refit = 0; refit < kRefits && fit.inliers.size() >= sample.size(); ++refit) {
      fit.first_from_second = least_squares(fit.inliers);
      fit.inliers = inliers_of(matches, fit.first_from_second);
    }
    if (fit.inliers.size() <= best.inliers.size()) continue;
    best = std::move(fit);
    all_inlier_probability = std::pow(static_cast<double>(best.inliers.size()) / matches.size(), 3);
  }
  return best;
}

}  // namespace saccade::detail
