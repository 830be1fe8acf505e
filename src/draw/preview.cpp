// A picture of a mesh and of the path that scanned it, by a software rasteriser with a z-buffer.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/checks.hpp"
#include "core/rigid.hpp"
#include "core/vec3.hpp"
#include "draw/viewpoint.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "saccade/draw.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

using namespace vec3;

constexpr int kWidth = 1280;
constexpr int kHeight = 960;
/// Samples along each side of a pixel.
constexpr int kSamples = 2;

constexpr Rgb kBackground{24, 27, 33};
constexpr Rgb kPathColor{255, 122, 41};
constexpr Rgb kCameraColor{64, 190, 255};

struct Canvas {
  Image<Rgb> color;
  Image<float> inverse_depth;  ///< It is linear across a triangle, and 0 where empty.
};

/// The position on the canvas, with the inverse depth as z; that is 0 if the point cannot be drawn.
Vec3 project(const Viewpoint& view, const Vec3& point) {
  const Vec3 seen = view.camera_from_world * point;
  if (!std::isfinite(length(seen)) || seen.z < 0.1F * view.radius) {
    return {};
  }
  return {view.camera.fx * seen.x / seen.z + view.camera.cx,
          view.camera.fy * seen.y / seen.z + view.camera.cy, 1 / seen.z};
}

/// A warm light from above the viewer's left, a cool one from the sky and a weak one from the
/// viewer, so that any two faces of a box differ and nothing in view is black.
class Lights {
 public:
  explicit Lights(const Viewpoint& view)
      : key_(rotate(inverse(view.camera_from_world),
                    normalized({view.camera.fx < 0 ? 0.45F : -0.45F, -0.5F, -0.7F}))),
        sky_(view.up),
        viewer_(rotate(inverse(view.camera_from_world), {0, 0, -1})) {}

  [[nodiscard]] Rgb shade(const Vec3& normal) const {
    return to_color(Vec3{140, 126, 104} * std::max(dot(normal, key_), 0.0F) +
                    Vec3{62, 74, 94} * (0.65F + 0.35F * dot(normal, sky_)) +
                    Vec3{62, 62, 62} * std::max(dot(normal, viewer_), 0.0F));
  }

 private:
  Vec3 key_;
  Vec3 sky_;
  Vec3 viewer_;
};

/// A fused colour holds the scene's own light, so ours adds only enough to show the shape.
Rgb relit(Rgb color, Rgb lit) {
  return to_color(to_vector(color) * (0.75F + static_cast<float>(lit.g) / 400));
}

/// Twice the signed area of the triangle on the canvas.
float doubled_area(const Vec3& a, const Vec3& b, const Vec3& c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/// The first and last whole numbers that lie among the values, within 0 to size - 1.
std::array<int, 2> covered(std::initializer_list<float> values, int size) {
  return {static_cast<int>(std::ceil(std::clamp<float>(std::min(values), 0, size))),
          static_cast<int>(std::floor(std::clamp<float>(std::max(values), -1, size - 1)))};
}

/// Calls `draw(top, end)` for bands of rows that cover the height.
template <class Draw>
void for_each_band(ThreadPool& pool, int height, const Draw& draw) {
  constexpr int kRows = 32;
  pool.for_each_run(height, kRows, draw);
}

/// Calls `visit` with each index under `count`.
template <class Visit>
void for_each_index(ThreadPool& pool, std::size_t count, const Visit& visit) {
  constexpr std::size_t kBatch = 16384;
  pool.for_each(static_cast<int>((count + kBatch - 1) / kBatch), [&](std::size_t batch) {
    for (std::size_t i = batch * kBatch; i < std::min(batch * kBatch + kBatch, count); ++i) {
      visit(i);
    }
  });
}

/// The first and last rows of the canvas that a triangle covers; none if the first is the greater.
using Rows = std::array<std::int16_t, 2>;

Rows visible_rows(const Vec3& a, const Vec3& b, const Vec3& c, const Camera& camera) {
  // With y down, a counter-clockwise triangle has a negative area, unless the view is mirrored.
  if (doubled_area(a, b, c) * camera.fx >= 0 || std::min({a.z, b.z, c.z}) == 0) {
    return {1, 0};
  }
  const auto [top, bottom] = covered({a.y, b.y, c.y}, camera.height);
  return {static_cast<std::int16_t>(top), static_cast<std::int16_t>(bottom)};
}

struct Corner {
  Vec3 point;  ///< As project() gives it.
  Rgb color;
};

void draw_triangle(const Corner& i, const Corner& j, const Corner& k, int top, int bottom,
                   Canvas& canvas) {
  const Vec3 a = i.point;
  const Vec3 b = j.point;
  const Vec3 c = k.point;
  const float area = doubled_area(a, b, c);
  const auto [left, right] = covered({a.x, b.x, c.x}, canvas.color.width());
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) {
      // Two triangles work out their shared edge from the same two products, so no sample falls
      // between them.
      const Vec3 p{static_cast<float>(x), static_cast<float>(y), 0};
      const Vec3 weights =
          Vec3{doubled_area(p, b, c), doubled_area(p, c, a), doubled_area(p, a, b)} * (1 / area);
      const float inverse_depth = dot(weights, {a.z, b.z, c.z});
      if (std::min({weights.x, weights.y, weights.z}) >= 0 &&
          inverse_depth > canvas.inverse_depth(x, y)) {
        canvas.inverse_depth(x, y) = inverse_depth;
        canvas.color(x, y) =
            to_color(to_vector(i.color) * weights.x + to_vector(j.color) * weights.y +
                     to_vector(k.color) * weights.z);
      }
    }
  }
}

