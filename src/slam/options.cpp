#include "slam/options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/checks.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {

VolumeOptions volume_options(const SlamOptions& options) {
  return {options.voxel_size,
          options.min_depth,
          options.max_depth,
          options.memory_budget,
          options.truncation,
          options.bounds,
          options.free_space || options.moving_objects};
}

TrackerOptions tracker_options(const SlamOptions& options) {
  return {options.min_depth,          options.max_depth,     options.compute_size_ratio,
          options.pyramid_iterations, options.icp_threshold, options.bilateral_filter,
          options.reduction_shape};
}

SlamOptions checked_options(SlamOptions options) {
  for (const auto& [name, rate] : {std::pair{"tracking_rate", options.tracking_rate},
                                   {"integration_rate", options.integration_rate},
                                   {"rendering_rate", options.rendering_rate}}) {
    if (rate < 1) throw InvalidArgument(fmt::format("{} is {}; give 1 or more frames", name, rate));
  }
  if (!(options.depth_noise >= 0 && options.depth_noise <= 1))
    throw InvalidArgument(fmt::format("depth_noise is {}; give 0 to 1 m", options.depth_noise));
  options.initial_pose = checked_pose(options.initial_pose, "the initial pose");
  return options;
}

}  // namespace detail

SlamOptions kfusion_options(const KFusionBox& box) {
  const Box bounds{{}, box.size};
  detail::check_box(bounds, "the volume's box");
  detail::check_resolution(box.resolution);
  const auto [width, height, depth] = box.size;
  const auto [columns, rows, slices] = box.resolution;
  const Vec3& start = box.initial_position;
  return {
      .voxel_size =
          std::min({width / static_cast<float>(columns), height / static_cast<float>(rows),
                    depth / static_cast<float>(slices)}),
      .min_depth = 0.4F,
      .max_depth = 4.0F,
      .truncation = 0.1F,
      .bounds = bounds,
      .compute_size_ratio = 1,
      .pyramid_iterations = {10, 5, 4},
      .icp_threshold = 1e-5F,
      .bilateral_filter = true,
      .initial_pose = {.translation = {start.x * width, start.y * height, start.z * depth}},
      .integration_rate = 2,
      .rendering_rate = 4,
  };
}

}  // namespace saccade
