// Tells from their corners whether two images are a rectified pair.
#pragma once

#include <optional>
#include <string>

#include "imgproc/views.hpp"
#include "saccade/tracks.hpp"

namespace saccade::detail {

/// How the left image's corners lie in the right image, in pixels.
struct PairOffsets {
  float row_error = 0;       ///< It is the median distance between a corner's two rows.
  float swapped_share = 0;   ///< This share of the corners lie to the right, where none should.
  float near_disparity = 0;  ///< A tenth of the corners have a larger one.
};

/// Rows that are further apart than this cannot be matched.
inline constexpr float kMaxRowError = 2;

/// Checks that there are two images of one size.
void check_stereo_images(const GreyView& left, const GreyView& right, Backend backend);

class PairCheck {
 public:
  explicit PairCheck(const Device& device);

  /// It gives nothing if too few corners can be followed.
  [[nodiscard]] std::optional<PairOffsets> measure(const GreyView& left, const GreyView& right);

 private:
  PointTracker tracker_;
};

/// Why such images cannot be matched; empty if they can.
std::string fault_of(const PairOffsets& offsets);
/// Why they match badly; empty if there is no such cause.
std::string doubt_of(const PairOffsets& offsets, int max_disparity);

}  // namespace saccade::detail
