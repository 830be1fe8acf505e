#include "model/photo_alignment.hpp"

#include <Eigen/Cholesky>
#include <tuple>

#include "model/triangles.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

constexpr std::size_t kPoints = 60'000;
constexpr std::size_t kMaxPointsInPhoto = 6000;
// The widths to which the photos are reduced in turn, and the rounds at each.
constexpr std::array kWidths{80, 160, 320};
constexpr int kRounds = 6;
// In grey levels: a larger residual is probably a highlight or an occlusion, and counts for less.
constexpr float kHuberWidth = 8;
// In squared grey levels for each squared pixel of motion. It holds a photo of a bare wall still.
constexpr double kDampingPerPoint = 0.02;
// Beside the 1 of the other photos. It keeps the gains from drifting together, and leaves a dark
// corner as bright as the camera made it (Brown and Lowe 2007).
constexpr float kPullOfUnitGain = 0.25F;

float grey_of(const Vec3& color) { return (color.x + color.y + color.z) / 3; }

struct PointInPhoto {
  int point = 0;
  Vec3 color;  // It is as the photo has it, without its gain.
  bool is_seen = false;
};

struct ColorSum {
  Vec3 sum;
  int count = 0;
};

struct AlignedView {
  std::vector<PointInPhoto> sightings;
  SmallImage image;
};

/// Spreads points over the mesh by area. Returns them and their triangles.
std::vector<std::pair<Vec3, std::size_t>> spread_points(const Mesh& mesh) {
  double area = 0;
  for (const Triangle& triangle : mesh.triangles) area += length(area_vector(mesh, triangle));
  std::vector<std::pair<Vec3, std::size_t>> points;
  double due = 0;
  for (std::size_t index = 0; index < mesh.triangles.size(); ++index) {
    const auto& [a, b, c] = mesh.triangles[index];
    due += length(area_vector(mesh, mesh.triangles[index])) / area * kPoints;
    while (points.size() < static_cast<std::size_t>(due)) {
      // Roberts's low-discrepancy sequence, folded into the triangle.
      auto s = static_cast<float>(std::fmod(0.7548776662 * static_cast<double>(points.size()), 1));
      auto t = static_cast<float>(std::fmod(0.5698402910 * static_cast<double>(points.size()), 1));
      if (s + t > 1) std::tie(s, t) = std::pair(1 - s, 1 - t);
      points.emplace_back(
          mesh.vertices[a] * (1 - s - t) + mesh.vertices[b] * s + mesh.vertices[c] * t, index);
    }
  }
  return points;
}

