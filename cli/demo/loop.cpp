// The demo's lap of a hall, by a camera whose depth is bent so that it drifts.
#include <fmt/core.h>

#include "bench/slam.hpp"
#include "common/console.hpp"
#include "common/timing.hpp"
#include "demo/stills.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"
#include "saccade/map_file.hpp"
#include "saccade/scan.hpp"

namespace saccade::cli {

Report show_loop(const Demo& demo) {
  const SlamInput input = generate_lap(demo.device);
  const auto scan = [&](Slam& slam, const char* picture) {
    const SlamPass pass = run_slam(slam, input);
    const Mesh mesh = slam.mesh();
    write_png(demo.folder / picture,
              draw_mesh(mesh, pass.trajectory, input.camera, demo.device.threads()).view());
    return Report{.milliseconds = median(pass.milliseconds), .json = score_slam(input, pass, {})};
  };
  constexpr float kVoxelSize = 0.04F;
  Slam open(demo.device, input.camera, {.voxel_size = kVoxelSize, .close_loops = false});
  const double open_error = scan(open, "loop-open.png").json.at("ate_rmse").number();
  Slam closed(demo.device, input.camera, {.voxel_size = kVoxelSize});
  Report report = scan(closed, "loop-closed.png");
  report.json["open_ate_rmse"] = open_error;

  save_map(demo.folder / "hall.map", closed);
  const std::size_t halfway = input.frames.size() / 2;
  const bool found = load_map(demo.folder / "hall.map", demo.device, input.camera)
                         .process(input.frame(halfway))
                         .relocalized;
  report.json["relocalized_in_saved_map"] = found;

  const std::filesystem::path recording = demo.folder / "hall";
  save_input(demo.device, input, recording);
  const auto depth_only_error = [&](bool refine) {
    const ScanOptions options{.slam = {.voxel_size = kVoxelSize},
                              .sequence = {.depth_scale = input.depth_scale},
                              .refine = refine};
    return saccade::scan(demo.device, recording, options).ate.value().rmse;
  };
  const double first_pass_error = depth_only_error(false);
  const double final_pass_error = depth_only_error(true);
  report.json["first_pass_ate_rmse"] = first_pass_error;
  report.json["final_pass_ate_rmse"] = final_pass_error;

  report.text =
      summary_line("loop", fmt::format("a 20 m lap with bent depth, at {}x{}", input.camera.width,
                                       input.camera.height)) +
      summary_line("  ATE",
                   fmt::format("{:.1f} cm RMS, or {:.1f} with the loop left open",
                               100 * report.json.at("ate_rmse").number(), 100 * open_error)) +
      summary_line("  depth",
                   fmt::format("{:.1f} cm by depth alone with the final pass, or {:.1f} without",
                               100 * final_pass_error, 100 * first_pass_error)) +
      summary_line("  map", found ? "a frame from halfway was found in the saved map"
                                  : "a frame from halfway was not found in the saved map") +
      summary_line("  files", "loop-closed.png, loop-open.png, hall.map, hall/");
  return report;
}

}  // namespace saccade::cli
