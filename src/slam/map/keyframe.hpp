// A keyframe is a view that the map keeps, as a photometric reference, for place recognition, and
// to fuse again after a loop closure.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "rgbd/kernels/color.h"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// A frame at the tracker's size, with its colour registered to its depth.
struct Snapshot {
  Camera camera;
  Image<std::uint16_t> depth;
  float units_per_metre = 1;
  Image<Rgb> color;  ///< Empty if the frame had none.

  [[nodiscard]] DepthView depth_view() const { return {depth.view(), units_per_metre}; }
  [[nodiscard]] bool has_color() const { return color.size() > 0; }
};

using OrbDescriptor = std::array<std::uint8_t, 32>;

/// ORB's keypoints that have depth.
struct Landmarks {
  std::vector<Vec3> points;  ///< In the camera's frame.
  std::vector<OrbDescriptor> descriptors;
};

/// The camera's motion while a frame's colour was taken, for rolling-shutter compensation.
struct ColorMotion {
  Twist delay;    ///< From the frame's pose to the row through the principal point.
  Twist readout;  ///< Between the first row and the last.
};

struct Keyframe {
  Pose world_from_camera;
  ColorMotion color_motion{};
  float range = 1;  ///< Its median depth, in metres.
  Snapshot view;
  Landmarks landmarks;
};

/// `model` is the volume's depth, raycast from the frame's pose. It replaces each reading that it
/// agrees with, as it has far less noise. Elsewhere it may show another lap of a loop, so the
/// reading stays. `model` and `colors` may be empty.
Snapshot make_snapshot(const Camera& camera, float max_depth, std::span<const float> readings,
                       std::span<const float> model, std::span<const PackedColor> colors);

/// In metres, over a sample of the pixels.
float median_depth(const Snapshot& view);

/// How differently two cameras see what is `range` metres away, in radians:
/// hypot(the angle of the rotation, the length of the translation / range).
double view_distance(const Pose& first_from_second, float range);

}  // namespace saccade::detail
