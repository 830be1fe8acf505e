// Finds which images overlap. Keypoints and correlation only make guesses; each link has passed
// Registration's test of the whole overlap.
#pragma once

#include <set>

#include "registration/model_search.hpp"
#include "stitching/link.hpp"

namespace saccade::detail {

class LinkFinder {
 public:
  LinkFinder(const Device& device, std::uint32_t seed);

  /// Links the pairs that keypoints suggest, and then tries to join the groups that are left.
  std::vector<Link> find(std::span<const ImagePyramid> images);
  /// Tests a pair that the other links place on each other.
  std::optional<Link> confirm(std::span<const ImagePyramid> images, int first, int second,
                              const Matrix3& guess);

 private:
  using Pair = std::pair<int, int>;

  /// All pairs of a few images. Among many, each one's likeliest partners.
  std::set<Pair> likely_pairs(std::span<const Features> features);
  void join_groups(std::span<const ImagePyramid> images, std::vector<Link>& links);
  std::optional<Link> test(std::span<const ImagePyramid> images, Pair pair,
                           const GivenGuesses& guesses);

  ThreadPool& pool_;
  Sift sift_;
  Matcher pair_matcher_;
  Matcher vote_matcher_;
  HomographyEstimator estimator_;
  ShiftSearch shifts_;
  ModelSearch search_;
};

}  // namespace saccade::detail
