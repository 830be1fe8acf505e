#include "stereo/rig.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/rigid.hpp"
#include "core/vec3.hpp"
#include "rgbd/conversions.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

// In metres: from an endoscope to a ship's bridge. Millimetres, centimetres and the baseline times
// the focal length all come out above this.
constexpr double kMinBaseline = 0.002;
constexpr double kMaxBaseline = 4;
// The rectified view is at most 120 degrees wide, as a pinhole stretches a fisheye's rim too far.
constexpr float kMinFocalPerWidth = 0.289F;

/// Finds where a rectified camera's pixels lie in a real one.
class SourceFinder {
 public:
  SourceFinder(const Camera& real, const Pose& rectified_from_real)
      : lens_(make_lens_params(real, {})),
        real_from_rectified_(to_rigid(inverse(rectified_from_real))) {}

  [[nodiscard]] Projection source_of(const Camera& rectified, int x, int y) const {
    const Point ray = rotated(real_from_rectified_,
                              point((static_cast<float>(x) - rectified.cx) / rectified.fx,
                                    (static_cast<float>(y) - rectified.cy) / rectified.fy, 1));
    return ray.z > 0 ? project_with_distortion(lens_, scaled(ray, 1 / ray.z)) : Projection{};
  }

  [[nodiscard]] bool sees_all_of(const Camera& rectified) const {
    constexpr int kSteps = 32;
    const int right = rectified.width - 1;
    const int bottom = rectified.height - 1;
    for (int step = 0; step <= kSteps; ++step) {
      const int x = step * right / kSteps;
      const int y = step * bottom / kSteps;
      for (const auto& [u, v] : {std::pair(x, 0), {x, bottom}, {0, y}, {right, y}}) {
        if (source_of(rectified, u, v).seen == 0) return false;
      }
    }
    return true;
  }

 private:
  LensParams lens_;
  Rigid real_from_rectified_;
};

