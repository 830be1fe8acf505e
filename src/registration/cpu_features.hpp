// What Registration's two tries share on the CPU.
#pragma once

#include <vector>

#include "features/orb/cpu_orb.hpp"
#include "match/cpu_matcher.hpp"

namespace saccade::detail {

/// The ORB features of some images, with room for max_features rows of each.
class CpuFeatures {
 public:
  CpuFeatures(ThreadPool& pool, const OrbOptions& options, int images);

  /// Describes the images from the one numbered `first` on.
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
