#include "draw/viewpoint.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/vec3.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

constexpr float kDegree = std::numbers::pi_v<float> / 180;
/// The share of the vertices that may fall outside the picture on each side.
constexpr float kOutlierShare = 0.015F;

/// Enough of the finite values, evenly spread, for their statistics.
std::vector<Vec3> thin_out(const std::vector<Vec3>& values) {
  constexpr std::size_t kEnough = 20'000;
  std::vector<Vec3> sample;
  for (std::size_t i = 0; i < values.size(); i += values.size() / kEnough + 1) {
    if (std::isfinite(length(values[i]))) {
      sample.push_back(values[i]);
    }
  }
  return sample;
}

/// The range of `measure` over all of the path and the bulk of the surface.
template <class Measure>
std::pair<float, float> extent(const std::vector<Vec3>& surface, const std::vector<Vec3>& path,
                               const Measure& measure) {
  std::vector<float> values(surface.size());
  std::ranges::transform(surface, values.begin(), measure);
  std::ranges::sort(values);
  const auto outliers = static_cast<std::ptrdiff_t>(kOutlierShare * values.size());
  values = std::vector(values.begin() + outliers, values.end() - outliers);
  std::ranges::transform(path, std::back_inserter(values), measure);
  const auto [low, high] = std::ranges::minmax(values);
  return {low, high};
}

Vec3 mean_direction(const std::vector<Pose>& poses, const Vec3& in_camera) {
  Vec3 sum;
  for (const Pose& pose : poses) {
    sum = sum + rotate(pose, in_camera);
  }
  return sum * (1.0F / poses.size());
}

/// Moves a guess of the vertical to the normal that floors and tables share, if there are any.
Vec3 settle_on_level_surfaces(Vec3 up, const std::vector<Vec3>& normals) {
  constexpr float kLeastShare = 0.03F;
  for (const float cone_degrees : {40.0F, 30.0F, 20.0F, 10.0F}) {
    const float least_cosine = std::cos(cone_degrees * kDegree);
    Vec3 sum;
    for (const Vec3& normal : normals) {
      sum = dot(normal, up) > least_cosine ? sum + normal : sum;
    }
    up = length(sum) > kLeastShare * normals.size() ? normalized(sum) : up;
  }
  return up;
}

/// The unit vector along `wanted`, or along `otherwise` if directions have cancelled out in it.
Vec3 direction_or(const Vec3& wanted, const Vec3& otherwise) {
  return normalized(length(wanted) > 0.05F ? wanted : otherwise);
}

}  // namespace

Viewpoint choose_viewpoint(const Mesh& mesh, const std::vector<Pose>& trajectory,
                           const Camera& scanner, int width, int height) {
  const std::vector<Pose> poses = trajectory.empty() ? std::vector{Pose{}} : trajectory;
  const std::vector<Vec3> surface = thin_out(mesh.vertices);
  std::vector<Vec3> path;
  for (const Pose& pose : trajectory.empty() && !surface.empty() ? trajectory : poses) {
    path.push_back(pose * Vec3{});
  }

  // People who scan hold the camera upright and look some 20 degrees down.
  const Vec3 likely_up{0, scanner.fy < 0 ? 0.94F : -0.94F, -0.34F};
  const Vec3 up = settle_on_level_surfaces(
      direction_or(mean_direction(poses, likely_up), rotate(poses.front(), likely_up)),
      thin_out(mesh.normals));
  const Vec3 gaze = mean_direction(poses, {0, 0, 1});
  const Vec3 across = direction_or(
      cross(gaze, up), cross(std::abs(up.x) < 0.9F ? Vec3{1, 0, 0} : Vec3{0, 0, 1}, up));
  const Vec3 ahead = cross(up, across);

  // A step to one side shows the path's shape. The more the cameras have turned about, the
  // steeper the view, which then looks into the room over its walls.
  const float side = 15 * kDegree;
  const float dip = (55 - 28 * length(gaze)) * kDegree;
  const Vec3 level = ahead * std::cos(side) + across * std::sin(side);
  const Vec3 forward = level * std::cos(dip) - up * std::sin(dip);
  const Vec3 right = cross(level, up);
  const Vec3 down = cross(forward, right);

  Vec3 centre;
  for (const Vec3& axis : {right, down, forward}) {
    const auto [low, high] = extent(surface, path, [&](const Vec3& p) { return dot(p, axis); });
    centre = centre + axis * ((low + high) / 2);
  }
  constexpr float kLeastRadius = 0.1F;
  const float radius =
      std::max(extent(surface, path, [&](const Vec3& p) { return length(p - centre); }).second,
               kLeastRadius);
  const Vec3 eye = centre - forward * (2.5F * radius);
  const Pose camera_from_world{
      {right.x, right.y, right.z, down.x, down.y, down.z, forward.x, forward.y, forward.z},
      {-dot(right, eye), -dot(down, eye), -dot(forward, eye)}};

  const auto slopes = [&](const Vec3& axis) {
    return extent(surface, path, [&](const Vec3& p) {
      return dot(p - eye, axis) / std::max(dot(p - eye, forward), radius);
    });
  };
  const auto [left_slope, right_slope] = slopes(right);
  const auto [top_slope, bottom_slope] = slopes(down);
  constexpr float kFill = 0.9F;
  constexpr float kLeastSlope = 0.1F;
  const float fy = kFill * std::min(width / std::max(right_slope - left_slope, kLeastSlope),
                                    height / std::max(bottom_slope - top_slope, kLeastSlope));
  const float fx = scanner.fx * scanner.fy < 0 ? -fy : fy;
  const Camera camera{.fx = fx,
                      .fy = fy,
                      .cx = (width - 1 - fx * (left_slope + right_slope)) / 2,
                      .cy = (height - 1 - fy * (top_slope + bottom_slope)) / 2,
                      .width = width,
                      .height = height};
  return {camera, camera_from_world, up, radius};
}

}  // namespace saccade::detail