/// Each band takes the triangles in the mesh's order, so the threads do not change the picture.
void rasterize_mesh(ThreadPool& pool, const Mesh& mesh, const Viewpoint& view, Canvas& canvas) {
  const Lights lights(view);
  std::vector<Corner> corners(mesh.vertices.size());
  for_each_index(pool, corners.size(), [&](std::size_t i) {
    const Rgb lit = lights.shade(mesh.normals[i]);
    corners[i] = {project(view, mesh.vertices[i]),
                  mesh.colors.empty() ? lit : relit(mesh.colors[i], lit)};
  });
  std::vector<Rows> rows(mesh.triangles.size());
  for_each_index(pool, rows.size(), [&](std::size_t triangle) {
    const auto& [i, j, k] = mesh.triangles[triangle];
    rows[triangle] =
        visible_rows(corners[i].point, corners[j].point, corners[k].point, view.camera);
  });
  for_each_band(pool, view.camera.height, [&](int band_top, int band_end) {
    for (std::size_t triangle = 0; triangle < rows.size(); ++triangle) {
      const int top = std::max<int>(rows[triangle][0], band_top);
      const int bottom = std::min<int>(rows[triangle][1], band_end - 1);
      if (top <= bottom) {
        const auto& [i, j, k] = mesh.triangles[triangle];
        draw_triangle(corners[i], corners[j], corners[k], top, bottom, canvas);
      }
    }
  });
}

/// Screen-space ambient occlusion: it darkens what lies behind its surroundings, so that a thing
/// stands out from a wall that is parallel to it. Opposite neighbours cancel on a plane at any
/// slant.
void add_ambient_occlusion(const Viewpoint& view, int top, int end, Canvas& canvas) {
  constexpr std::array<std::array<int, 2>, 8> kOffsets{
      {{2, 1}, {-2, 4}, {6, -3}, {4, 8}, {11, 5}, {-7, 13}, {18, -5}, {5, 22}}};
  constexpr float kDarkest = 0.6F;
  const float full_depth = 0.02F * view.radius;
  const Image<float>& inverse_depth = canvas.inverse_depth;
  for (int y = top; y < end; ++y) {
    for (int x = 0; x < inverse_depth.width(); ++x) {
      const float centre = inverse_depth(x, y);
      if (centre == 0) {
        continue;
      }
      const auto at = [&](int dx, int dy) {
        return inverse_depth(std::clamp(x + dx, 0, inverse_depth.width() - 1),
                             std::clamp(y + dy, 0, inverse_depth.height() - 1));
      };
      const float scale = 1 / (centre * centre * full_depth);
      float hidden = 0;
      for (const auto& [dx, dy] : kOffsets) {
        hidden += std::min(std::max((at(dx, dy) + at(-dx, -dy) - 2 * centre) * scale, 0.0F), 1.0F);
      }
      canvas.color(x, y) =
          to_color(to_vector(canvas.color(x, y)) * (1 - kDarkest / kOffsets.size() * hidden));
    }
  }
}