std::array<Pose, 2> turn_to_common_plane(const Pose& right_from_left) {
  using namespace vec3;
  Quaternion half = to_quaternion(right_from_left.rotation);
  half[3] += 1;
  const Pose middle_from_left{to_rotation(half)};
  const auto [x, y, z] = (middle_from_left * inverse(right_from_left)).translation;
  const Vec3 along =
      normalized({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
  const Vec3 down = normalized(cross({0, 0, 1}, along));
  const Vec3 ahead = cross(along, down);
  const Pose rectified_from_middle = orthonormalized(
      {{along.x, along.y, along.z, down.x, down.y, down.z, ahead.x, ahead.y, ahead.z}});
  return {rectified_from_middle * middle_from_left,
          rectified_from_middle * inverse(middle_from_left)};
}

}  // namespace

double baseline_of(const StereoRig& rig) {
  const auto& [x, y, z] = rig.right_from_left.translation;
  return std::hypot(x, y, z);
}

bool is_rectified(const StereoRig& rig) {
  constexpr double kTolerance = 1e-6;
  const auto is_near = [](double a, double b) { return std::abs(a - b) < kTolerance; };
  const auto& [x, y, z] = rig.right_from_left.translation;
  return !is_distorted(rig.left) && !is_distorted(rig.right) && rig.left.fx == rig.right.fx &&
         rig.left.fy == rig.right.fy && rig.left.cy == rig.right.cy &&
         std::ranges::equal(rig.right_from_left.rotation, Pose{}.rotation, is_near) &&
         is_near(y / x, 0) && is_near(z / x, 0);
}

void check_rig(const StereoRig& rig) {
  for (const Camera& camera : {rig.left, rig.right}) {
    check_camera(camera);
    if (camera.fx < 0 || camera.fy < 0 || std::min(camera.width, camera.height) < 2)
      throw InvalidArgument(
          "a rig's cameras must have positive focal lengths, and 2x2 pixels or more");
  }
  if (rig.left.width != rig.right.width || rig.left.height != rig.right.height) {
    throw InvalidArgument(
        fmt::format("the left camera is {}x{} and the right is {}x{}; they must have one size",
                    rig.left.width, rig.left.height, rig.right.width, rig.right.height));
  }
  const auto [x, y, z] = inverse(checked_pose(rig.right_from_left, "right_from_left")).translation;
  const double baseline = baseline_of(rig);
  if (baseline < kMinBaseline || baseline > kMaxBaseline) {
    throw InvalidArgument(fmt::format(
        "the baseline is {:.4g}, which is not from {} to {} m; give it in metres{}", baseline,
        kMinBaseline, kMaxBaseline,
        baseline > kMaxBaseline ? ", not in millimetres, in centimetres or times the focal length"
                                : ""));
  }
  if (std::hypot(y, z) > std::abs(x)) {
    throw InvalidArgument(
        fmt::format("the right camera is at ({:.3f}, {:.3f}, {:.3f}) m from the left; they must be "
                    "side by side",
                    x, y, z));
  }
  if (x < 0) {
    throw InvalidArgument(fmt::format(
        "the cameras are swapped: the right one is {:.3f} m to the left of the left one", -x));
  }
}

void check_rig_size(const StereoRig& rig, const ImageView<std::uint8_t>& image) {
  if (image.width == rig.left.width && image.height == rig.left.height) return;
  throw InvalidArgument(fmt::format("the images are {}x{}, but the rig is for {}x{}", image.width,
                                    image.height, rig.left.width, rig.left.height));
}

Rectification plan_rectification(const StereoRig& rig) {
  check_rig(rig);
  if (is_rectified(rig)) return {rig};
  const std::array<Pose, 2> turns = turn_to_common_plane(orthonormalized(rig.right_from_left));
  const SourceFinder left(rig.left, turns[0]);
  const SourceFinder right(rig.right, turns[1]);
  // The middle of the real images stays in the middle.
  const auto middle_ray = [](const Camera& real, const Pose& turn) {
    const Vec3 ray = turn * Vec3{(static_cast<float>(real.width - 1) / 2 - real.cx) / real.fx,
                                 (static_cast<float>(real.height - 1) / 2 - real.cy) / real.fy, 1};
    return std::array{ray.x / ray.z, ray.y / ray.z};
  };
  const auto [left_x, left_y] = middle_ray(rig.left, turns[0]);
  const auto [right_x, right_y] = middle_ray(rig.right, turns[1]);
  Camera camera = undistorted(rig.left);
  const auto width = static_cast<float>(camera.width);
  const float least = std::max(kMinFocalPerWidth * width, rig.left.fx / 2);
  constexpr float kZoomStep = 1.005F;
  constexpr int kZoomSteps = 420;  // They reach 8 times the least.
  for (int step = 0; step < kZoomSteps; ++step) {
    camera.fx = camera.fy = least * static_cast<float>(std::pow(kZoomStep, step));
    camera.cx = (width - 1 - camera.fx * (left_x + right_x)) / 2;
    camera.cy = (static_cast<float>(camera.height - 1) - camera.fy * (left_y + right_y)) / 2;
    if (left.sees_all_of(camera) && right.sees_all_of(camera))
      return {{camera, camera, {.translation = {-baseline_of(rig), 0, 0}}}, turns};
  }
  throw InvalidArgument("the rig's cameras have too little view in common; check its rotation");
}

std::vector<RemapEntry> make_remap(const StereoRig& rig, const Rectification& rectification,
                                   int image_bytes) {
  const int width = rig.left.width;
  const int height = rig.left.height;
  const bool is_copy = is_rectified(rig);
  const auto split = [](float place, int side) {
    const float inside = clamp_to_image(place, side);
    const int first = std::min(static_cast<int>(inside), side - 2);
    const float weight = (inside - static_cast<float>(first)) * (1 << kRemapBits);
    return std::pair(first, static_cast<ushort>(std::lround(weight)));
  };
  std::vector<RemapEntry> map(std::size_t{2} * image_bytes);
  for (int side = 0; side < 2; ++side) {
    const SourceFinder finder(side == 0 ? rig.left : rig.right,
                              rectification.rectified_from_camera[side]);
    for (int pixel = 0; pixel < width * height; ++pixel) {
      const auto [y, x] = std::pair(pixel / width, pixel % width);
      const Projection source = is_copy ? Projection{static_cast<float>(x), static_cast<float>(y)}
                                        : finder.source_of(rectification.rig.left, x, y);
      const auto [left, across] = split(source.u, width);
      const auto [top, down] = split(source.v, height);
      map[side * image_bytes + pixel] = {side * image_bytes + top * width + left, across, down};
    }
  }
  return map;
}

}  // namespace saccade::detail
