#include "slam/backend/point_ransac.hpp"

#include <algorithm>
#include <array>

#include "core/rigid.hpp"
#include "core/vec3.hpp"
#include "rgbd/kernels/depth.h"
#include "robust/lo_ransac.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

// The last is enough for one inlier in six. Most samples are rejected early, by preserves_length().
constexpr Rounds kRansacRounds{.first_size = 8, .max_size = 64, .max_iterations = 1500};
constexpr int kSampleSize = 3;
// Sampling stops once this many of the samples drawn are expected to have held only inliers.
constexpr double kExpectedInlierSamples = 10;
// The least-squares refits of each round's best model.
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

/// The model for lo_ransac().
struct RigidModel {
  struct Hypothesis {
    Consensus fit;
    float score = 0;
  };

  [[nodiscard]] std::array<Hypothesis, 1> draw(int first, int end, float score_to_beat) const {
    Hypothesis found;
    for (int number = first; number < end; ++number) {
      std::array<int, kMaxSampleSize> indices{};
      draw_indices(0, number, kSampleSize, count(), indices.data());
      const std::array sample{matches[indices[0]], matches[indices[1]], matches[indices[2]]};
      const auto& [a, b, c] = sample;
      if (!preserves_length(a, b) || !preserves_length(b, c) || !preserves_length(c, a)) continue;
      Consensus fit{least_squares(sample)};
      fit.inliers = inliers_of(matches, fit.first_from_second);
      const auto score = static_cast<float>(fit.inliers.size());
      if (score > std::max(found.score, score_to_beat)) found = {std::move(fit), score};
    }
    return {found};
  }

  void optimize_locally(const Hypothesis& hypothesis) {
    Consensus fit = hypothesis.fit;
    for (int refit = 0; refit < kRefits && fit.inliers.size() >= kSampleSize; ++refit) {
      fit.first_from_second = least_squares(fit.inliers);
      fit.inliers = inliers_of(matches, fit.first_from_second);
    }
    if (fit.inliers.size() > best.inliers.size()) best = std::move(fit);
  }

  [[nodiscard]] bool is_confident(int samples_drawn) const {
    const auto inliers = static_cast<int>(best.inliers.size());
    return samples_drawn * all_inlier_chance(kSampleSize, inliers, count()) >=
           kExpectedInlierSamples;
  }

  [[nodiscard]] int count() const { return std::min<int>(matches.size(), kMaxSubsetSize); }

  std::span<const PointMatch> matches;
  Consensus best{};
};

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
  RigidModel model{matches};
  if (matches.size() >= kSampleSize) lo_ransac(model, kRansacRounds);
  return std::move(model.best);
}

}  // namespace saccade::detail
