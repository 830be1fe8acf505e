#include "model/visibility.hpp"

#include "model/triangles.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

constexpr int kDepthBufferWidth = 320;
// A triangle that is seen from over about 80 degrees is smeared.
constexpr float kMinCosine = 0.17F;
// In octaves: what a triangle loses at the picture's very edge, where lenses are dark and least
// known, and beside something nearer, whose colour may spill onto it.
constexpr float kEdgePenalty = 2;
constexpr float kSpillPenalty = 4;
// A triangle with a hidden corner loses this. It is still better than a flat colour.
constexpr float kHiddenPenalty = 9;
// It is the share of the picture's side over which the first fades.
constexpr float kEdgeWidth = 0.08F;

/// The mesh's nearest surface through a pinhole with the photo's intrinsics.
class DepthBuffer {
 public:
  DepthBuffer(const Mesh& mesh, const Photo& photo)
      : projector_(photo),
        camera_(downsampled(photo.camera, std::max(photo.camera.width / kDepthBufferWidth, 1))),
        inverse_depths_(camera_.width, camera_.height) {
    std::vector<Vec3> pixels(mesh.vertices.size());
    std::ranges::transform(mesh.vertices, pixels.begin(),
                           [&](const Vec3& vertex) { return pixel_of(vertex); });
    const auto width = static_cast<float>(camera_.width);
    const auto height = static_cast<float>(camera_.height);
    for (const auto& [first, second, third] : mesh.triangles) {
      const std::array corners{pixels[first], pixels[second], pixels[third]};
      const auto& [a, b, c] = corners;
      if (std::min({a.z, b.z, c.z}) <= 0 || std::max({a.x, b.x, c.x}) < 0 ||
          std::min({a.x, b.x, c.x}) > width || std::max({a.y, b.y, c.y}) < 0 ||
          std::min({a.y, b.y, c.y}) > height)
        continue;
      const Vec3 inverses{a.z, b.z, c.z};
      for_each_pixel_near(
          corners, 0, camera_.width, camera_.height, [&](int x, int y, const Vec3& weights) {
            inverse_depths_(x, y) = std::max(inverse_depths_(x, y), dot(weights, inverses));
          });
    }
  }

  [[nodiscard]] bool hides(const Vec3& point, float tolerance) const {
    const Vec3 pixel = pixel_of(point);
    const float nearest =
        inverse_depths_(static_cast<int>(clamp_to_image(pixel.x + 0.5F, camera_.width)),
                        static_cast<int>(clamp_to_image(pixel.y + 0.5F, camera_.height)));
    return nearest * (1 / pixel.z - tolerance) > 1;
  }

 private:
  /// Its z is the inverse depth, which is linear over a triangle's pixels.
  [[nodiscard]] Vec3 pixel_of(const Vec3& point) const {
    constexpr float kNearPlane = 0.01F;
    const Point at = projector_.in_camera(point);
    const float inverse = at.z > kNearPlane ? 1 / at.z : 0;
    return {camera_.fx * at.x * inverse + camera_.cx, camera_.fy * at.y * inverse + camera_.cy,
            inverse};
  }

  PhotoProjector projector_;
  Camera camera_;
  Image<float> inverse_depths_;
};

/// Rates points of the mesh in one photo.
class PointRater {
 public:
  PointRater(const Mesh& mesh, const Photo& photo, float voxel_size)
      : photo_(photo),
        voxel_size_(voxel_size),
        buffer_(mesh, photo),
        projector_(photo),
        depth_from_world_(to_rigid(inverse(photo.world_from_depth))),
        depth_camera_(to_pinhole(photo.depth_camera)) {}

  /// The octaves that a triangle with that point loses, which are infinite outside the picture.
  [[nodiscard]] float penalty_at(const Vec3& point) const {
    const Vec3 pixel = projector_(point);
    const float tolerance = 2 * voxel_size_ + 0.02F * pixel.z;
    if (pixel.z == 0) return INFINITY;
    if (buffer_.hides(point, tolerance)) return kHiddenPenalty;
    const float across = (pixel.x + 0.5F) / static_cast<float>(photo_.camera.width);
    const float down = (pixel.y + 0.5F) / static_cast<float>(photo_.camera.height);
    const float inset = std::min({across, 1 - across, down, 1 - down});
    const Point at = moved(depth_from_world_, to_point(point));
    const Pixel cell = nearest_pixel(depth_camera_, at);
    const float reading = cell.seen != 0 ? photo_.metres[cell.y * depth_camera_.width + cell.x] : 0;
    const bool is_covered = reading > 0 && reading < at.z - 2 * tolerance - 3 * depth_noise(at.z);
    return kEdgePenalty * std::max(1 - inset / kEdgeWidth, 0.0F) + (is_covered ? kSpillPenalty : 0);
  }

 private:
  const Photo& photo_;
  float voxel_size_;
  DepthBuffer buffer_;
  PhotoProjector projector_;
  Rigid depth_from_world_;
  Pinhole depth_camera_;
};

}  // namespace

std::vector<Quality> rate_triangles(const Mesh& mesh, const Photo& photo, float voxel_size) {
  const PointRater rater(mesh, photo, voxel_size);
  std::vector<float> penalties(mesh.vertices.size());
  std::ranges::transform(mesh.vertices, penalties.begin(),
                         [&](const Vec3& vertex) { return rater.penalty_at(vertex); });
  const Vec3 eye = inverse(photo.camera_from_world) * Vec3{};
  const float detail = square(photo.camera.fx * voxel_size * std::max(photo.sharpness, 1.0F));
  std::vector<Quality> qualities(mesh.triangles.size());
  std::ranges::transform(
      mesh.triangles, qualities.begin(), [&](const Triangle& triangle) -> Quality {
        float penalty =
            std::max({penalties[triangle[0]], penalties[triangle[1]], penalties[triangle[2]]});
        const float least =
            std::min({penalties[triangle[0]], penalties[triangle[1]], penalties[triangle[2]]});
        if (std::isinf(penalty) || least >= kHiddenPenalty) return 0;
        const Vec3 centre = centroid(mesh, triangle);
        const float at_centre = rater.penalty_at(centre);
        if (at_centre >= kHiddenPenalty) return 0;
        penalty = std::max(penalty, at_centre);
        // A sliver's own normal is noise, so the vertices' count too.
        const Vec3 area = area_vector(mesh, triangle);
        Vec3 normal = area * (1 / std::max(length(area), 1e-12F));
        for (const std::uint32_t corner : triangle) normal = normal + mesh.normals[corner];
        const Vec3 sight = eye - centre;
        const float cosine = dot(normal, sight) / (length(normal) * length(sight));
        if (!(cosine > kMinCosine)) return 0;
        constexpr float kOctavesOfRoom = 12;
        const float octaves =
            std::log2(detail * cosine / dot(sight, sight)) - penalty + kOctavesOfRoom;
        return static_cast<Quality>(std::clamp(octaves * kQualityPerOctave, 1.0F, 255.0F));
      });
  return qualities;
}

}  // namespace saccade::detail
