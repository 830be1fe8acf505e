// Generated scenes with known surfaces: the truth for the tests, the demo and the benchmark.
// The world has a camera's axes (x right, y down, z ahead), so the identity is a sensible pose.
#pragma once

#include <vector>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::scene {

enum class Shape {
  box,
  hollow_box,  ///< Free inside and solid outside: a room's walls, floor and ceiling.
  sphere,      ///< Its radius is half_size.x.
  cylinder,    ///< Upright, with flat ends. Its radius is half_size.x.
};

struct Solid {
  Shape shape = Shape::box;
  Vec3 half_size;
  Pose solid_from_world;  ///< The solid's own frame is at its centre.
  Rgb color;
  float grain = 1;     ///< Its texture is this many times as coarse as a room's.
  bool moves = false;  ///< Its texture is then fixed to it, and not to the world.
};

/// The union of its solids.
using Scene = std::vector<Solid>;

/// A room 4 m wide (x), 3.5 m long (z) and 2.5 m high, furnished along all four walls.
/// The origin is in its middle, 1.4 m above the floor.
Scene furnished_room();

/// In metres.
inline constexpr float kWallDistance = 1.5F;

/// The plane z = kWallDistance and nothing else: its depth leaves three motions open.
Scene bare_wall();

/// A hall of 11 m by 11 m around a block, with crates, drums and balls along its walls.
Scene ring_hall();

/// The world_from_camera after that share of a 20 m lap of the hall, looking ahead and outwards.
Pose lap_pose(double laps);

/// A Kinect's camera (a focal length of 525 at 640 pixels), scaled to the width, with square
/// pixels.
Camera default_camera(int width = 640, int height = 480);

/// The world_from_camera of a person who strolls about the furnished room and turns once in about
/// 800 frames: about 1 cm and 0.5 degrees a frame, with tremor. Frame 0 is not the identity.
Pose hand_held_pose(int frame);

/// Two people who pace across the view of hand_held_pose(), a metre from it, from its first frame.
/// Together they hide up to half of it.
Scene walkers(int frame);
Scene with_walkers(Scene scene, int frame);

/// The distance in metres to the nearest surface: positive in free space, negative inside a solid.
float signed_distance(const Scene& scene, const Vec3& point);

/// The mean distance in metres from the vertices to the scene's surface; NaN for an empty mesh.
/// Nothing is fitted. A map that began with no prior is in the frame of its first camera, so its
/// `world_from_mesh` is that camera's true pose.
double mean_surface_error(const Scene& scene, const Mesh& mesh, const Pose& world_from_mesh);

}  // namespace saccade::scene
