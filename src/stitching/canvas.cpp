#include "stitching/canvas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "core/limits.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

using Triple = std::array<double, 3>;

constexpr double kPi = std::numbers::pi;
constexpr int kBorderSamples = 32;  // Along each side of an image.
// How much the cameras' own up counts beside the axis that they turned about. It decides only where
// they hardly turned.
constexpr double kOwnUpWeight = 0.01;

Triple times(const Matrix3& map, const Triple& vector) {
  Triple product{};
  for (int entry = 0; entry < 9; ++entry) product[entry / 3] += map[entry] * vector[entry % 3];
  return product;
}

double dot(const Triple& a, const Triple& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// a + factor * b, at unit length.
Triple unit_sum(const Triple& a, double factor, const Triple& b) {
  const Triple sum{a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]};
  const double length = std::sqrt(dot(sum, sum));
  return {sum[0] / length, sum[1] / length, sum[2] / length};
}

Vec2 centre_of(Size size) { return {(size.width - 1) / 2.0, (size.height - 1) / 2.0}; }

Triple world_at(const ImagePlacement& placement, Vec2 pixel) {
  return times(invert(placement.image_from_world), {pixel.x, pixel.y, 1});
}

std::optional<Vec2> projected(const ImagePlacement& placement, const Triple& world) {
  const auto [x, y, w] = times(placement.image_from_world, world);
  return w > 1e-9 ? std::optional(Vec2{x / w, y / w}) : std::nullopt;
}

}  // namespace

void Box2::include(Vec2 point) {
  least = {std::min(least.x, point.x), std::min(least.y, point.y)};
  most = {std::max(most.x, point.x), std::max(most.y, point.y)};
}

Canvas::Canvas(Arrangement arrangement) : arrangement_(std::move(arrangement)) {
  if (arrangement_.is_spherical) {
    level_sphere();
  } else {
    centre_plane();
  }
  Box2 all;
  for (const ImagePlacement& placement : arrangement_.placements) {
    all.include(bounds_.emplace_back(measure(placement)).least);
    all.include(bounds_.back().most);
  }
  origin_ = {std::round(all.least.x), std::round(all.least.y)};
  const double width = std::round(all.most.x) - origin_.x + 1;
  const double height = std::round(all.most.y) - origin_.y + 1;
  if (!(std::max(width, height) <= kMaxImageSide && width * height <= kMaxImagePixels)) {
    throw LimitExceeded(fmt::format(
        "the mosaic would be {:.0f}x{:.0f} pixels; the limit is {} a side and {} in all, so give "
        "fewer or smaller images{}",
        width, height, kMaxImageSide, kMaxImagePixels,
        arrangement_.is_spherical ? "" : ", or choose the spherical projection for a wide view"));
  }
  size_ = {static_cast<int>(width), static_cast<int>(height)};
  for (Box2& box : bounds_) {
    box = {{box.least.x - origin_.x, box.least.y - origin_.y},
           {box.most.x - origin_.x, box.most.y - origin_.y}};
  }
}

void Canvas::change_world(const Matrix3& old_from_new) {
  for (ImagePlacement& placement : arrangement_.placements) {
    placement.image_from_world = compose(placement.image_from_world, old_from_new);
  }
}

void Canvas::centre_plane() {
  const std::vector<ImagePlacement>& placements = arrangement_.placements;
  std::vector<Vec2> centres;
  Vec2 mean;
  for (const ImagePlacement& placement : placements) {
    centres.push_back(map_point(invert(placement.image_from_world), centre_of(placement.size)));
    mean = {mean.x + centres.back().x / static_cast<double>(placements.size()),
            mean.y + centres.back().y / static_cast<double>(placements.size())};
  }
  const auto distance = [&](Vec2 centre) {
    return std::hypot(centre.x - mean.x, centre.y - mean.y);
  };
  // Of images that are about as central, as two always are, the first is taken.
  const double near = 1.01 * distance(std::ranges::min(centres, {}, distance)) + 1;
  const auto middle =
      std::ranges::find_if(centres, [&](Vec2 centre) { return !(distance(centre) > near); });
  change_world(invert(placements[middle - centres.begin()].image_from_world));
}

