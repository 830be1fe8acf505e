#include "model/floor.hpp"

#include <vector>

#include "core/checks.hpp"
#include "model/triangles.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

// About this many triangles stand for the mesh.
constexpr std::size_t kFacets = 40'000;
// In square metres: a smaller level surface tells nothing.
constexpr float kMinLevelArea = 0.15F;
// In metres: what is this near to a height is on it.
constexpr float kLevelThickness = 0.03F;

struct Facet {
  Vec3 centre;
  Vec3 normal;
  float area;
};

float cosine_of(float degrees) { return std::cos(degrees / 57.29578F); }

std::vector<Facet> sample_facets(const Mesh& mesh) {
  const std::size_t stride = mesh.triangles.size() / kFacets + 1;
  std::vector<Facet> facets;
  for (std::size_t index = 0; index < mesh.triangles.size(); index += stride) {
    const Vec3 area = area_vector(mesh, mesh.triangles[index]);
    if (length(area) > 0)
      facets.push_back({centroid(mesh, mesh.triangles[index]), normalized(area),
                        length(area) * static_cast<float>(stride)});
  }
  return facets;
}

/// The summed area vectors of what faces along or against `axis`, to within those degrees.
Vec3 level_area(std::span<const Facet> facets, const Vec3& axis, float degrees) {
  const float least = cosine_of(degrees);
  Vec3 sum{};
  for (const Facet& facet : facets) {
    const float cosine = dot(facet.normal, axis);
    if (std::abs(cosine) > least) sum = sum + facet.normal * std::copysign(facet.area, cosine);
  }
  return sum;
}

/// The direction that the most surface faces, among those in which the camera was held. It may
/// look steeply down, but seldom rolls.
std::optional<Vec3> find_level(std::span<const Facet> facets, std::span<const Pose> poses,
                               const Vec3& top) {
  constexpr std::size_t kCandidates = 400;
  constexpr float kMaxPitch = 70;
  constexpr float kMaxMeanRoll = 25;
  Vec3 best{};
  float best_score = 0;
  for (std::size_t index = 0; index < facets.size(); index += facets.size() / kCandidates + 1) {
    const Vec3& normal = facets[index].normal;
    const float upright = std::abs(dot(normal, top));
    float roll = 0;
    for (const Pose& pose : poses) roll += std::abs(dot(rotate(pose, {1, 0, 0}), normal));
    if (upright < cosine_of(kMaxPitch) ||
        roll > cosine_of(90 - kMaxMeanRoll) * static_cast<float>(poses.size()))
      continue;
    const Vec3 axis = normal * std::copysign(1.0F, dot(normal, top));
    // A wall meets the first test when the camera looks down at it, but faces away from `top`.
    Vec3 sum{};
    for (const Facet& facet : facets) {
      if (dot(facet.normal, axis) > cosine_of(12)) sum = sum + facet.normal * facet.area;
    }
    if (length(sum) > kMinLevelArea && length(sum) * upright > best_score) {
      best_score = length(sum) * upright;
      best = sum;
    }
  }
  if (best_score == 0) return std::nullopt;
  for (const float degrees : {12.0F, 12.0F, 8.0F, 8.0F}) {
    if (const Vec3 sum = level_area(facets, normalized(best), degrees); length(sum) > 0) best = sum;
  }
  return normalized(best);
}

/// The height of the lowest level that faces up, unless much lies under it.
std::optional<float> find_height(std::vector<Facet>& facets, const Vec3& up) {
  constexpr float kMaxShareBelow = 0.01F;
  constexpr float kFarBelow = 0.15F;
  const auto height_of = [&](const Facet& facet) { return dot(facet.centre, up); };
  std::ranges::sort(facets, {}, height_of);
  std::vector<float> level{0};
  std::vector<float> all{0};
  for (const Facet& facet : facets) {
    level.push_back(level.back() + (dot(facet.normal, up) > cosine_of(20) ? facet.area : 0));
    all.push_back(all.back() + facet.area);
  }
  const auto under = [&](const std::vector<float>& sums, float height) {
    return sums[std::ranges::lower_bound(facets, height, {}, height_of) - facets.begin()];
  };
  std::optional<float> best;
  float most = kMinLevelArea;
  for (const Facet& facet : facets) {
    const float height = height_of(facet);
    if (under(all, height - kFarBelow) > kMaxShareBelow * all.back()) break;
    const float area =
        under(level, height + kLevelThickness) - under(level, height - kLevelThickness);
    if (area > most) {
      most = area;
      best = height;
    }
  }
  return best;
}

Pose level_frame(const Vec3& up, float height) {
  const Vec3 axis = std::abs(up.x) < cosine_of(30) ? Vec3{1, 0, 0} : Vec3{0, 1, 0};
  const Vec3 x = normalized(axis - up * dot(axis, up));
  const Vec3 y = cross(up, x);
  return orthonormalized({{x.x, x.y, x.z, y.x, y.y, y.z, up.x, up.y, up.z}, {0, 0, -height}});
}

/// Tilts the frame to the least-squares plane of the floor. Normals alone leave about half a
/// degree, which is 9 cm across a 10 m room.
Pose fit_to_floor(std::span<const Facet> facets, const Pose& frame) {
  // In square metres: it keeps a small or narrow patch of floor from deciding the tilt.
  constexpr float kSpreadOfPrior = 0.25F;
  std::vector<Vec3> points;
  Vec3 mean{};
  for (const Facet& facet : facets) {
    const Vec3 point = frame * facet.centre;
    if (std::abs(point.z) > 2 * kLevelThickness || rotate(frame, facet.normal).z < cosine_of(20))
      continue;
    mean = mean + points.emplace_back(point);
  }
  if (points.empty()) return frame;
  const auto count = static_cast<float>(points.size());
  mean = mean * (1 / count);
  Vec3 with_x{kSpreadOfPrior * count, 0, 0};
  Vec3 with_y{0, kSpreadOfPrior * count, 0};
  for (const Vec3& point : points) {
    with_x = with_x + (point - mean) * (point.x - mean.x);
    with_y = with_y + (point - mean) * (point.y - mean.y);
  }
  const Vec3 up = normalized(rotate(inverse(frame), cross(with_x, with_y)));
  return level_frame(up, dot(inverse(frame) * mean, up));
}

}  // namespace

Floor find_floor(const Mesh& mesh, const Camera& camera, std::span<const Pose> poses,
                 const std::optional<Vec3>& up) {
  constexpr int kFits = 3;
  std::vector<Facet> facets = sample_facets(mesh);
  Vec3 top{};
  for (const Pose& pose : poses) top = top + rotate(pose, {0, camera.fy > 0 ? -1.0F : 1.0F, 0});
  top = length(top) > 0 ? normalized(top) : Vec3{0, -1, 0};
  const std::optional<Vec3> level = up ? up : find_level(facets, poses, top);
  const Vec3 axis = level.value_or(top);
  const std::optional<float> height = level ? find_height(facets, axis) : std::nullopt;
  float lowest = INFINITY;
  for (const Vec3& vertex : mesh.vertices) lowest = std::min(lowest, dot(vertex, axis));
  Floor floor{level_frame(axis, height.value_or(lowest)), level.has_value(), height.has_value()};
  for (int fit = 0; fit < kFits && height && !up; ++fit)
    floor.floor_from_mesh = fit_to_floor(facets, floor.floor_from_mesh);
  return floor;
}

}  // namespace saccade::detail
