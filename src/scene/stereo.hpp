// What a stereo rig sees: in the furnished room, or on a drive through a town with traffic.
#pragma once

#include <cstdint>

#include "saccade/stereo.hpp"
#include "scene/scene.hpp"

namespace saccade::scene {

struct StereoImages {
  Image<std::uint8_t> left;
  Image<std::uint8_t> right;
};

/// A rectified rig of two such cameras.
StereoRig rig_of(const Camera& camera, double baseline);
/// KITTI's rig (1242x375, a focal length of 720 and a baseline of 54 cm), scaled to the width.
StereoRig car_rig(int width = 1242);

/// Both images have noise of 1.5 grey levels, and the right one is 5% darker. The rig's cameras may
/// be turned, but have no distortion. Give each frame its own seed.
StereoImages render_stereo(const Scene& scene, const StereoRig& rig, const Pose& world_from_left,
                           std::uint64_t seed);

/// The left image's exact disparities, in a rectified rig; infinity where there is only sky.
Image<float> render_disparity(const Scene& scene, const StereoRig& rig,
                              const Pose& world_from_left);

/// The world_from_camera of a car that goes about a metre a frame along a winding street, and
/// sways.
Pose drive_pose(int frame);

/// What is in sight at that frame: houses, posts and far towers; oncoming cars; a van that keeps
/// its distance ahead; and lorries that overtake slowly, filling up to a third of the view.
Scene street(int frame);

}  // namespace saccade::scene
