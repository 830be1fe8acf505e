// Recognises which keyframes a frame shows, and from where.
#pragma once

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

class PlaceRecognizer {
 public:
  explicit PlaceRecognizer(const Device& device);

  Landmarks describe(const Snapshot& view);

  /// The few of the `candidates` with which the most landmarks agree on a pose, best first.
  std::vector<Place> find(const Landmarks& seen, std::span<const Keyframe> keyframes,
                          std::span<const int> candidates);

 private:
  std::vector<int> shortlist(const Landmarks& seen, std::span<const Keyframe> keyframes,
                             std::span<const int> candidates);

  Orb orb_;
  Matcher nearest_;
  Matcher pairing_;
  std::vector<OrbDescriptor> pooled_;
  std::vector<int> owners_;
};

}  // namespace saccade::detail
