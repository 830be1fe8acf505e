// TUM RGB-D (Sturm et al. 2012): depth.txt lists the frames, and only the folder's name tells the
// camera.
#include <array>
#include <system_error>

#include "io/recordings/layouts/camera_search.hpp"
#include "io/recordings/layouts/frame_lists.hpp"
#include "io/recordings/layouts/layout.hpp"

namespace saccade::detail {
namespace {

constexpr float kTumDepthScale = 5000;

struct NamedCamera {
  std::string_view long_name;
  std::string_view short_name;
  Camera camera;
  Distortion lens;
};

/// From the benchmark's calibration page. fr3's images are already undistorted.
constexpr std::array kCameras{
    NamedCamera{"freiburg1",
                "fr1",
                {517.3F, 516.5F, 318.6F, 255.3F, 640, 480},
                {0.2624F, -0.9531F, -0.0054F, 0.0026F, 1.1633F}},
    NamedCamera{"freiburg2",
                "fr2",
                {520.9F, 521.0F, 325.1F, 249.7F, 640, 480},
                {0.2312F, -0.7849F, -0.0033F, -0.0001F, 0.9172F}},
    NamedCamera{"freiburg3", "fr3", {535.4F, 539.2F, 320.1F, 247.6F, 640, 480}, {}},
};
constexpr Camera kDefaultCamera{525, 525, 319.5F, 239.5F, 640, 480};

std::optional<ImpliedCamera> read_camera(const std::filesystem::path& folder, FrameSize size) {
  if (std::optional<ImpliedCamera> camera = read_camera_in(folder, size)) {
    return camera;
  }
  // The name as typed may be "." or a link, and a link may be the only one that tells the camera.
  std::error_code ignored;
  for (const std::filesystem::path& path :
       {(folder / "").parent_path(), std::filesystem::canonical(folder, ignored)}) {
    const std::string name = path.filename().string();
    for (const NamedCamera& known : kCameras) {
      if (name.find(known.long_name) != std::string::npos || name.starts_with(known.short_name)) {
        return ImpliedCamera{.camera = known.camera, .lens_for_color = known.lens};
      }
    }
  }
  return ImpliedCamera{kDefaultCamera,
                       {"the folder's name has no freiburg1, 2 or 3 in it, so the camera is taken "
                        "to be TUM's default; give --camera fx,fy,cx,cy if it is another"}};
}

}  // namespace

std::optional<Recording> read_tum(const std::filesystem::path& folder) {
  std::optional<Recording> recording = read_frame_lists(folder);
  if (recording) {
    recording->depth_scale = kTumDepthScale;
    recording->read_camera = [folder](FrameSize size) { return read_camera(folder, size); };
    recording->read_ground_truth = [folder](const auto&) { return read_groundtruth_txt(folder); };
  }
  return recording;
}

}  // namespace saccade::detail
