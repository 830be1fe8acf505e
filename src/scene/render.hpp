// What a camera sees of a scene. Each call uses one thread, and any number may run side by side.
#pragma once

#include <cstdint>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"
#include "scene/scene.hpp"

namespace saccade::scene {

/// The scale of rendered depth, as in TUM's recordings.
inline constexpr float kDepthUnitsPerMetre = 5000;

/// Exact depth, rounded to whole units; 0 where nothing is within 13 m.
Image<std::uint16_t> render_depth(const Scene& scene, const Camera& camera,
                                  const Pose& world_from_camera);

/// Depth as a Kinect gives it: noise with sigma = 1.2 mm + 1.9 mm * (z - 0.4)^2 (Nguyen, Izadi and
/// Lovell 2012), and no reading on either side of a jump in depth. A pixel's noise depends on the
/// seed and its position alone. Give each frame its own seed, such as its number.
Image<std::uint16_t> render_kinect_depth(const Scene& scene, const Camera& camera,
                                         const Pose& world_from_camera, std::uint64_t seed);

/// Anti-aliased colour, registered to the depth and rich in corners. Surfaces are matt and the
/// light is fixed, so a point has the same colour from every side. Empty space is black.
Image<Rgb> render_color(const Scene& scene, const Camera& camera, const Pose& world_from_camera);

/// That colour as grey, times `gain`, with noise of so many grey levels. Give each image its own
/// seed.
Image<std::uint8_t> render_grey(const Scene& scene, const Camera& camera,
                                const Pose& world_from_camera, float gain, float noise,
                                std::uint64_t seed);

/// Exact depth at any distance; infinity where there is nothing.
Image<float> render_metres(const Scene& scene, const Camera& camera, const Pose& world_from_camera);

/// Bends depth like a bowl, as a poor calibration does: a pixel whose ray has the slope s reads 1%
/// s^2 too far. That is enough to make a tracker drift by 2%.
void bend_depth(Image<std::uint16_t>& depth, const Camera& camera);

/// Rendered depth as the library takes it.
inline DepthView depth_view(const Image<std::uint16_t>& depth) {
  return {depth.view(), kDepthUnitsPerMetre};
}

}  // namespace saccade::scene
