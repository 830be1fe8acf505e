// Any folder of 16-bit depth images, in millimetres unless the caller says otherwise.
#include "io/file.hpp"
#include "io/layouts/layout.hpp"
#include "io/layouts/listing.hpp"

namespace saccade::detail {

std::optional<Recording> read_depth_folder(const std::filesystem::path& folder) {
  // Beside a depth/ folder, images are something else.
  std::vector<std::filesystem::path> files =
      list_folder(is_folder(folder / "depth") ? folder / "depth" : folder, ".png");
  // An earlier scan may have written its results here.
  std::erase(files, folder / "preview.png");
  if (files.empty()) {
    return std::nullopt;
  }
  return Recording{
      .frames = number_frames(files),
      .read_camera = [folder] { return read_camera_intrinsics_txt(folder); },
      .read_ground_truth = [folder](const auto&) { return read_groundtruth_txt(folder); }};
}

}  // namespace saccade::detail