/// One Gauss-Newton step of the photo towards the others' mean.
void improve(Photo& photo, const AlignedView& view,
             std::span<const std::pair<Vec3, std::size_t>> points,
             std::span<const ColorSum> consensus) {
  constexpr int kUnknowns = 7;
  using Vector = Eigen::Matrix<double, kUnknowns, 1>;
  Eigen::Matrix<double, kUnknowns, kUnknowns> normal = decltype(normal)::Zero();
  Vector gradient = Vector::Zero();
  const PhotoProjector projector(photo);
  const Camera& camera = photo.camera;
  const auto step = static_cast<float>(view.image.ratio);
  Vec3 own_sum{};
  Vec3 mean_sum{};
  for (const PointInPhoto& sighting : view.sightings) {
    const auto& [sum, count] = consensus[sighting.point];
    if (!sighting.is_seen || count < 2) continue;
    const Vec3 mean = sum * (1 / static_cast<float>(count));
    const float residual = grey_of(times(sighting.color, photo.gain) - mean);
    const float weight = kHuberWidth / std::max(std::abs(residual), kHuberWidth);
    // What is burnt out says nothing of the exposure.
    if (std::max({sighting.color.x, sighting.color.y, sighting.color.z}) < 245) {
      own_sum = own_sum + sighting.color * weight;
      mean_sum = mean_sum + mean * weight;
    }
    const Vec3& point = points[sighting.point].first;
    const Vec3 pixel = projector(point);
    const auto slope = [&](float across, float down) {
      return grey_of(times(view.image.at(pixel.x + across, pixel.y + down) -
                               view.image.at(pixel.x - across, pixel.y - down),
                           photo.gain)) /
             step;
    };
    const Point at = projector.in_camera(point);
    const double inverse = 1 / at.z;
    const double x = at.x * inverse;
    const double y = at.y * inverse;
    const Vector along_u = camera.fx * Vector{inverse, 0, -x * inverse, -x * y, 1 + x * x, -y, x};
    const Vector along_v = camera.fy * Vector{0, inverse, -y * inverse, -1 - y * y, x * y, x, y};
    const Vector row = slope(step / 2, 0) * along_u + slope(0, step / 2) * along_v;
    normal += weight * row * row.transpose();
    normal.diagonal() += kDampingPerPoint * (along_u.cwiseAbs2() + along_v.cwiseAbs2());
    gradient += weight * residual * row;
  }
  if (std::min({own_sum.x, own_sum.y, own_sum.z}) <= 0) return;
  const Vector change = normal.ldlt().solve(-gradient);
  if (!change.allFinite()) return;
  photo.camera_from_world = orthonormalized(
      Pose{{1, -change[5], change[4], change[5], 1, -change[3], -change[4], change[3], 1},
           {change[0], change[1], change[2]}} *
      photo.camera_from_world);
  photo.camera.fx *= static_cast<float>(std::exp(change[6]));
  photo.camera.fy *= static_cast<float>(std::exp(change[6]));
  const auto gain_of = [&](float Vec3::*channel) {
    return (mean_sum.*channel / own_sum.*channel + kPullOfUnitGain) / (1 + kPullOfUnitGain);
  };
  photo.gain = {gain_of(&Vec3::x), gain_of(&Vec3::y), gain_of(&Vec3::z)};
}

}  // namespace

void align_photos(ThreadPool& threads, const Mesh& mesh,
                  std::span<const std::vector<Quality>> qualities, std::span<Photo> photos) {
  const auto points = spread_points(mesh);
  const int count = static_cast<int>(photos.size());
  std::vector<AlignedView> views(count);
  threads.for_each(count, [&](int index) {
    std::vector<PointInPhoto>& sightings = views[index].sightings;
    for (int point = 0; point < std::ssize(points); ++point) {
      if (qualities[index][points[point].second] != 0) sightings.push_back({point});
    }
    // Powers of two make the photos keep the same points.
    for (unsigned step = 1; sightings.size() > kMaxPointsInPhoto; step *= 2)
      std::erase_if(sightings, [&](const PointInPhoto& sighting) {
        return (static_cast<unsigned>(sighting.point) & step) != 0;
      });
  });
  for (const int width : kWidths) {
    threads.for_each(count, [&](int index) {
      views[index].image =
          SmallImage(photos[index].color, std::max(photos[index].camera.width / width, 1));
    });
    for (int round = 0; round < kRounds; ++round) {
      threads.for_each(count, [&](int index) {
        const PhotoProjector projector(photos[index]);
        for (PointInPhoto& sighting : views[index].sightings) {
          const Vec3 pixel = projector(points[sighting.point].first);
          sighting = {sighting.point, views[index].image.at(pixel.x, pixel.y), pixel.z > 0};
        }
      });
      std::vector<ColorSum> consensus(points.size());
      for (int index = 0; index < count; ++index) {
        for (const PointInPhoto& sighting : views[index].sightings) {
          auto& [sum, seen] = consensus[sighting.point];
          if (sighting.is_seen)
            std::tie(sum, seen) =
                std::pair(sum + times(sighting.color, photos[index].gain), seen + 1);
        }
      }
      threads.for_each(count,
                       [&](int index) { improve(photos[index], views[index], points, consensus); });
    }
  }
}

}  // namespace saccade::detail
