// The colour that goes with a depth frame.
#pragma once

#include <optional>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade {

/// With empty pixels, the frame has no colour.
struct ColorView {
  ImageView<Rgb> pixels;  ///< At least 2x2.
  bool is_bgr = false;    ///< Whether blue comes first, as in a cv::Mat.
  /// By default the depth's camera, scaled to the pixels' size.
  std::optional<Camera> camera = std::nullopt;
  Pose color_from_depth{};
  /// Whether the two fields above are right to about a pixel. If not, the colour is still fused
  /// and used to recognise places, but does not move the tracker.
  bool registered = true;
  /// How long after the depth it was taken, as a share of the time since the last frame: -1 to 1.
  float delay = 0;
};

}  // namespace saccade
