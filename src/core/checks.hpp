// Checks of what callers pass in. Each throws InvalidArgument or LimitExceeded.
#pragma once

#include <span>
#include <string_view>

#include "saccade/color.hpp"
#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

void check_range(std::string_view name, int value, int least, int most);
void check_camera(const Camera& camera);
/// The same for all but its size.
void check_intrinsics(const Camera& camera);
void check_box(const Box& box, std::string_view name);
void check_resolution(const std::array<int, 3>& resolution);
void check_dense_grid(const Box& box, const std::array<int, 3>& resolution);
/// Returns the cells of an occupancy grid with that many along each axis.
std::size_t checked_grid_cells(const std::array<double, 3>& sides);
void check_batch_sizes(std::size_t firsts, std::size_t seconds);
void check_depth_range(float min_depth, float max_depth);
void check_depth(const DepthView& depth, const Camera& camera, Backend backend);
/// Empty pixels pass.
void check_color(const ColorView& color, Backend backend);

void check_image_size(int width, int height, std::string_view name);
/// For 8-bit, 16-bit, float and colour pixels, and flow vectors.
template <class Pixel>
void check_image(const ImageView<Pixel>& image, std::string_view name, Backend backend);
/// `masks` is empty or has a view for each image, which may be an empty one.
void check_masked_images(std::span<const ImageView<std::uint8_t>> images,
                         std::span<const ImageView<std::uint8_t>> masks, Backend backend);
void check_keypoint_count(std::size_t count);

/// The pose with its rotation made exact. Rounding, as in a text file, is allowed; scale is not.
Pose checked_pose(const Pose& pose, std::string_view name);

/// Removes rounding errors from a rotation, which would otherwise grow from frame to frame.
Pose orthonormalized(Pose pose);

}  // namespace saccade::detail
