// Stray Scanner, an app for the iPhone's and iPad's LiDAR: depth/, confidence/, ARKit's poses in
// odometry.csv, the colour in rgb.mp4 and its camera in camera_matrix.csv.
#include <algorithm>
#include <array>
#include <cmath>

#include "io/recordings/layouts/camera_search.hpp"
#include "io/recordings/layouts/layout.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "io/recordings/layouts/video_color.hpp"
#include "io/text/matrix_files.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

/// The camera's matrix is for the colour images. They have the depth's shape and one of ARKit's
/// widths, and their centre is near the principal point.
FrameSize calibrated_size(const Camera& camera, FrameSize depth) {
  constexpr std::array kWidths{1920, 640, 1280, 1440, 3840, 4032};
  const int width = *std::ranges::min_element(kWidths, {}, [&](int each) {
    return std::abs(2 * camera.cx / static_cast<float>(each) - 1);
  });
  return {width, std::max(width * depth.height / depth.width, 1)};
}

}  // namespace

std::optional<Recording> read_stray(const std::filesystem::path& folder) {
  if (!is_file(folder / "odometry.csv") || !is_file(folder / "camera_matrix.csv") ||
      !is_folder(folder / "depth")) {
    return std::nullopt;
  }
  std::optional<Recording> recording = read_depth_folder(folder);
  if (!recording) return std::nullopt;
  recording->read_camera = [folder](FrameSize size) {
    if (std::optional<ImpliedCamera> own = read_camera_in(folder, size)) return *own;
    Camera color = read_camera_matrix(folder / "camera_matrix.csv");
    const FrameSize calibrated = calibrated_size(color, size);
    color.width = calibrated.width;
    color.height = calibrated.height;
    return ImpliedCamera{resized(color, size)};
  };
  recording->read_odometry = [folder] { return read_pose_table(folder / "odometry.csv"); };
  recording->odometry_up = Vec3{0, 1, 0};
  if (is_file(folder / "rgb.mp4") && color_folder(folder).empty())
    use_video_color(folder / "rgb.mp4", *recording);
  return recording;
}

}  // namespace saccade::detail