void Canvas::level_sphere() {
  // People seldom roll a camera, so down is the direction most nearly at right angles to all the
  // images' rows (Brown and Lowe 2007).
  Matrix3 scatter{};
  Triple down{};
  std::vector<double> focals;
  for (const ImagePlacement& placement : arrangement_.placements) {
    const Matrix3 back = invert(placement.image_from_world);
    const Triple row = unit_sum({}, 1, times(back, {1, 0, 0}));
    const Triple column = unit_sum({}, 1, times(back, {0, 1, 0}));
    for (int entry = 0; entry < 9; ++entry) scatter[entry] += row[entry / 3] * row[entry % 3];
    for (int axis = 0; axis < 3; ++axis) {
      scatter[4 * axis] += kOwnUpWeight;
      down[axis] += column[axis];
    }
    focals.push_back(placement.focal);
  }
  focal_ = median_of(std::move(focals));
  const ImagePlacement& first = arrangement_.placements[0];
  if (dot(down, down) < 1e-6) down = times(invert(first.image_from_world), {0, 1, 0});
  for (int iteration = 0; iteration < 2; ++iteration)
    down = unit_sum({}, 1, times(invert(scatter), down));
  const Triple row = times(invert(first.image_from_world), {1, 0, 0});
  const Triple x = unit_sum(row, -dot(row, down), down);
  const Triple z{x[1] * down[2] - x[2] * down[1], x[2] * down[0] - x[0] * down[2],
                 x[0] * down[1] - x[1] * down[0]};
  change_world({x[0], down[0], z[0], x[1], down[1], z[1], x[2], down[2], z[2]});

  // The canvas is cut open in the widest gap between the images.
  std::vector<double> longitudes;
  for (const ImagePlacement& placement : arrangement_.placements) {
    const Triple ahead = world_at(placement, centre_of(placement.size));
    longitudes.push_back(std::atan2(ahead[0], ahead[2]));
  }
  std::ranges::sort(longitudes);
  longitudes.push_back(longitudes[0] + 2 * kPi);
  std::size_t widest = 0;
  for (std::size_t gap = 1; gap + 1 < longitudes.size(); ++gap) {
    if (longitudes[gap + 1] - longitudes[gap] > longitudes[widest + 1] - longitudes[widest])
      widest = gap;
  }
  const double middle = (longitudes[widest] + longitudes[widest + 1]) / 2 + kPi;
  change_world(
      {std::cos(middle), 0, std::sin(middle), 0, 1, 0, -std::sin(middle), 0, std::cos(middle)});
}

Box2 Canvas::measure(const ImagePlacement& placement) const {
  const double right = placement.size.width - 1;
  const double bottom = placement.size.height - 1;
  Box2 box;
  for (int sample = 0; sample <= kBorderSamples; ++sample) {
    const double along = static_cast<double>(sample) / kBorderSamples;
    for (const Vec2 pixel : {Vec2{along * right, 0}, Vec2{along * right, bottom},
                             Vec2{0, along * bottom}, Vec2{right, along * bottom}}) {
      const auto [x, y, z] = world_at(placement, pixel);
      if (arrangement_.is_spherical) {
        box.include({focal_ * std::atan2(x, z), focal_ * std::atan2(y, std::hypot(x, z))});
      } else {
        // What lies beyond the plane's horizon has no bound.
        box.include(z > 0 ? Vec2{x / z, y / z} : Vec2{INFINITY, INFINITY});
      }
    }
  }
  if (!arrangement_.is_spherical || box.most.x - box.least.x < kPi * focal_) return box;
  // The image lies across the cut, or holds a pole.
  box.least.x = -kPi * focal_;
  box.most.x = kPi * focal_;
  for (const double pole : {-1.0, 1.0}) {
    const std::optional<Vec2> at = projected(placement, {0, pole, 0});
    if (at && at->x >= 0 && at->y >= 0 && at->x <= right && at->y <= bottom)
      box.include({0, pole * focal_ * kPi / 2});
  }
  return box;
}

std::optional<Vec2> Canvas::in_image(int image, Vec2 pixel) const {
  const Vec2 at{pixel.x + origin_.x, pixel.y + origin_.y};
  if (!arrangement_.is_spherical) return projected(arrangement_.placements[image], {at.x, at.y, 1});
  const double across = std::cos(at.y / focal_);
  return projected(arrangement_.placements[image],
                   {across * std::sin(at.x / focal_), std::sin(at.y / focal_),
                    across * std::cos(at.x / focal_)});
}

Matrix3 Canvas::canvas_from_image(int image) const {
  Matrix3 map = compose(shift_by({-origin_.x, -origin_.y}),
                        invert(arrangement_.placements[image].image_from_world));
  const double corner = map[8];
  for (double& entry : map) entry /= corner;
  return map;
}

}  // namespace saccade::detail
