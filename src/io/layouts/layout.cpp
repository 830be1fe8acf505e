#include "io/layouts/layout.hpp"

#include <array>

#include "io/file.hpp"
#include "io/matrix_files.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {
namespace {

struct Layout {
  std::string_view name;
  std::optional<Recording> (*read)(const std::filesystem::path& folder);
};

/// The most particular first.
constexpr std::array kLayouts{
    Layout{"tum", read_tum},
    Layout{"7-scenes", read_seven_scenes},
    Layout{"folder", read_depth_folder},
};

}  // namespace

Recording read_recording(const std::filesystem::path& folder) {
  if (is_file(folder)) {
    throw file_error(folder, "this is a file; give the folder that holds the recording");
  }
  for (const Layout& layout : kLayouts) {
    if (std::optional<Recording> recording = layout.read(folder)) {
      recording->layout = layout.name;
      return *std::move(recording);
    }
  }
  throw file_error(folder,
                   "no recording here: expected TUM's depth.txt, 7-Scenes' frame-*.depth.png, or "
                   "16-bit PNG files in this folder or in depth/");
}

std::optional<ImpliedCamera> read_camera_intrinsics_txt(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "camera-intrinsics.txt";
  if (!is_file(path)) {
    return std::nullopt;
  }
  return ImpliedCamera{read_camera_matrix(path)};
}

Trajectory read_groundtruth_txt(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "groundtruth.txt";
  return is_file(path) ? read_trajectory(path) : Trajectory{};
}

}  // namespace saccade::detail
