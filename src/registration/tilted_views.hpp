// The second try (Morel and Yu 2009). ORB survives turns and some zoom, but little foreshortening.
// So each image is drawn as a tilted or distant camera would see it, and matched with the other.
#pragma once

#include <vector>

#include "registration/stages.hpp"
#include "runtime/pinned_pool.hpp"
#include "saccade/homography.hpp"
#include "saccade/matching.hpp"

namespace saccade::detail {

/// How much the pair is shrunk before it is tilted: 1 or more.
float view_shrinkage(const PairOrder& pair);

class TiltedViews {
 public:
  TiltedViews(const Device& device, const OrbOptions& orb, const MatcherOptions& matcher,
              const HomographyOptions& fit);

  /// Rough maps between the images that `stages` holds, the best supported first.
  std::vector<PlaneMap> search(Stages& stages, const PairOrder& pair);

 private:
  Orb orb_;
  Matcher matcher_;
  HomographyEstimator estimator_;
  PinnedPool canvases_;
};

}  // namespace saccade::detail
