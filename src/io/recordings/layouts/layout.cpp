#include "io/recordings/layouts/layout.hpp"

#include <array>
#include <cmath>

#include "io/images/depth_image.hpp"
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

bool is_named_as_png(const std::filesystem::path& path) {
  return ends_with_in_any_case(path.native(), ".png");
}

}  // namespace

void check_frame_size(const std::filesystem::path& frame, FrameSize size, const Camera& camera) {
  if (size != size_of(camera)) {
    throw file_error(frame, "the frame is {}x{}, but the first frame's size is {}x{}", size.width,
                     size.height, camera.width, camera.height);
  }
}

bool have_one_shape(FrameSize first, FrameSize second) {
  constexpr double kMaxStretch = 0.02;
  return std::abs(1.0 * first.width * second.height / first.height / second.width - 1) <
         kMaxStretch;
}

DepthShape shape_of(const StoredImage& depth) {
  return {{depth.width, depth.height}, !depth.has_whole_numbers};
}

void store_depth(const std::filesystem::path& frame, const StoredImage& image, const Camera& camera,
                 float depth_scale, bool is_float, void* pixels) {
  check_holds_depth(frame, image);
  check_frame_size(frame, shape_of(image).size, camera);
  if (shape_of(image).is_float != is_float) {
    throw file_error(frame, "the frame has {}, but the first frame does not",
                     is_float ? "integers" : "floats");
  }
  if (is_float) {
    copy_depth(image, depth_scale, static_cast<float*>(pixels));
  } else {
    copy_depth(image, static_cast<std::uint16_t*>(pixels));
  }
}

DepthShape FrameReader::depth_shape(const FrameFile& frame) const {
  if (is_named_as_png(frame.path)) {
    const DepthPng png(frame.path, open_for_reading(frame.path));
    return {{png.width(), png.height()}};
  }
  const StoredImage image = decode_still(frame.path);
  check_holds_depth(frame.path, image);
  return shape_of(image);
}

void FrameReader::read_depth(const FrameFile& frame, const Camera& camera, float depth_scale,
                             std::uint16_t* pixels) const {
  if (!is_named_as_png(frame.path))
    return store_depth(frame.path, decode_still(frame.path), camera, depth_scale, false, pixels);
  DepthPng png(frame.path, open_for_reading(frame.path));
  check_frame_size(frame.path, {png.width(), png.height()}, camera);
  png.decode(pixels);
}

Image<Rgb> FrameReader::read_color(const std::filesystem::path& file,
                                   const FrameFile& /*frame*/) const {
  return saccade::read_color(file);
}

std::optional<Recording> read_recording(const std::filesystem::path& path) {
  if (is_file(path)) {
    return read_slambench_raw(path);
  }
  for (const Layout& layout : kLayouts) {
    if (std::optional<Recording> recording = layout.read(path)) {
      recording->layout = layout.name;
      return recording;
    }
  }
  return std::nullopt;
}

PoseTable read_groundtruth_txt(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "groundtruth.txt";
  return is_file(path) ? read_pose_table(path) : PoseTable{};
}

}  // namespace saccade::detail