/// Joins the points with a round pen, over whatever is there.
void draw_line(const std::vector<Vec3>& points, const Viewpoint& view, float pen_pixels, Rgb color,
               Canvas& canvas) {
  const float radius = pen_pixels * kSamples / 2;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const Vec3 from = project(view, points[i - 1]);
    const Vec3 to = project(view, points[i]);
    const Vec3 along{to.x - from.x, to.y - from.y, 0};
    const auto [left, right] = covered(
        {from.x - radius, from.x + radius, to.x - radius, to.x + radius}, view.camera.width);
    const auto [top, bottom] = covered(
        {from.y - radius, from.y + radius, to.y - radius, to.y + radius}, view.camera.height);
    for (int y = top; y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) {
        const Vec3 offset{x - from.x, y - from.y, 0};
        const float share = dot(offset, along) / std::max(dot(along, along), 1e-6F);
        if (length(offset - along * std::clamp(share, 0.0F, 1.0F)) <= radius) {
          canvas.color(x, y) = color;
        }
      }
    }
  }
}

/// The path, and a small pyramid for the camera at its end.
void draw_path(const std::vector<Pose>& trajectory, const Viewpoint& view, Canvas& canvas) {
  std::vector<Vec3> path(trajectory.size());
  std::ranges::transform(trajectory, path.begin(), [](const Pose& pose) { return pose * Vec3{}; });
  draw_line(path, view, 5, kBackground, canvas);
  draw_line(path, view, 3, kPathColor, canvas);

  constexpr std::array<Vec3, 5> kCorners{
      {{0, 0, 0}, {-0.6, -0.45, 1}, {0.6, -0.45, 1}, {0.6, 0.45, 1}, {-0.6, 0.45, 1}}};
  std::vector<Vec3> pyramid;
  for (const int corner : {0, 1, 2, 0, 3, 4, 0, 1, 4, 3, 2}) {
    pyramid.push_back(trajectory.back() * (kCorners[corner] * (0.06F * view.radius)));
  }
  draw_line(pyramid, view, 4, kBackground, canvas);
  draw_line(pyramid, view, 2, kCameraColor, canvas);
}

void average_samples(const Image<Rgb>& samples, int top, int end, Image<Rgb>& picture) {
  for (int y = top; y < end; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      Vec3 sum;
      for (int i = 0; i < kSamples * kSamples; ++i) {
        sum = sum + to_vector(samples(kSamples * x + i % kSamples, kSamples * y + i / kSamples));
      }
      picture(x, y) = to_color(sum * (1.0F / (kSamples * kSamples)));
    }
  }
}

void check_mesh(const Mesh& mesh) {
  const std::size_t count = mesh.vertices.size();
  if (mesh.normals.size() != count || (!mesh.colors.empty() && mesh.colors.size() != count)) {
    throw InvalidArgument(
        fmt::format("the mesh has {} vertices, {} normals and {} colours; give one for each vertex",
                    count, mesh.normals.size(), mesh.colors.size()));
  }
  for (const auto& triangle : mesh.triangles) {
    if (const std::uint32_t last = std::ranges::max(triangle); last >= count) {
      throw InvalidArgument(
          fmt::format("a triangle names vertex {}, but the mesh has only {}", last, count));
    }
  }
}

Image<Rgb> draw_preview(const Mesh& mesh, const std::vector<Pose>& trajectory,
                        const Camera& scanner, int threads) {
  const Viewpoint view =
      choose_viewpoint(mesh, trajectory, scanner, kSamples * kWidth, kSamples * kHeight);
  Canvas canvas{{view.camera.width, view.camera.height, kBackground},
                {view.camera.width, view.camera.height}};
  ThreadPool pool(threads);
  rasterize_mesh(pool, mesh, view, canvas);
  for_each_band(pool, view.camera.height,
                [&](int top, int end) { add_ambient_occlusion(view, top, end, canvas); });
  if (!trajectory.empty()) {
    draw_path(trajectory, view, canvas);
  }
  Image<Rgb> picture(kWidth, kHeight);
  for_each_band(pool, kHeight,
                [&](int top, int end) { average_samples(canvas.color, top, end, picture); });
  return picture;
}

}  // namespace
}  // namespace detail

Image<Rgb> draw_mesh(const Mesh& mesh, const Trajectory& trajectory, const Camera& camera,
                     int threads) {
  constexpr int kMostThreads = 1024;
  detail::check_range("threads", threads, 0, kMostThreads);
  detail::check_mesh(mesh);
  std::vector<Pose> poses;
  for (const auto& [timestamp, pose] : trajectory) {
    if (detail::is_finite(pose)) poses.push_back(pose);
  }
  return detail::draw_preview(mesh, poses, camera, threads);
}

}  // namespace saccade
