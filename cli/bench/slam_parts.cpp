#include <fmt/core.h>

#include "bench/slam.hpp"
#include "common/timing.hpp"
#include "runtime/device_context.hpp"
#include "slam/options.hpp"
#include "tracking/gpu_tracker.hpp"

namespace saccade::cli {
namespace {

/// A cube of 4.8 m, with every frame fused.
SlamOptions room_sized_preset(int resolution) {
  SlamOptions options = kfusion_options({.size = {4.8F, 4.8F, 4.8F},
                                         .resolution = {resolution, resolution, resolution},
                                         .initial_position = {0.5F, 0.5F, 0.1F}});
  options.integration_rate = 1;
  return options;
}

/// With both 0, the shape is the tracker's own choice.
Json measure_shape(const Device& device, const SlamInput& input, SlamOptions options,
                   double groups_per_unit, int items) {
  constexpr std::size_t kFrames = 60;
  const auto& gpu = detail::DeviceContext::of(device)->gpu();
  if (!gpu) {
    return {};
  }
  const int groups = static_cast<int>(std::ceil(groups_per_unit * gpu->compute_units()));
  options.reduction_shape = {std::min(groups, detail::kMostReductionGroups), items};
  const detail::Shape shape =
      detail::reduction_shape(*gpu, {input.camera, detail::tracker_options(options)});
  Json row = time_frames(device, input, options, kFrames);
  row.update({{"groups", shape.groups}, {"items", shape.items}});
  return row;
}

}  // namespace

void bench_kfusion(const AddCase& add, const SlamInput& input, bool with_stage_times) {
  for (const int resolution : {512, 256}) {
    add({fmt::format("{}, {}^3 in 4.8 m", input.name, resolution), [&](const Device& device) {
           return measure_slam(device, input, room_sized_preset(resolution), with_stage_times);
         }});
  }
}

void bench_mesh(const AddCase& add, const SlamInput& input, bool /*with_stage_times*/) {
  add({input.name, [&](const Device& device) {
         Slam slam(device, input.camera);
         run_slam(slam, input);
         Mesh mesh;
         const double first_milliseconds = time_of([&] { mesh = slam.mesh(); });
         Json row = time_job([&] { static_cast<void>(slam.mesh()); });
         row.update({{"first_milliseconds", first_milliseconds},
                     {"vertices", mesh.vertices.size()},
                     {"triangles", mesh.triangles.size()},
                     {"map_bytes", slam.volume().memory_used()}});
         return row;
       }});
}

void bench_reduction(const AddCase& add, const SlamInput& input, bool /*with_stage_times*/) {
  for (const bool preset : {false, true}) {
    const SlamOptions options = preset ? room_sized_preset(512) : SlamOptions{};
    const auto add_shape = [&](std::string_view name, double groups_per_unit, int items) {
      add({fmt::format("{}, {}, {}", input.name, preset ? "kfusion" : "defaults", name),
           [&](const Device& device) {
             return measure_shape(device, input, options, groups_per_unit, items);
           }});
    };
    add_shape("as chosen", 0, 0);
    for (const int items : {64, 128, 256}) {
      for (const double groups_per_unit : {0.5, 1.0, 2.0, 4.0}) {
        add_shape(fmt::format("{} x {} a unit", groups_per_unit, items), groups_per_unit, items);
      }
    }
  }
}

}  // namespace saccade::cli
