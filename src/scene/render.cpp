#include "scene/render.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "scene/solid.hpp"

namespace saccade::scene {
namespace {

/// The nearest surface at each pixel.
struct Hits {
  Image<float> depth;  ///< In metres, or kMiss.
  Image<int> solid;    ///< Its index in the scene.
};

/// The pixels from (left, top) up to but not including (right, bottom).
struct Window {
  int left;
  int top;
  int right;
  int bottom;
};

/// Through a pixel, scaled so that the ray's parameter is depth.
Vec3 ray_through(const Camera& camera, int x, int y) {
  return {(x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, 1};
}

/// Bounds the image of the part of the solid's box that is ahead of the camera.
Window window_on(const Solid& solid, const Camera& camera, const Pose& camera_from_solid) {
  if (solid.shape == Shape::hollow_box) {
    return {0, 0, camera.width, camera.height};
  }
  constexpr float kNear = 1e-3F;
  std::array<Vec3, 8> corners;
  for (unsigned i = 0; i < 8; ++i) {
    const auto side = [&](unsigned bit, float half) { return (i & bit) != 0 ? half : -half; };
    corners[i] = camera_from_solid * Vec3{side(1, solid.half_size.x), side(2, solid.half_size.y),
                                          side(4, solid.half_size.z)};
  }
  Window window{camera.width, camera.height, 0, 0};
  const auto include = [&](const Vec3& point) {
    const auto pixel = [](float value, int size) {
      return static_cast<int>(std::clamp<float>(value, 0, size));
    };
    const float x = camera.fx * point.x / point.z + camera.cx;
    const float y = camera.fy * point.y / point.z + camera.cy;
    window = {std::min(window.left, pixel(x, camera.width)),
              std::min(window.top, pixel(y, camera.height)),
              std::max(window.right, pixel(x + 2, camera.width)),
              std::max(window.bottom, pixel(y + 2, camera.height))};
  };
  for (unsigned i = 0; i < 8; ++i) {
    if (corners[i].z < kNear) {
      continue;
    }
    include(corners[i]);
    for (const unsigned bit : {1U, 2U, 4U}) {
      if (const Vec3 edge = corners[i ^ bit] - corners[i]; corners[i ^ bit].z < kNear) {
        include(corners[i] + edge * ((kNear - corners[i].z) / edge.z));
      }
    }
  }
  return window;
}

template <Shape kShape>
void cast_at(const Solid& solid, int index, const Camera& camera, const Pose& world_from_camera,
             Hits& hits) {
  const Pose solid_from_camera = solid.solid_from_world * world_from_camera;
  const Window window = window_on(solid, camera, inverse(solid_from_camera));
  const Vec3 half_size = solid.half_size;
  const Vec3 origin = solid_from_camera * Vec3{};
  const Vec3 step = rotate(solid_from_camera, {1 / camera.fx, 0, 0});
  for (int y = window.top; y < window.bottom; ++y) {
    const Vec3 first = rotate(solid_from_camera, ray_through(camera, 0, y));
    float* depths = &hits.depth(0, y);
    int* solids = &hits.solid(0, y);
    for (int x = window.left; x < window.right; ++x) {
      const float depth = intersect<kShape>(half_size, origin, first + step * x);
      const float before = depths[x];
      const int nearer = -static_cast<int>(depth < before);  // A mask keeps the loop vectorised.
      solids[x] = (index & nearer) | (solids[x] & ~nearer);
      depths[x] = std::min(before, depth);
    }
  }
}

Hits cast_rays(const Scene& scene, const Camera& camera, const Pose& world_from_camera) {
  // In the order of Shape.
  constexpr std::array kCasters{cast_at<Shape::box>, cast_at<Shape::hollow_box>,
                                cast_at<Shape::sphere>, cast_at<Shape::cylinder>};
  Hits hits{{camera.width, camera.height, kMiss}, {camera.width, camera.height}};
  int index = 0;
  for (const Solid& solid : scene) {
    kCasters[static_cast<int>(solid.shape)](solid, index++, camera, world_from_camera, hits);
  }
  return hits;
}

std::uint16_t to_units(float metres) {
  const float units = metres * kDepthUnitsPerMetre + 0.5F;
  return units > 0 && units < 65535 ? static_cast<std::uint16_t>(units) : 0;
}

/// Element `counter` of the SplitMix64 stream that starts at `key`.
std::uint64_t random_bits(std::uint64_t key, std::uint64_t counter) {
  std::uint64_t bits = key + (counter + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

/// The sum of the eight bytes, scaled to unit variance. It is close to Gaussian, and unlike a
/// logarithm or a cosine it is the same on every machine.
float standard_normal(std::uint64_t bits) {
  constexpr std::uint64_t kEvenBytes = 0x00FF00FF00FF00FFU;
  const std::uint64_t pairs = (bits & kEvenBytes) + ((bits >> 8U) & kEvenBytes);
  const auto sum = static_cast<int>((pairs * 0x0001000100010001U) >> 48U);
  constexpr float kMean = 8 * 127.5F;
  constexpr float kDeviation = 209.0215F;  // sqrt(8 (256^2 - 1) / 12)
  return (sum - kMean) * (1 / kDeviation);
}

/// Inverse depth is linear across a plane at any slant, so its second difference finds jumps.
/// The allowance grows with a pixel's footprint, or creases in a small image would count too.
bool is_at_edge(const Image<float>& inverse_depth, const Camera& camera, int x, int y) {
  constexpr float kLeastJump = 0.03F;
  constexpr float kCreasePixels = 4;
  const float centre = inverse_depth(x, y);
  const float limit = centre * (kLeastJump * centre + kCreasePixels / std::abs(camera.fx));
  const auto jumps = [&](int dx, int dy) {
    return std::abs(inverse_depth(x - dx, y - dy) + inverse_depth(x + dx, y + dy) - 2 * centre) >
           limit;
  };
  return (x > 0 && x + 1 < camera.width && jumps(1, 0)) ||
         (y > 0 && y + 1 < camera.height && jumps(0, 1));
}

/// Brightness from 0.25 to 1: three lattices of cubes, each cube of a random shade. They are
/// askew to the walls and to each other, so every surface cuts them into polygons.
float texture_at(const Vec3& point) {
  constexpr std::array kCubesPerMetre{4.0F, 11.0F, 29.0F};
  float brightness = 0.25F;
  Vec3 turned = point;
  for (const float cubes_per_metre : kCubesPerMetre) {
    turned = Vec3{dot(turned, {2, -3, 6}), dot(turned, {6, -2, -3}), dot(turned, {3, 6, 2})} *
             (1.0F / 7);
    std::uint64_t bits = 0;
    for (const float coordinate : {turned.x, turned.y, turned.z}) {
      bits = random_bits(bits, static_cast<std::int64_t>(std::floor(coordinate * cubes_per_metre)));
    }
    brightness += 0.25F * static_cast<float>(bits % 256) / 255;
  }
  return brightness;
}

Vec3 color_at(const Solid& solid, const Vec3& point) {
  constexpr Vec3 kLamp{0, -0.8F, 0};
  const Vec3 local = solid.solid_from_world * point;
  const float facing =
      dot(normal_at(solid, local), normalized(solid.solid_from_world * kLamp - local));
  return to_vector(solid.color) *
         (texture_at((solid.moves ? local : point) * (1 / solid.grain)) * (0.7F + 0.3F * facing));
}

}  // namespace

Image<std::uint16_t> render_depth(const Scene& scene, const Camera& camera,
                                  const Pose& world_from_camera) {
  Image<std::uint16_t> depth(camera.width, camera.height);
  std::ranges::transform(cast_rays(scene, camera, world_from_camera).depth, depth.begin(),
                         to_units);
  return depth;
}

Image<std::uint16_t> render_kinect_depth(const Scene& scene, const Camera& camera,
                                         const Pose& world_from_camera, std::uint64_t seed) {
  Image<float> inverse_depth = cast_rays(scene, camera, world_from_camera).depth;
  for (float& value : inverse_depth) {
    value = 1 / value;
  }
  const std::uint64_t key = random_bits(0, seed);
  Image<std::uint16_t> depth(camera.width, camera.height);
  std::uint64_t pixel = 0;
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x, ++pixel) {
      if (inverse_depth(x, y) > 0 && !is_at_edge(inverse_depth, camera, x, y)) {
        const float z = 1 / inverse_depth(x, y);
        const float sigma = 0.0012F + 0.0019F * (z - 0.4F) * (z - 0.4F);
        depth(x, y) = to_units(z + sigma * standard_normal(random_bits(key, pixel)));
      }
    }
  }
  return depth;
}

Image<float> render_metres(const Scene& scene, const Camera& camera,
                           const Pose& world_from_camera) {
  return cast_rays(scene, camera, world_from_camera).depth;
}

void bend_depth(Image<std::uint16_t>& depth, const Camera& camera) {
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x) {
      const Vec3 ray = ray_through(camera, x, y);
      depth(x, y) = to_units(depth(x, y) / kDepthUnitsPerMetre *
                             (1 + 0.01F * (ray.x * ray.x + ray.y * ray.y)));
    }
  }
}

