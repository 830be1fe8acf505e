// Place recognition: ORB descriptors vote for keyframes, and RANSAC verifies each and gives a pose.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "saccade/features.hpp"
#include "saccade/matching.hpp"
#include "slam/backend/point_ransac.hpp"
#include "slam/map/keyframe.hpp"

namespace saccade::detail {

struct Place {
  int keyframe = 0;
  Consensus fit;  ///< The keyframe is its first camera, and the frame its second.
};

/// Call describe() for a view, and then find() its landmarks.
class PlaceRecognizer {
 public:
  explicit PlaceRecognizer(const Device& device);

  Landmarks describe(const Snapshot& view);

  /// The pose that most matches between two views agree on, if enough do. `known` is the first.
  std::optional<Consensus> match(const Landmarks& known, const Landmarks& seen);

  /// The few of the `candidates` with which the most landmarks agree on a pose, best first.
  std::vector<Place> find(const Landmarks& seen, std::span<const Keyframe> keyframes,
                          std::span<const int> candidates);

 private:
  std::vector<int> shortlist(const Landmarks& seen, std::span<const Keyframe> keyframes,
                             std::span<const int> candidates);

  Orb orb_;
  Matcher vote_matcher_;
  Matcher pair_matcher_;
  std::vector<OrbDescriptor> pooled_;  // The descriptors of all candidates.
  std::size_t searches_ = 0;
  std::vector<int> owners_;  // The keyframe of each of those.
};

}  // namespace saccade::detail
