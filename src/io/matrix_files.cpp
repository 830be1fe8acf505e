#include "io/matrix_files.hpp"

#include <cmath>
#include <vector>

#include "io/file.hpp"
#include "io/rigid.hpp"
#include "io/text_table.hpp"

namespace saccade::detail {
namespace {

std::vector<double> read_square_matrix(const std::filesystem::path& path, std::size_t side) {
  std::vector<double> elements;
  for_each_row(path, [&](const TextRow& row) {
    for (std::size_t field = 0; field < row.size(); ++field) {
      elements.push_back(row.number(field));
    }
  });
  if (elements.size() != side * side) {
    throw file_error(path, "a {0}x{0} matrix needs {1} numbers, but there are {2}", side,
                     side * side, elements.size());
  }
  return elements;
}

}  // namespace

Pose read_pose_matrix(const std::filesystem::path& path) {
  const std::vector<double> m = read_square_matrix(path, 4);
  Pose pose{.rotation = {m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]},
            .translation = {m[3], m[7], m[11]}};
  if (!is_finite(pose)) {
    return pose;
  }
  const double last_row_error =
      std::abs(m[12]) + std::abs(m[13]) + std::abs(m[14]) + std::abs(m[15] - 1);
  if (!is_nearly_rotation(pose.rotation) || last_row_error > 1e-3) {
    throw file_error(path, "the matrix is not a rotation and a translation above a row of 0 0 0 1");
  }
  pose.rotation = to_rotation(to_quaternion(pose.rotation));
  return pose;
}

Camera read_camera_matrix(const std::filesystem::path& path) {
  const std::vector<double> m = read_square_matrix(path, 3);
  const Camera camera{.fx = static_cast<float>(m[0]),
                      .fy = static_cast<float>(m[4]),
                      .cx = static_cast<float>(m[2]),
                      .cy = static_cast<float>(m[5])};
  if (!std::isnormal(camera.fx) || !std::isnormal(camera.fy) ||
      !std::isfinite(camera.cx + camera.cy) || m[3] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1) {
    throw file_error(path, "the rows of a camera matrix are 'fx 0 cx', '0 fy cy' and '0 0 1'");
  }
  return camera;
}

}  // namespace saccade::detail
