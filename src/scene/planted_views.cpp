#include "scene/planted_views.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "core/rigid.hpp"

namespace saccade::scene {
namespace {

using Pixel = std::array<double, 2>;

Pixel project(const Camera& camera, const Vec3& point) {
  const Distortion& lens = camera.distortion;
  const double x = point.x / point.z;
  const double y = point.y / point.z;
  const double r = x * x + y * y;
  double scale = (1 + r * (lens.k1 + r * (lens.k2 + r * lens.k3))) /
                 (1 + r * (lens.k4 + r * (lens.k5 + r * lens.k6)));
  if (lens.fisheye) {
    const double a = std::pow(std::atan(std::sqrt(r)), 2);
    scale = std::sqrt(a / r) * (1 + a * (lens.k1 + a * (lens.k2 + a * (lens.k3 + a * lens.k4))));
  }
  return {camera.fx * (scale * x + 2 * lens.p1 * x * y + lens.p2 * (r + 2 * x * x)) + camera.cx,
          camera.fy * (scale * y + 2 * lens.p2 * x * y + lens.p1 * (r + 2 * y * y)) + camera.cy};
}

double degrees_of_chord(double squared_length) {
  return 2 * std::asin(std::min(std::sqrt(squared_length) / 2, 1.0)) * 180 / std::numbers::pi;
}

}  // namespace

PlantedViews plant_views(const ViewRecipe& recipe) {
  // The standard's distributions differ between libraries.
  std::mt19937 random(recipe.seed);
  const auto uniform = [&](double low, double high) {
    return low + (high - low) * (random() + 0.5) / 0x1p32;
  };
  const auto normal = [&] {
    const double radius = std::sqrt(-2 * std::log(uniform(0, 1)));
    return radius * std::cos(uniform(0, 2 * std::numbers::pi));
  };
  const Camera& camera = recipe.camera;
  const auto is_seen = [&](const Pixel& at) {
    return at[0] >= 0 && at[1] >= 0 && at[0] <= camera.width - 1 && at[1] <= camera.height - 1;
  };
  PlantedViews views{
      {detail::to_rotation({uniform(-0.1, 0.1), uniform(-0.1, 0.1), uniform(-0.1, 0.1), 1}),
       {normal(), normal(), normal()}}};
  auto& shift = views.second_from_first.translation;
  const double length = std::hypot(shift[0], shift[1], shift[2]);
  for (double& along : shift) along *= recipe.baseline / length;
  while (std::ssize(views.matches) < recipe.count) {
    const double x = uniform(-0.5, 0.5) * camera.width / camera.fx;
    const double y = uniform(-0.5, 0.5) * camera.height / camera.fy;
    const double z =
        uniform(0, 1) < recipe.flat_share ? 5 / (1 + 0.4 * x + 0.2 * y) : uniform(3, 9);
    const Vec3 point{static_cast<float>(x * z), static_cast<float>(y * z), static_cast<float>(z)};
    const Pixel first = project(camera, point);
    Pixel second = project(camera, views.second_from_first * point);
    if (!is_seen(first) || !is_seen(second)) continue;
    const bool is_planted = uniform(0, 1) < recipe.inlier_share;
    if (!is_planted) second = {uniform(0, camera.width - 1), uniform(0, camera.height - 1)};
    const auto noisy = [&](double value) { return value + recipe.noise * normal(); };
    const Correspondence<double> match{noisy(first[0]), noisy(first[1]), noisy(second[0]),
                                       noisy(second[1])};
    views.matches.push_back(match);
    views.sightings.push_back({match.x2, match.y2, {point.x, point.y, point.z}});
    views.is_planted.push_back(is_planted ? 1 : 0);
  }
  return views;
}

double rotation_error(const Pose& one, const Pose& other) {
  double squares = 0;
  for (int index = 0; index < 9; ++index)
    squares += std::pow(one.rotation[index] - other.rotation[index], 2);
  return degrees_of_chord(squares / 2);
}

double direction_error(const Pose& one, const Pose& other) {
  const auto along = [](const Pose& pose, int axis) {
    return pose.translation[axis] /
           std::hypot(pose.translation[0], pose.translation[1], pose.translation[2]);
  };
  double squares = 0;
  for (int axis = 0; axis < 3; ++axis)
    squares += std::pow(along(one, axis) - along(other, axis), 2);
  return degrees_of_chord(squares);
}

}  // namespace saccade::scene
