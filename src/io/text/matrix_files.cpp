#include "io/text/matrix_files.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/rigid.hpp"
#include "io/text/document.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

/// Of a square matrix with `least_side` or 4 rows, and of whatever follows it.
std::vector<double> read_numbers(const std::filesystem::path& path, std::size_t least_side) {
  std::vector<double> numbers;
  for_each_row(path, [&](const TextRow& row) {
    // A remark may follow a row of the matrix. Later, a word may stand for a lens's coefficient.
    const auto is_row_of = [&](std::size_t side) {
      return numbers.size() % side == 0 && numbers.size() < side * side && row.has_fields(side);
    };
    row.append_numbers(numbers,
                       is_row_of(least_side) ? least_side : (is_row_of(4) ? 4 : row.size()));
  });
  return numbers;
}

}  // namespace

bool is_fisheye_model(std::string_view name) {
  return mentions(name, {"equi", "fisheye", "kannala", "kb4"});
}

Distortion to_distortion(const std::filesystem::path& path, std::span<const double> coefficients,
                         std::string_view model) {
  const bool is_fisheye = is_fisheye_model(model);
  const bool is_bent = std::ranges::any_of(coefficients, [](double value) { return value != 0; });
  const std::string words = fmt::format(" {} ", model);
  if (mentions(words, {"omni", "eucm", " ds ", " mei ", "sphere", "prism"}) ||
      (is_bent && mentions(words, {"theta", " fov "}))) {
    throw file_error(path,
                     "the lens model is '{:.40}'; only OpenCV's usual, rational and fisheye "
                     "(equidistant) ones are read",
                     model);
  }
  std::array<float, 8> k{};
  const std::size_t count = is_fisheye ? 4 : k.size();
  for (std::size_t i = 0; i < coefficients.size(); ++i) {
    const auto value = static_cast<float>(coefficients[i]);
    if (!std::isfinite(value) || (i >= count && value != 0)) {
      throw file_error(path, "distortion coefficient {} is {}; the model is {}", i + 1, value,
                       is_fisheye ? "k1, k2, k3 and k4" : "k1, k2, p1, p2, k3, k4, k5 and k6");
    }
    if (i < count) k[i] = value;
  }
  if (is_fisheye) return {.k1 = k[0], .k2 = k[1], .k3 = k[2], .k4 = k[3], .fisheye = true};
  return {k[0], k[1], k[2], k[3], k[4], k[5], k[6], k[7]};
}

std::optional<Pose> to_rigid_pose(std::span<const double> matrix) {
  const auto& m = matrix;
  Pose pose{.rotation = {m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]},
            .translation = {m[3], m[7], m[11]}};
  if (!is_finite(pose)) {
    return pose;
  }
  const double last_row_error =
      std::abs(m[12]) + std::abs(m[13]) + std::abs(m[14]) + std::abs(m[15] - 1);
  if (!is_nearly_rotation(pose.rotation) || last_row_error > 1e-3) {
    return std::nullopt;
  }
  pose.rotation = to_rotation(to_quaternion(pose.rotation));
  return pose;
}

Pose read_pose_matrix(const std::filesystem::path& path) {
  const std::vector<double> numbers = read_numbers(path, 4);
  if (numbers.size() != 16) {
    throw file_error(path, "a 4x4 matrix needs 16 numbers, but there are {}", numbers.size());
  }
  const std::optional<Pose> pose = to_rigid_pose(numbers);
  if (!pose) {
    throw file_error(path, "{}", kNotRigid);
  }
  return *pose;
}

std::array<double, 9> read_homography(const std::filesystem::path& path) {
  std::vector<double> numbers;
  if (ends_with_in_any_case(path.string(), ".json")) {
    for (const DocumentEntry& entry : read_json(path)) {
      if (entry.key != "homography") continue;
      for (const std::string& value : entry.values)
        numbers.push_back(parse_number(value).value_or(NAN));
    }
  } else {
    numbers = read_numbers(path, 3);
  }
  if (numbers.size() != 6 && numbers.size() != 9) {
    throw file_error(path, "a homography needs 9 numbers, or an affine map 6, but there are {}",
                     numbers.size());
  }
  std::array<double, 9> matrix{0, 0, 0, 0, 0, 0, 0, 0, 1};
  std::ranges::copy(numbers, matrix.begin());
  return matrix;
}

Camera to_camera(const std::filesystem::path& path, std::span<const double> matrix,
                 std::span<const double> distortion) {
  const auto& m = matrix;
  const Camera camera{.fx = static_cast<float>(m[0]),
                      .fy = static_cast<float>(m[4]),
                      .cx = static_cast<float>(m[2]),
                      .cy = static_cast<float>(m[5]),
                      .distortion = to_distortion(path, distortion, "")};
  if (!std::isnormal(camera.fx) || !std::isnormal(camera.fy) ||
      !std::isfinite(camera.cx + camera.cy) || m[3] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1) {
    throw file_error(path, "the rows of a camera matrix are 'fx 0 cx', '0 fy cy' and '0 0 1'");
  }
  return camera;
}

Camera read_camera_matrix(const std::filesystem::path& path) {
  const std::vector<double> m = read_numbers(path, 3);
  if (m.size() == 4 && std::ranges::min(m) > 1) {
    return to_camera(path, std::array<double, 9>{m[0], 0, m[2], 0, m[1], m[3], 0, 0, 1}, {});
  }
  if (m.size() == 16) {
    return to_camera(path, std::array{m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]}, {});
  }
  // OpenCV's models have 4, 5, 8, 12 or 14 coefficients.
  constexpr std::array<std::size_t, 6> kCounts{9, 13, 14, 17, 21, 23};
  if (std::ranges::count(kCounts, m.size()) == 0) {
    throw file_error(path,
                     "a camera is the 9 numbers of a 3x3 matrix, which k1 k2 p1 p2 k3 may follow, "
                     "but there are {}",
                     m.size());
  }
  return to_camera(path, m, std::span(m).subspan(9));
}

}  // namespace saccade::detail
