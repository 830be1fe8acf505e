// Stray Scanner, an app for the iPhone's and iPad's LiDAR: depth/, confidence/, ARKit's poses in
// odometry.csv, and the colour camera in camera_matrix.csv.
#include "core/rigid.hpp"
#include "io/recordings/layouts/layout.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "io/text/matrix_files.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::detail {
namespace {

/// The size of the colour images, for which the camera's matrix is.
constexpr FrameSize kColorSize{1920, 1440};

/// The poses are stamped with their frames' numbers, as the depth files are.
PoseTable read_odometry_csv(const std::filesystem::path& path) {
  constexpr std::size_t kColumns = 9;  // Later versions of the app add more.
  PoseTable table;
  for_each_row(path, [&](const TextRow& row) {
    if (row.size() < kColumns)
      throw row.error("expected timestamp, frame, x, y, z, qx, qy, qz, qw");
    table.poses.push_back(
        {row.timestamp(1),
         {to_rotation({row.number(5), row.number(6), row.number(7), row.number(8)}),
          {row.number(2), row.number(3), row.number(4)}}});
  });
  return table;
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
    if (std::optional<ImpliedCamera> own = read_camera_in(folder)) return *own;
    Camera color = read_camera_matrix(folder / "camera_matrix.csv");
    color.width = kColorSize.width;
    color.height = kColorSize.height;
    return ImpliedCamera{resized(color, size)};
  };
  recording->read_odometry = [folder] { return read_odometry_csv(folder / "odometry.csv"); };
  if (is_file(folder / "rgb.mp4") && color_folder(folder).empty()) {
    recording->warnings.push_back(
        fmt::format("{}: colour is not read from a video; to use it, put its frames in rgb/",
                    (folder / "rgb.mp4").string()));
  }
  return recording;
}

}  // namespace saccade::detail
