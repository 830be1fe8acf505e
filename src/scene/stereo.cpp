#include "scene/stereo.hpp"

#include <algorithm>
#include <cmath>

#include "core/rigid.hpp"
#include "scene/render.hpp"

namespace saccade::scene {
namespace {

// In metres.
constexpr double kCameraHeight = 1.65;
constexpr double kSight = 110;

Pose turned(double pitch, double yaw, double roll) {
  return {detail::to_rotation({pitch / 2, yaw / 2, roll / 2, 1})};
}

/// The middle of the lane at that z, on the ground and looking along it.
Pose lane_pose(double z) {
  const double slope = 0.5 * std::cos(z / 60) + 0.2 * std::cos(z / 23);
  Pose pose = turned(0, 2 * std::tan(std::atan(slope) / 2), 0);
  pose.translation = {30 * std::sin(z / 60) + 4.6 * std::sin(z / 23), kCameraHeight, z};
  return pose;
}

double distance_at(int frame) { return 0.94 * frame + 8 * std::sin(frame / 30.0); }

/// A number from 0 to 1 that looks random.
double scattered(int index, int purpose) {
  const double value = 43758.5453 * std::sin(12.9898 * index + 78.233 * purpose);
  return value - std::floor(value);
}

/// It stands on the ground, that far to the right of the lane.
Solid beside_lane(Shape shape, double z, double side, Vec3 size, float grain, bool moves = false) {
  const Pose world_from_solid = lane_pose(z) * Pose{.translation = {side, -size.y / 2, 0}};
  return {shape,
          {size.x / 2, size.y / 2, size.z / 2},
          inverse(world_from_solid),
          {235, 230, 220},
          grain,
          moves};
}

}  // namespace

StereoRig rig_of(const Camera& camera, double baseline) {
  return {camera, camera, {.translation = {-baseline, 0, 0}}};
}

StereoRig car_rig(int width) {
  const float scale = static_cast<float>(width) / 1242;
  return rig_of({720 * scale, 720 * scale, 610 * scale, 173 * scale, width, width * 375 / 1242},
                0.54);
}

StereoImages render_stereo(const Scene& scene, const StereoRig& rig, const Pose& world_from_left,
                           std::uint64_t seed) {
  constexpr float kNoise = 1.5F;
  return {render_grey(scene, rig.left, world_from_left, 1, kNoise, 2 * seed),
          render_grey(scene, rig.right, world_from_left * inverse(rig.right_from_left), 0.95F,
                      kNoise, 2 * seed + 1)};
}

Image<float> render_disparity(const Scene& scene, const StereoRig& rig,
                              const Pose& world_from_left) {
  Image<float> disparity = render_metres(scene, rig.left, world_from_left);
  const auto focal_baseline = static_cast<float>(-rig.left.fx * rig.right_from_left.translation[0]);
  for (float& value : disparity) value = std::isfinite(value) ? focal_baseline / value : value;
  return disparity;
}

Pose drive_pose(int frame) {
  const Pose sway = turned(0.006 * std::sin(0.9 * frame) + 0.004 * std::sin(0.23 * frame),
                           0.003 * std::sin(0.5 * frame), 0.008 * std::sin(0.37 * frame));
  const Pose raised{.translation = {0.3 * std::sin(0.07 * frame),
                                    0.02 * std::sin(0.8 * frame) - kCameraHeight, 0}};
  return lane_pose(distance_at(frame)) * raised * sway;
}

Scene street(int frame) {
  const double here = distance_at(frame);
  Scene scene{{Shape::box,
               {2000, 1, 2000},
               {.translation = {0, -kCameraHeight - 1, -here}},
               {150, 150, 150},
               6}};
  const auto each_near = [&](double spacing, double shift, double reach, const auto& add) {
    for (auto index = static_cast<int>(std::floor((here - shift - 15) / spacing));
         index * spacing + shift < here + reach; ++index)
      add(index, index * spacing + shift);
  };
  for (const int side : {-1, 1}) {
    each_near(13, 3 * side, kSight, [&](int index, double z) {
      const auto vary = [&](int purpose) {
        return static_cast<float>(scattered(index, 5 * side + purpose));
      };
      if (vary(0) > 0.25F) {
        scene.push_back(beside_lane(Shape::box, z, side * (14 + 6 * vary(1)),
                                    {8, 5 + 9 * vary(2), 8 + 4 * vary(3)}, 5));
      }
      scene.push_back(beside_lane(Shape::cylinder, z + 6, side * 7.5, {0.4F, 5, 0.4F}, 2));
    });
    each_near(170, 40 * side, 900, [&](int index, double z) {
      scene.push_back(beside_lane(Shape::box, z, side * (150 + 100 * scattered(index, side)),
                                  {70, 90, 70}, 60));
    });
  }
  each_near(45, -1.1 * frame, kSight, [&](int /*index*/, double z) {
    scene.push_back(beside_lane(Shape::box, z, -3.5, {1.8F, 1.5F, 4.4F}, 2, true));
  });
  each_near(90, 1.15 * frame - 25, kSight, [&](int /*index*/, double z) {
    scene.push_back(beside_lane(Shape::box, z, 4, {2.5F, 3.6F, 12}, 2, true));
  });
  scene.push_back(
      beside_lane(Shape::box, here + 13 + 2 * std::sin(frame / 20.0), 0, {2, 2.4F, 5}, 2, true));
  return scene;
}

}  // namespace saccade::scene
