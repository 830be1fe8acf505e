// The colour that goes with a depth frame.
#pragma once

#include <optional>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade {

/// A view of the colour image of an RGB-D frame, with its calibration. If `pixels` is empty, the
/// frame has no colour.
struct ColorView {
  /// The image has 8 bits a channel, at least 2x2 pixels and at most 1 GiB with its padding. Its
  /// size need not be the depth frame's.
  ImageView<Rgb> pixels;
  /// Set this if blue comes first in each pixel, as in a cv::Mat.
  bool is_bgr = false;
  /// The colour camera's intrinsics, whose width and height must be those of `pixels`. By default
  /// the depth camera is scaled to that size.
  std::optional<Camera> camera = std::nullopt;
  /// The extrinsics: the rigid motion from the depth camera's frame to the colour camera's, in
  /// metres. The default suits colour that is already aligned to depth.
  Pose color_from_depth{};
  /// Clear this unless `camera` and `color_from_depth` are right to about a pixel. The tracker then
  /// leaves out its photometric term, but the colour is still fused, checks the pose and recognises
  /// places.
  bool registered = true;
  /// How long after the depth the colour was taken, as a fraction of the time since the last frame,
  /// from -1 to 1. Slam compensates for the camera's motion over that time.
  float delay = 0;
};

}  // namespace saccade
