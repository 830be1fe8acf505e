// ORB detection and matching on the CPU, for both the first attempt and the tilted views.
#pragma once

#include <vector>

#include "features/orb/cpu_orb.hpp"
#include "match/cpu_matcher.hpp"

namespace saccade::detail {

/// Holds the ORB features of some images, with max_features rows for each. Call detect() for two
/// images before match() on them.
class CpuFeatures {
 public:
  CpuFeatures(ThreadPool& pool, const OrbOptions& options, int images);

  /// Detects features in `images`, and stores them as images `first`, `first + 1` and so on.
  void detect(std::span<const GreyView> images, int first = 0);
  /// The result lasts until the next call.
  std::span<const Match> match(const MatchFilter& filter, int query_image, int train_image);

  [[nodiscard]] int max_features() const { return max_features_; }
  [[nodiscard]] const OrbKeypoint* keypoints() const { return keypoints_.data(); }
  [[nodiscard]] const uint* descriptors() const { return descriptors_.data(); }
  [[nodiscard]] int count(int image) const { return counts_[image]; }

 private:
  int max_features_;
  CpuOrb orb_;
  CpuMatcher matcher_;
  std::vector<Keypoint> found_;
  std::vector<OrbKeypoint> keypoints_;
  std::vector<uint> descriptors_;
  std::vector<int> counts_;
  std::vector<Match> matches_;
};

}  // namespace saccade::detail
