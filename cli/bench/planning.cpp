// What a robot among people needs: SLAM that leaves them out, and a distance field.
#include "bench/slam.hpp"
#include "runtime/device_context.hpp"
#include "saccade/distance_field.hpp"
#include "scene/render.hpp"

namespace saccade::cli {
namespace {

/// The walkers cross any recording as they do the generated room's.
SlamInput with_walkers(const Device& device, SlamInput input) {
  detail::DeviceContext::of(device)->pool().for_each(
      static_cast<int>(input.frames.size()), [&](int frame) {
        const Image<std::uint16_t> people = scene::render_kinect_depth(
            scene::walkers(frame), input.camera, scene::hand_held_pose(frame), frame);
        std::ranges::transform(people, input.frames[frame], input.frames[frame].begin(),
                               [&](float person, std::uint16_t behind) {
                                 const auto units = static_cast<std::uint16_t>(
                                     person * input.depth_scale / scene::kDepthUnitsPerMetre);
                                 return units != 0 && (behind == 0 || units < behind) ? units
                                                                                      : behind;
                               });
      });
  return input;
}

/// The hall, shrunk to 10 m and stretched to 3 m high, with z up. All but its solids has been seen.
OccupancyGrid hall_grid(const Device& device) {
  constexpr std::array kSize{200, 200, 60};
  constexpr float kCellSize = 0.05F;
  OccupancyGrid grid{{},
                     kCellSize,
                     kSize,
                     std::vector<std::int8_t>(std::size_t{1} * kSize[0] * kSize[1] * kSize[2])};
  const scene::Scene hall = scene::ring_hall();
  detail::DeviceContext::of(device)->pool().for_each(kSize[1] * kSize[2], [&](int row) {
    const auto share = [&](int cell, int axis) {
      return static_cast<float>(cell) / static_cast<float>(kSize[axis] - 1);
    };
    for (int x = 0; x < kSize[0]; ++x) {
      const float distance = scene::signed_distance(
          hall, {11 * share(x, 0) - 5.5F, 1.4F - 2.5F * share(row / kSize[1], 2),
                 11 * share(row % kSize[1], 1) - 5.5F});
      if (distance > -0.03F)
        grid.cells[row * kSize[0] + x] =
            distance < 0.03F ? OccupancyGrid::kOccupied : OccupancyGrid::kFree;
    }
  });
  return grid;
}

}  // namespace

void bench_moving(const AddCase& add, const SlamInput& input, bool with_stage_times) {
  const SlamOptions options{.moving_objects = true};
  add({input.name, [&](const Device& device) {
         return measure_slam(device, input, options, with_stage_times);
       }});
  add({input.name + ", two walkers", [&](const Device& device) {
         return measure_slam(device, with_walkers(device, input), options, with_stage_times);
       }});
}

void bench_distance(const AddCase& add, BenchImages /*images*/) {
  std::optional<OccupancyGrid> grid;
  add({"200 x 200 x 60 cells", [&](const Device& device) {
         if (!grid) grid = hall_grid(device);
         DistanceField field(device);
         return time_job([&] { field.compute(*grid); });
       }});
}

}  // namespace saccade::cli
