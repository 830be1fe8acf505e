// Catches a wrong depth scale, which would otherwise show only as lost frames or a tiny map.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "saccade/sequence.hpp"

namespace saccade::detail {

/// A sequence's frame, which has no padding, with 0 for no reading.
std::vector<float> metres_of(const DepthView& depth);

/// What the user and the recording have said about depth.
struct DepthClaims {
  std::optional<float> min_depth;  ///< Set if the user gave it.
  std::optional<float> max_depth;  ///< Set if the user gave it.
  bool scale_is_known = false;     ///< The layout's own, and neither a guess nor the user's.
};

/// Judges the first frame that is not blank, by its median depth.
class DepthUnitsCheck {
 public:
  explicit DepthUnitsCheck(const DepthClaims& claims) : claims_(claims) {}

  /// Throws InvalidArgument if the units look wrong, and returns a warning if they might be.
  std::optional<std::string> check(const SequenceFrame& frame, float depth_scale);

 private:
  DepthClaims claims_;
  bool judged_ = false;
};

}  // namespace saccade::detail
