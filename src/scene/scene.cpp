#include "scene/scene.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "scene/solid.hpp"

namespace saccade::scene {
namespace {

constexpr double kDegree = std::numbers::pi / 180;
constexpr float kFloorY = 1.4F;

enum Axis { x_axis, y_axis, z_axis };

Pose turn(Axis axis, double degrees) {
  const int first = (axis + 1) % 3;
  const int second = (axis + 2) % 3;
  Pose pose;
  pose.rotation[4 * first] = pose.rotation[4 * second] = std::cos(degrees * kDegree);
  pose.rotation[3 * second + first] = std::sin(degrees * kDegree);
  pose.rotation[3 * first + second] = -std::sin(degrees * kDegree);
  return pose;
}

/// Where a piece stands: the middle of its underside, and its turn about the vertical.
struct Place {
  float x = 0;
  float z = 0;
  float above_floor = 0;
  float degrees = 0;
};

Solid stand(Shape shape, const Place& place, const Vec3& size, Rgb color) {
  const Pose shift{.translation = {place.x, kFloorY - place.above_floor - size.y / 2, place.z}};
  return {shape, size * 0.5F, inverse(shift * turn(y_axis, place.degrees)), color};
}

Solid box(const Place& place, const Vec3& size, Rgb color) {
  return stand(Shape::box, place, size, color);
}

Solid ball(const Place& place, float diameter, Rgb color) {
  return stand(Shape::sphere, place, {diameter, diameter, diameter}, color);
}

Solid drum(const Place& place, float diameter, float height, Rgb color) {
  return stand(Shape::cylinder, place, {diameter, height, diameter}, color);
}

double wave(double amplitude, double period_frames, double phase, int frame) {
  return amplitude * std::sin(2 * std::numbers::pi * frame / period_frames + phase);
}

}  // namespace

Scene furnished_room() {
  constexpr Rgb kPlaster{226, 218, 200};
  constexpr Rgb kOak{200, 150, 96};
  constexpr Rgb kWalnut{150, 104, 72};
  constexpr Rgb kRed{214, 84, 72};
  constexpr Rgb kGreen{104, 176, 108};
  constexpr Rgb kBlue{92, 132, 204};
  constexpr Rgb kYellow{236, 200, 92};
  constexpr Rgb kWhite{240, 240, 236};
  // No part is thinner than 6 cm, so that 1 cm voxels can hold both of its sides.
  return {
      stand(Shape::hollow_box, {}, {4, 2.5, 3.5}, kPlaster),
      // Ahead: a desk with a monitor, a globe and books, under a shelf; a stool and a floor lamp.
      box({-0.1, 1.42, 0.68}, {1.6, 0.07, 0.66}, kOak),
      box({-0.68, 1.45}, {0.4, 0.68, 0.6}, kWalnut),
      box({0.64, 1.45}, {0.08, 0.68, 0.6}, kWalnut),
      drum({-0.15, 1.55, 0.75}, 0.12, 0.14, kWhite),
      box({-0.15, 1.55, 0.89, 12}, {0.56, 0.34, 0.08}, kBlue),
      ball({0.44, 1.42, 0.75}, 0.3, kGreen),
      box({-0.68, 1.38, 0.75, -25}, {0.3, 0.14, 0.22}, kRed),
      box({0.1, 1.64, 1.42}, {1.2, 0.06, 0.22}, kOak),
      drum({-0.3, 1.65, 1.48}, 0.16, 0.26, kYellow),
      box({0.35, 1.65, 1.48}, {0.34, 0.22, 0.18}, kRed),
      drum({0.15, 0.9}, 0.36, 0.45, kRed),
      drum({1.05, 1.48}, 0.08, 1.15, kWalnut),
      ball({1.05, 1.48, 1.12}, 0.36, kYellow),
      // To the right: a cabinet in the corner, a sofa under a picture and a low table.
      box({1.68, 1.42}, {0.64, 1.05, 0.66}, kWhite),
      box({1.68, 1.42, 1.05, 35}, {0.32, 0.3, 0.32}, kGreen),
      box({1.62, 0}, {0.76, 0.42, 1.5}, kBlue),
      box({1.89, 0, 0.42}, {0.22, 0.46, 1.5}, kBlue),
      box({1.6, 0.82}, {0.8, 0.62, 0.18}, kBlue),
      box({1.6, -0.82}, {0.8, 0.62, 0.18}, kBlue),
      box({1.64, -0.42, 0.42, 25}, {0.16, 0.36, 0.38}, kYellow),
      ball({1.58, 0.36, 0.4}, 0.34, kRed),
      box({1.95, 0.25, 1.15}, {0.1, 0.55, 0.7}, kGreen),
      box({1.9, -0.6, 1.2}, {0.2, 0.3, 0.4}, kWalnut),
      drum({0.8, -0.1}, 0.14, 0.34, kWalnut),
      drum({0.8, -0.1, 0.34}, 0.6, 0.07, kOak),
      // Behind: a potted tree, a sideboard with vases under a cupboard, and a pillar.
      drum({1.62, -1.38}, 0.42, 0.5, kRed),
      drum({1.62, -1.38, 0.5}, 0.08, 0.4, kWalnut),
      ball({1.62, -1.38, 0.85}, 0.6, kGreen),
      box({0.35, -1.52}, {1.3, 0.8, 0.46}, kWalnut),
      drum({0.78, -1.52, 0.8}, 0.2, 0.4, kBlue),
      ball({0.36, -1.5, 0.8}, 0.26, kWhite),
      box({-0.06, -1.52, 0.8, 40}, {0.24, 0.3, 0.24}, kYellow),
      box({0.3, -1.62, 1.4}, {0.7, 0.45, 0.26}, kOak),
      drum({-0.72, -1.55}, 0.3, 2.5, kWhite),
      ball({-0.45, -1.0}, 0.5, kBlue),
      // To the left: stacked crates, a bookcase and a barrel.
      box({-1.5, -1.28, 0, 20}, {0.66, 0.55, 0.62}, kOak),
      box({-1.54, -1.32, 0.55, -15}, {0.5, 0.4, 0.46}, kYellow),
      box({-1.56, -1.34, 0.95, 40}, {0.3, 0.3, 0.3}, kRed),
      box({-1.82, -0.6}, {0.36, 1.8, 0.07}, kWalnut),
      box({-1.82, 0.6}, {0.36, 1.8, 0.07}, kWalnut),
      box({-1.82, 0}, {0.36, 0.42, 1.14}, kWalnut),
      box({-1.82, 0, 0.85}, {0.36, 0.06, 1.14}, kWalnut),
      box({-1.82, 0, 1.3}, {0.36, 0.06, 1.14}, kWalnut),
      box({-1.82, 0, 1.74}, {0.36, 0.06, 1.14}, kWalnut),
      box({-1.86, -0.3, 0.42}, {0.28, 0.3, 0.4}, kGreen),
      ball({-1.82, 0.28, 0.42}, 0.3, kYellow),
      box({-1.87, 0.34, 0.91}, {0.26, 0.28, 0.3}, kRed),
      drum({-1.82, -0.2, 0.91}, 0.22, 0.26, kWhite),
      box({-1.87, -0.1, 1.36}, {0.26, 0.26, 0.5}, kBlue),
      drum({-1.55, 1.3}, 0.56, 0.85, kGreen),
      box({-1.55, 1.3, 0.85, 30}, {0.3, 0.36, 0.3}, kOak),
      box({-1.05, 0.55, 0, 35}, {0.42, 0.36, 0.42}, kYellow),
  };
}

Scene bare_wall() {
  return {{.shape = Shape::box,
           .half_size = {50, 50, 0.5},
           .solid_from_world = {.translation = {0, 0, -kWallDistance - 0.5}},
           .color = {226, 218, 200}}};
}

Scene ring_hall() {
  constexpr int kPieces = 44;
  constexpr std::array kShapes{Shape::box, Shape::cylinder, Shape::box, Shape::sphere};
  Scene hall{stand(Shape::hollow_box, {}, {11, 2.5, 11}, {226, 218, 200}),
             box({}, {3, 2.5, 3}, {150, 104, 72})};
  for (int piece = 0; piece < kPieces; ++piece) {
    // Sines of unrelated periods, so that no two pieces are alike.
    const auto vary = [&](double middle, double amplitude, double period) {
      return static_cast<float>(middle + wave(amplitude, period, 0, piece));
    };
    const double angle = 2 * std::numbers::pi * piece / kPieces;
    const float radius = vary(4.7, 0.35, 3.7);
    const float width = vary(0.55, 0.2, 2.3);
    const Shape shape = kShapes[piece % kShapes.size()];
    hall.push_back(stand(shape,
                         {radius * static_cast<float>(std::cos(angle)),
                          radius * static_cast<float>(std::sin(angle)), 0, vary(0, 45, 5.3)},
                         {width, shape == Shape::sphere ? width : vary(1.0, 0.5, 3.1), width},
                         to_color({vary(170, 70, 4.3), vary(170, 70, 6.7), vary(170, 70, 2.9)})));
  }
  return hall;
}

Pose lap_pose(double laps) {
  constexpr double kRadius = 20 / (2 * std::numbers::pi);
  const Pose position{.translation = {-kRadius, 0.05 * std::sin(40 * laps), 0}};
  return turn(y_axis, 360 * laps) * position * turn(y_axis, -50) * turn(x_axis, -18);
}

Camera default_camera(int width, int height) {
  const float focal_length = 525.0F * static_cast<float>(width) / 640;
  return {.fx = focal_length,
          .fy = focal_length,
          .cx = static_cast<float>(width - 1) / 2,
          .cy = static_cast<float>(height - 1) / 2,
          .width = width,
          .height = height};
}

Pose hand_held_pose(int frame) {
  // A stroll round an ellipse, a sway, and a tremor of 3 to 5 Hz at 30 frames a second. The
  // periods share no factor, so the path does not repeat.
  const Pose position{.translation = {
                          wave(0.62, 347, 0.3, frame) + wave(0.0012, 7.3, 0, frame),
                          wave(0.09, 131, 0, frame) + wave(0.0015, 9.1, 1, frame),
                          wave(-0.46, 347, 1.87, frame) + wave(0.0012, 6.1, 2, frame),
                      }};
  const double pan = 0.45 * frame + wave(3, 113, 0, frame) + wave(0.08, 8.3, 1, frame);
  const double tilt = -20 + wave(6, 173, 0.5, frame) + wave(0.08, 6.7, 2, frame);
  const double roll = wave(3, 149, 1, frame) + wave(0.06, 7.9, 3, frame);
  return position * turn(y_axis, pan) * turn(x_axis, tilt) * turn(z_axis, roll);
}

Scene walkers(int frame) {
  struct Walker {
    double distance;  // It is from the camera, in metres.
    double period;    // It is in frames, there and back.
    double phase;
    Rgb shirt;
  };
  const auto [x, y, z] = hand_held_pose(frame).translation;
  const Pose world_from_view = Pose{.translation = {x, 0, z}} * turn(y_axis, 0.45 * frame);
  Scene people;
  for (const Walker& walker :
       {Walker{0.8, 190, 0.25, {200, 70, 60}}, Walker{1.1, 150, 3.5, {70, 110, 190}}}) {
    const auto across = static_cast<float>(wave(0.75, walker.period, walker.phase, frame));
    const auto ahead = static_cast<float>(walker.distance);
    const auto stride = static_cast<float>(wave(0.1, 31, walker.phase, frame));
    constexpr Rgb kTrousers{90, 90, 110};
    for (Solid solid : {drum({across + stride, ahead - 0.07F}, 0.15, 0.75, kTrousers),
                        drum({across - stride, ahead + 0.07F}, 0.15, 0.75, kTrousers),
                        drum({across, ahead, 0.7}, 0.32, 0.62, walker.shirt),
                        drum({across - stride, ahead - 0.2F, 0.72}, 0.08, 0.55, walker.shirt),
                        ball({across, ahead, 1.32}, 0.22, {224, 180, 150})}) {
      solid.solid_from_world = solid.solid_from_world * inverse(world_from_view);
      solid.moves = true;
      people.push_back(solid);
    }
  }
  return people;
}

Scene with_walkers(Scene scene, int frame) {
  std::ranges::copy(walkers(frame), std::back_inserter(scene));
  return scene;
}

float signed_distance(const Scene& scene, const Vec3& point) {
  float nearest = std::numeric_limits<float>::infinity();
  for (const Solid& solid : scene) {
    nearest = std::min(nearest, distance_to(solid, solid.solid_from_world * point));
  }
  return nearest;
}

double mean_surface_error(const Scene& scene, const Mesh& mesh, const Pose& world_from_mesh) {
  double sum = 0;
  for (const Vec3& vertex : mesh.vertices) {
    sum += std::abs(signed_distance(scene, world_from_mesh * vertex));
  }
  return sum / static_cast<double>(mesh.vertices.size());
}

}  // namespace saccade::scene