Image<Rgb> render_color(const Scene& scene, const Camera& camera, const Pose& world_from_camera) {
  // Four samples for each pixel, a quarter of a pixel from its centre.
  const Camera fine{2 * camera.fx,        2 * camera.fy,    2 * camera.cx + 0.5F,
                    2 * camera.cy + 0.5F, 2 * camera.width, 2 * camera.height};
  const Hits hits = cast_rays(scene, fine, world_from_camera);
  const auto sample = [&](int x, int y) {
    const float depth = hits.depth(x, y);
    return depth == kMiss ? Vec3{}
                          : color_at(scene[hits.solid(x, y)],
                                     world_from_camera * (ray_through(fine, x, y) * depth));
  };
  Image<Rgb> color(camera.width, camera.height);
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x) {
      const Vec3 sum = sample(2 * x, 2 * y) + sample(2 * x + 1, 2 * y) + sample(2 * x, 2 * y + 1) +
                       sample(2 * x + 1, 2 * y + 1);
      color(x, y) = to_color(sum * 0.25F);
    }
  }
  return color;
}

Image<std::uint8_t> render_grey(const Scene& scene, const Camera& camera,
                                const Pose& world_from_camera, float gain, float noise,
                                std::uint64_t seed) {
  const std::uint64_t key = random_bits(1, seed);
  Image<std::uint8_t> grey(camera.width, camera.height);
  std::uint64_t pixel = 0;
  for (const Rgb& color : render_color(scene, camera, world_from_camera)) {
    const float level = gain * dot(to_vector(color), {0.3F, 0.59F, 0.11F}) +
                        noise * standard_normal(random_bits(key, pixel));
    grey.data()[pixel++] = to_color({level, 0, 0}).r;
  }
  return grey;
}

}  // namespace saccade::scene
