#include "io/recordings/layouts/layout.hpp"

#include <array>

#include "io/images/png.hpp"
#include "io/recordings/layouts/listing.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {
namespace {

struct Layout {
  std::string_view name;
  std::optional<Recording> (*read)(const std::filesystem::path& folder);
};

/// The most particular first.
constexpr std::array kLayouts{
    Layout{"icl-nuim-native", read_icl_nuim_native},
    Layout{"icl-nuim", read_icl_nuim},
    Layout{"tum", read_tum},
    Layout{"7-scenes", read_seven_scenes},
    Layout{"scannet", read_scannet},
    Layout{"replica", read_replica},
    Layout{"stray", read_stray},
    Layout{"open3d", read_open3d},
    Layout{"folder", read_depth_folder},
};

bool holds_camera(const std::filesystem::path& json) {
  const std::string name = lower_case(json.filename().string());
  if (name.find("intrinsic") != std::string::npos || name == "camera.json") {
    return true;
  }
  try {
    const std::string text = read_text(json);
    const auto has = [&](std::string_view key) { return text.find(key) != std::string::npos; };
    // Open3D's trajectories have a camera for each frame, under "parameters".
    return (has("\"intrinsic_matrix\"") || has("\"camera_matrix\"")) && !has("\"parameters\"");
  } catch (const Error&) {
    return false;  // Some other program's file.
  }
}

}  // namespace

void check_frame_size(const std::filesystem::path& frame, FrameSize size, const Camera& camera) {
  if (size != size_of(camera)) {
    throw file_error(frame, "the frame is {}x{}, but the first frame's size is {}x{}", size.width,
                     size.height, camera.width, camera.height);
  }
}

FrameSize FrameReader::depth_size(const FrameFile& frame) const {
  const DepthPng png(frame.path);
  return {png.width(), png.height()};
}

void FrameReader::read_depth(const FrameFile& frame, const Camera& camera, float /*depth_scale*/,
                             std::uint16_t* pixels) const {
  DepthPng png(frame.path);
  check_frame_size(frame.path, {png.width(), png.height()}, camera);
  png.decode(pixels);
}

Image<Rgb> FrameReader::read_color(const std::filesystem::path& file,
                                   const FrameFile& /*frame*/) const {
  return saccade::read_color(file);
}

Recording read_recording(const std::filesystem::path& path) {
  if (is_file(path)) {
    return read_slambench_raw(path);
  }
  for (const Layout& layout : kLayouts) {
    if (std::optional<Recording> recording = layout.read(path)) {
      recording->layout = layout.name;
      return *std::move(recording);
    }
  }
  throw file_error(path,
                   "no recording here: expected the files of TUM, 7-Scenes, ICL-NUIM, ScanNet, "
                   "Replica or Open3D, or 16-bit PNG files in this folder or in depth/");
}

Paths find_camera_json(const std::filesystem::path& folder) {
  Paths files = list_folder(folder, ".json");
  std::erase_if(files, [](const auto& file) { return !holds_camera(file); });
  return files;
}

std::optional<ImpliedCamera> read_camera_in(const std::filesystem::path& folder) {
  const std::filesystem::path matrix = folder / "camera-intrinsics.txt";
  const Paths files = is_file(matrix) ? Paths{matrix} : find_camera_json(folder);
  if (files.empty()) {
    return std::nullopt;
  }
  const Camera camera = read_camera(files.front()).camera;
  for (const std::filesystem::path& other : files) {
    if (other != files.front() && read_camera(other).camera != camera) {
      throw file_error(files.front(), "{} holds another camera; name the right one with --camera",
                       other.filename().string());
    }
  }
  return ImpliedCamera{camera};
}

PoseTable read_groundtruth_txt(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "groundtruth.txt";
  return is_file(path) ? read_pose_table(path) : PoseTable{};
}

}  // namespace saccade::detail
