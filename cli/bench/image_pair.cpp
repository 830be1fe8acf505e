#include "bench/image_pair.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "imgproc/grey.hpp"
#include "saccade/io.hpp"
#include "scene/planted_matches.hpp"
#include "scene/render.hpp"

namespace saccade::cli {
namespace {

Image<std::uint8_t> render_grey(const Camera& camera, const Pose& world_from_camera) {
  Image<std::uint8_t> grey(camera.width, camera.height);
  std::ranges::transform(scene::render_color(scene::furnished_room(), camera, world_from_camera),
                         grey.begin(), detail::to_grey);
  return grey;
}

/// Kb R inverse(Ka), which holds at every depth when the camera only turns.
Matrix3 homography_of_turn(const Camera& a, const Camera& b, const Pose& b_from_a) {
  const std::array<Vec3, 3> inverse_a_columns{
      {{1 / a.fx, 0, 0}, {0, 1 / a.fy, 0}, {-a.cx / a.fx, -a.cy / a.fy, 1}}};
  Matrix3 homography{};
  for (std::size_t column = 0; column < 3; ++column) {
    const Vec3 ray = b_from_a * inverse_a_columns[column];
    homography[column] = b.fx * ray.x + b.cx * ray.z;
    homography[3 + column] = b.fy * ray.y + b.cy * ray.z;
    homography[6 + column] = ray.z;
  }
  return homography;
}

}  // namespace

ImagePair generate_pair(int width, int height) {
  constexpr float kZoom = 0.9F;
  // The rotation of the quaternion (w, x, y, z) = (20, 0, 1, 2) / sqrt(405): 13 degrees.
  const Pose a_from_b{.rotation = {395.0 / 405, -80.0 / 405, 40.0 / 405,  //
                                   80.0 / 405, 397.0 / 405, 4.0 / 405,    //
                                   -40.0 / 405, 4.0 / 405, 403.0 / 405}};
  const Pose world_from_a = scene::hand_held_pose(0);
  const Camera a = scene::default_camera(width, height);
  const Camera b{kZoom * a.fx, kZoom * a.fy, a.cx, a.cy, width, height};
  return {fmt::format("generated {}x{}", width, height), render_grey(a, world_from_a),
          render_grey(b, world_from_a * a_from_b), homography_of_turn(a, b, inverse(a_from_b))};
}

std::vector<Image<Rgb>> generate_sweep(int width, int height, int count) {
  constexpr double kPan = 0.6;  // In radians. About 40% of each view overlaps the next.
  std::vector<Image<Rgb>> views;
  for (int view = 0; view < count; ++view) {
    const double cosine = std::cos(kPan * view);
    const double sine = std::sin(kPan * view);
    const Pose turn{.rotation = {cosine, 0, sine, 0, 1, 0, -sine, 0, cosine}};
    views.push_back(scene::render_color(scene::furnished_room(),
                                        scene::default_camera(width, height),
                                        scene::hand_held_pose(0) * turn));
  }
  return views;
}

ImagePair load_pair(const std::string& a, const std::string& b) {
  ImagePair pair{.a = read_grey(a), .b = read_grey(b)};
  pair.name = fmt::format("{} {}x{}", std::filesystem::path(a).filename().string(), pair.a.width(),
                          pair.a.height());
  return pair;
}

double corner_error(const Matrix3& estimate, const Matrix3& truth,
                    const ImageView<std::uint8_t>& image) {
  return scene::corner_error(estimate, truth, image.width - 1, image.height - 1);
}

}  // namespace saccade::cli
