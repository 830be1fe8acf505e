// The demo's scan among people, with the maps that it leaves for a planner and for a viewer.
#include <fmt/core.h>

#include <cmath>

#include "common/console.hpp"
#include "common/files.hpp"
#include "demo/stills.hpp"
#include "runtime/device_context.hpp"
#include "saccade/io.hpp"
#include "saccade/scan.hpp"
#include "scene/render.hpp"

namespace saccade::cli {
namespace {

constexpr int kPeopleFrames = 100;

void record(const Device& device, const Camera& camera, const std::filesystem::path& folder) {
  make_output_folder(folder / "depth");
  make_output_folder(folder / "color");
  Trajectory truth(kPeopleFrames);
  detail::DeviceContext::of(device)->pool().for_each(kPeopleFrames, [&](int frame) {
    const scene::Scene room = scene::with_walkers(scene::furnished_room(), frame);
    const Pose pose = scene::hand_held_pose(frame);
    truth[frame] = {static_cast<double>(frame), pose};
    const std::string name = fmt::format("{:06}.png", frame);
    write_png(folder / "depth" / name,
              scene::render_kinect_depth(room, camera, pose, frame).view());
    write_png(folder / "color" / name, scene::render_color(room, camera, pose).view());
  });
  write_trajectory(folder / "groundtruth.txt", truth);
}

}  // namespace

Report show_people(const Demo& demo) {
  const Camera camera = scene::default_camera(240, 180);
  const std::filesystem::path recording = demo.folder / "people";
  record(demo.device, camera, recording);
  ScanOptions options{.slam = {.voxel_size = 0.02F, .moving_objects = true},
                      .sequence = {.camera = camera, .depth_scale = scene::kDepthUnitsPerMetre},
                      .save_map = demo.folder / "people.map",
                      .distance_field = demo.folder / "distances.npy",
                      .occupancy = demo.folder / "floor.yaml",
                      .textured = demo.folder / "room.glb"};
  const ScanResult mapped = scan(demo.device, recording, options);
  options = {.slam = {.moving_objects = true, .localize = true},
             .sequence = options.sequence,
             .load_map = options.save_map};
  options.sequence.frames.first = kPeopleFrames / 2;
  const ScanResult localized = scan(demo.device, recording, options);

  const double error = mapped.ate ? mapped.ate->rmse : NAN;
  const double surface_error =
      scene::mean_surface_error(scene::furnished_room(), mapped.mesh, scene::hand_held_pose(0));
  Report report{.milliseconds = mapped.milliseconds,
                .json = {{"frames", mapped.frames},
                         {"tracked", mapped.tracked},
                         {"ate_rmse", error},
                         {"surface_error", surface_error},
                         {"localized", localized.tracked}}};
  report.text =
      summary_line("people", fmt::format("{} of {} frames tracked, while two people cross the view",
                                         mapped.tracked, mapped.frames)) +
      summary_line("  ATE",
                   fmt::format("{:.2f} mm RMS; the surface is {:.2f} mm from the empty room's",
                               1000 * error, 1000 * surface_error)) +
      summary_line("  localize",
                   fmt::format("{} of the last {} frames were placed in the saved map",
                               localized.tracked, localized.frames)) +
      summary_line("  files",
                   "room.glb, floor.yaml, floor.pgm, distances.npy, people.map, people/");
  return report;
}

}  // namespace saccade::cli
