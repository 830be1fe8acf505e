// A view that the map keeps: to track colour against, to recognise, and to fuse again.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "rgbd/kernels/color.h"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// A frame at the tracker's size, with its colour seen from where its depth is.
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

/// How the camera had moved on from a frame's pose when its colour was taken.
struct ColorMotion {
  Twist delay;    ///< At the row through the principal point.
  Twist readout;  ///< Between the first row and the last.
};

struct Keyframe {
  Pose world_from_camera;
  ColorMotion color_motion{};
  float range = 1;  ///< Its median depth, in metres.
  Snapshot view;
  Landmarks landmarks;
};

/// The frame's readings. Where `model`, the map as seen from there, agrees with one, it takes its
/// place, having far less noise; the rest of the map may be from another lap of a loop.
/// `model` and `colors` may be empty.
Snapshot make_snapshot(const Camera& camera, float max_depth, std::span<const float> readings,
                       std::span<const float> model, std::span<const PackedColor> colors);

float median_depth(const Snapshot& view);

/// How differently two cameras see what is `range` metres away, in radians.
double view_distance(const Pose& first_from_second, float range);

}  // namespace saccade::detail
