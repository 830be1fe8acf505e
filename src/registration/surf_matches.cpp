#include "registration/surf_matches.hpp"

#include <algorithm>
#include <array>

namespace saccade::detail {

const KeypointMatches& SurfMatches::match(const GreyView* first, const GreyView& second) {
  Features features;
  if (first != nullptr) {
    std::vector<Features> both = surf_.detect_batch(std::array{*first, second});
    keep_first(std::move(both[0]));
    features = std::move(both[1]);
  } else {
    features = surf_.detect(second);
  }
  matches_.pairs.clear();
  matches_.distances.clear();
  for (const Match& match : matcher_.match(first_.descriptors(), features.descriptors())) {
    const Keypoint& from = first_.keypoints()[match.query];
    const Keypoint& to = features.keypoints()[match.train];
    matches_.pairs.push_back({from.x, from.y, to.x, to.y});
    matches_.distances.push_back(match.distance);
  }
  return matches_;
}

void SurfMatches::keep_first(Features features) {
  first_ = std::move(features);
  // A blob has little texture inside, so its patch must include its edge. No patch is larger than
  // those of ORB's keypoints.
  constexpr float kPatchPerFilter = 2;
  constexpr float kLargestPatch = 4 * kOrbPatchSize;
  matches_.keypoints.clear();
  for (const Keypoint& keypoint : first_.keypoints()) {
    matches_.keypoints.push_back(
        {keypoint.x, keypoint.y,
         std::clamp(kPatchPerFilter * keypoint.size, kOrbPatchSize, kLargestPatch)});
  }
}

}  // namespace saccade::detail
