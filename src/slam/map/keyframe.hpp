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
#include "tracking/coarse_alignment.hpp"

namespace saccade::detail {

/// A frame at the tracker's size, with its colour registered to its depth.
struct Snapshot {
  Camera camera;
  Image<std::uint16_t> depth;
  float units_per_metre = 1;
  Image<Rgb> color;  ///< Empty if the frame had none.
  /// The depth as it was measured, with none of the model's. A saved map does not keep it.
  CoarseDepth readings;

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

  [[nodiscard]] std::size_t memory_held() const {
    return view.depth.size() * sizeof(std::uint16_t) + view.color.size() * sizeof(Rgb) +
           view.readings.metres.size() * sizeof(float) +
           landmarks.points.size() * (sizeof(Vec3) + sizeof(OrbDescriptor));
  }
};

/// `model` is the volume's depth, raycast from the frame's pose. It replaces each reading that it
/// agrees with, as it has far less noise. Elsewhere it may show another lap of a loop, so the
/// reading stays. `model` and `colors` may be empty.
Snapshot make_snapshot(ThreadPool& threads, const Camera& camera, float max_depth,
                       std::span<const float> readings, std::span<const float> model,
                       std::span<const PackedColor> colors);

/// In metres, over a sample of the pixels.
float median_depth(const Snapshot& view);

/// `readout` is the camera's motion between the first row and the last.
CoarseView coarse_view_of(const Snapshot& view, const Twist& readout = {});

}  // namespace saccade::detail
