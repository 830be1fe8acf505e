#include "core/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "saccade/error.hpp"
#include "saccade/flow.hpp"

namespace saccade::detail {
namespace {

// 7-Scenes' matrices are off by a few parts in ten thousand.
constexpr double kRotationTolerance = 0.01;

double determinant(const std::array<double, 9>& m) {
  return m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
         m[2] * (m[3] * m[7] - m[4] * m[6]);
}

/// R'R - I, which is zero for a rotation.
std::array<double, 9> distortion(const Pose& pose) {
  std::array<double, 9> product = (inverse(pose) * pose).rotation;
  for (const int diagonal : {0, 4, 8}) product[diagonal] -= 1;
  return product;
}

}  // namespace

void check_range(std::string_view name, int value, int least, int most) {
  if (value < least || value > most) {
    throw InvalidArgument(fmt::format("{} is {}; give {} to {}", name, value, least, most));
  }
}

void check_camera(const Camera& camera) {
  if (camera.width < 1 || camera.height < 1) {
    throw InvalidArgument(fmt::format("the camera's size is {}x{}; set its width and height",
                                      camera.width, camera.height));
  }
  if (std::max(camera.width, camera.height) > kMaxDepthSide) {
    throw LimitExceeded(fmt::format("the camera's size is {}x{}; the limit is {} pixels a side",
                                    camera.width, camera.height, kMaxDepthSide));
  }
  check_intrinsics(camera);
}

void check_intrinsics(const Camera& camera) {
  const bool finite = std::isfinite(camera.fx + camera.fy + camera.cx + camera.cy);
  if (!finite || std::abs(camera.fx) < 1e-3F || std::abs(camera.fy) < 1e-3F) {
    throw InvalidArgument(fmt::format(
        "the camera has fx {}, fy {}, cx {}, cy {}; give finite values in pixels, and focal "
        "lengths that are not 0",
        camera.fx, camera.fy, camera.cx, camera.cy));
  }
  const Distortion& lens = camera.distortion;
  for (const float k : {lens.k1, lens.k2, lens.p1, lens.p2, lens.k3, lens.k4, lens.k5, lens.k6}) {
    if (!std::isfinite(k))
      throw InvalidArgument(fmt::format("the camera's distortion has {}; give finite numbers", k));
  }
  if (lens.fisheye && (lens.p1 != 0 || lens.p2 != 0 || lens.k5 != 0 || lens.k6 != 0))
    throw InvalidArgument("a fisheye lens has k1, k2, k3 and k4; leave p1, p2, k5 and k6 at 0");
}

void check_box(const Box& box, std::string_view name) {
  const auto& [low, high] = box;
  const auto spans = [](float from, float to) { return std::isfinite(to - from) && from < to; };
  if (!spans(low.x, high.x) || !spans(low.y, high.y) || !spans(low.z, high.z)) {
    throw InvalidArgument(fmt::format(
        "{} runs from ({}, {}, {}) to ({}, {}, {}); give finite metres that rise along each axis",
        name, low.x, low.y, low.z, high.x, high.y, high.z));
  }
}

void check_resolution(const std::array<int, 3>& resolution) {
  const auto [x, y, z] = resolution;
  if (std::min({x, y, z}) < 1 || std::max({x, y, z}) > kMaxDenseSide) {
    throw InvalidArgument(fmt::format("the volume's resolution is {}x{}x{}; give 1 to {} a side", x,
                                      y, z, kMaxDenseSide));
  }
}

void check_dense_grid(const Box& box, const std::array<int, 3>& resolution) {
  check_box(box, "the dense grid's box");
  check_resolution(resolution);
  const auto [x, y, z] = resolution;
  if (std::int64_t{x} * y * z > kMaxDenseCells) {
    throw LimitExceeded(fmt::format("a dense grid of {}x{}x{} is over the limit of {} cells", x, y,
                                    z, kMaxDenseCells));
  }
}

std::size_t checked_grid_cells(const std::array<double, 3>& sides) {
  const auto [x, y, z] = sides;
  if (std::min({x, y, z}) < 1)
    throw InvalidArgument(fmt::format("the grid is {}x{}x{}; it needs a cell each way", x, y, z));
  if (std::max({x, y, z}) > kMaxGridSide || x * y * z > kMaxGridCells) {
    throw LimitExceeded(
        fmt::format("the grid would be {}x{}x{} cells, and the limit is {} a side and {} in all; "
                    "give a smaller box",
                    x, y, z, kMaxGridSide, kMaxGridCells));
  }
  return static_cast<std::size_t>(x * y * z);
}

void check_batch_sizes(std::size_t firsts, std::size_t seconds) {
  if (firsts != seconds)
    throw InvalidArgument(fmt::format(
        "the batch has {} first inputs and {} second ones; give as many of each", firsts, seconds));
}

void check_depth_range(float min_depth, float max_depth) {
  if (!std::isfinite(min_depth + max_depth) || min_depth < 0 || min_depth >= max_depth) {
    throw InvalidArgument(fmt::format(
        "min_depth is {} and max_depth is {}; give finite metres with 0 <= min_depth < max_depth",
        min_depth, max_depth));
  }
}

void check_depth(const DepthView& depth, const Camera& camera, Backend backend) {
  if (depth.data() == nullptr || depth.width() < 1 || depth.height() < 1) {
    throw InvalidArgument("the depth frame is empty");
  }
  if (depth.width() != camera.width || depth.height() != camera.height) {
    throw InvalidArgument(fmt::format("the depth frame is {}x{}, but the camera is {}x{}",
                                      depth.width(), depth.height(), camera.width, camera.height));
  }
  const std::size_t pixel_bytes = depth.is_float() ? sizeof(float) : sizeof(std::uint16_t);
  if (depth.stride_bytes() < pixel_bytes * depth.width() ||
      depth.stride_bytes() % pixel_bytes != 0) {
    throw InvalidArgument(fmt::format(
        "the depth frame's stride is {} bytes; it must be a multiple of {} and at least {}",
        depth.stride_bytes(), pixel_bytes, pixel_bytes * depth.width()));
  }
  if (!std::isnormal(depth.units_per_metre()) || depth.units_per_metre() < 0) {
    throw InvalidArgument(
        fmt::format("the depth frame has {} units a metre; give a positive number, such as 1000 "
                    "for millimetres",
                    depth.units_per_metre()));
  }
  if (depth.memory() == Memory::cuda && backend != Backend::cuda) {
    throw InvalidArgument(
        fmt::format("the depth frame is in CUDA memory, which the {} back end cannot read",
                    to_string(backend)));
  }
}

void check_color(const ColorView& color, Backend backend) {
  const auto& [data, width, height, stride_bytes, memory] = color.pixels;
  if (width == 0 && height == 0) return;
  if (data == nullptr || width < 2 || height < 2) {
    throw InvalidArgument(fmt::format("the colour is {}x{}{}; give at least 2x2 pixels, or none",
                                      width, height, data == nullptr ? " with no data" : ""));
  }
  const std::size_t row_bytes = sizeof(Rgb) * width;
  if (stride_bytes != 0 && stride_bytes < row_bytes) {
    throw InvalidArgument(fmt::format("the colour's stride is {} bytes; give 0, or at least {}",
                                      stride_bytes, row_bytes));
  }
  if (std::max(stride_bytes, row_bytes) > kMaxColorBytes / height) {
    throw LimitExceeded(fmt::format("the colour has {} rows of {} bytes; the limit is {} in all",
                                    height, std::max(stride_bytes, row_bytes), kMaxColorBytes));
  }
  if (memory == Memory::cuda && backend != Backend::cuda) {
    throw InvalidArgument(fmt::format(
        "the colour is in CUDA memory, which the {} back end cannot read", to_string(backend)));
  }
  if (std::isnan(color.delay) || std::abs(color.delay) > 1) {
    throw InvalidArgument(fmt::format(
        "the colour's delay is {}; give -1 to 1 times the time since the last frame", color.delay));
  }
  checked_pose(color.color_from_depth, "color_from_depth");
  if (!color.camera) return;
  check_camera(*color.camera);
  if (color.camera->width != width || color.camera->height != height) {
    throw InvalidArgument(fmt::format("the colour is {}x{}, but its camera is {}x{}", width, height,
                                      color.camera->width, color.camera->height));
  }
}

void check_image_size(int width, int height, std::string_view name) {
  if (width < 1 || height < 1) {
    throw InvalidArgument(fmt::format("the {} is empty: it is {}x{}", name, width, height));
  }
  if (std::max(width, height) > kMaxImageSide || std::int64_t{width} * height > kMaxImagePixels) {
    throw LimitExceeded(fmt::format("the {} is {}x{}; the limit is {} pixels a side and {} in all",
                                    name, width, height, kMaxImageSide, kMaxImagePixels));
  }
}

template <class Pixel>
void check_image(const ImageView<Pixel>& image, std::string_view name, Backend backend) {
  check_image_size(image.width, image.height, name);
  if (image.data == nullptr) {
    throw InvalidArgument(fmt::format("the {} is empty: its data is null", name));
  }
  const auto stride = static_cast<std::ptrdiff_t>(image.stride_bytes);
  const auto row_bytes = static_cast<std::ptrdiff_t>(sizeof(Pixel) * image.width);
  if (stride != 0 && (stride < row_bytes || image.stride_bytes % sizeof(Pixel) != 0)) {
    throw InvalidArgument(
        fmt::format("the {}'s stride is {} bytes; give 0, or whole pixels and at least {} bytes",
                    name, stride, row_bytes));
  }
  if (image.memory == Memory::cuda && backend != Backend::cuda) {
    throw InvalidArgument(fmt::format("the {} is in CUDA memory, which the {} back end cannot read",
                                      name, to_string(backend)));
  }
}

template void check_image(const ImageView<std::uint8_t>&, std::string_view, Backend);
template void check_image(const ImageView<std::uint16_t>&, std::string_view, Backend);
template void check_image(const ImageView<Rgb>&, std::string_view, Backend);
template void check_image(const ImageView<float>&, std::string_view, Backend);
template void check_image(const ImageView<FlowVector>&, std::string_view, Backend);

void check_masked_images(std::span<const ImageView<std::uint8_t>> images,
                         std::span<const ImageView<std::uint8_t>> masks, Backend backend) {
  if (!masks.empty() && masks.size() != images.size()) {
    throw InvalidArgument(fmt::format("there are {} images and {} masks; give one each, or none",
                                      images.size(), masks.size()));
  }
  for (const ImageView<std::uint8_t>& image : images) check_image(image, "image", backend);
  for (std::size_t index = 0; index < masks.size(); ++index) {
    const ImageView<std::uint8_t>& mask = masks[index];
    const ImageView<std::uint8_t>& image = images[index];
    if (mask.data == nullptr && mask.width == 0 && mask.height == 0) continue;
    check_image(mask, "mask", backend);
    if (mask.width != image.width || mask.height != image.height) {
      throw InvalidArgument(fmt::format("the mask is {}x{}, but the image is {}x{}", mask.width,
                                        mask.height, image.width, image.height));
    }
  }
}

void check_keypoint_count(std::size_t count) {
  if (count > kMaxDescriptors) {
    throw LimitExceeded(
        fmt::format("there are {} keypoints; the limit is {}", count, kMaxDescriptors));
  }
}

Pose checked_pose(const Pose& pose, std::string_view name) {
  const auto finite = [](double value) { return std::isfinite(value); };
  if (!std::ranges::all_of(pose.rotation, finite) ||
      !std::ranges::all_of(pose.translation, finite)) {
    throw InvalidArgument(fmt::format("{} is not finite", name));
  }
  const auto large = [](double value) { return std::abs(value) > kRotationTolerance; };
  if (std::ranges::any_of(distortion(pose), large) || determinant(pose.rotation) < 0) {
    throw InvalidArgument(
        fmt::format("{} is not a rigid motion: its rotation scales, shears or mirrors "
                    "(determinant {:.4g})",
                    name, determinant(pose.rotation)));
  }
  return orthonormalized(pose);
}

// Newton's iteration for the nearest rotation: R <- R (I - (R'R - I) / 2). Each squares the error.
Pose orthonormalized(Pose pose) {
  for (int iteration = 0; iteration < 3; ++iteration) {
    Pose correction;
    const std::array<double, 9> error = distortion(pose);
    for (int index = 0; index < 9; ++index) correction.rotation[index] -= error[index] / 2;
    pose = pose * correction;
  }
  return pose;
}

}  // namespace saccade::detail
