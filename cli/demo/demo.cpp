// `saccade demo`: every job on a generated room, with its errors against the truth, and pictures.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <memory>

#include "bench/slam.hpp"
#include "commands/kfusion_extras.hpp"
#include "common/command.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "common/optional_parts.hpp"
#include "common/timing.hpp"
#include "demo/stills.hpp"
#include "platform/outputs.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"
#include "scan/scan_files.hpp"
#include "scene/render.hpp"

namespace saccade::cli {
namespace {

Report show_slam(const Demo& demo) {
  const Device& device = demo.device;
  const std::filesystem::path& folder = demo.folder;
  constexpr std::size_t kFrames = 200;
  detail::prepare_scan_folder(folder);
  const SlamInput input = generate_room(device, kFrames, true);
  Slam slam(device, input.camera);
  const SlamPass pass = run_slam(slam, input);
  const Mesh mesh = slam.mesh();
  write_trajectory(folder / "trajectory.txt", pass.trajectory);
  write_ply(folder / "mesh.ply", mesh);
  write_png(folder / "preview.png",
            draw_mesh(mesh, pass.trajectory, input.camera, device.threads()).view());
  write_trajectory(folder / "groundtruth.txt", input.truth);
  draw_trajectory(pass.trajectory, input.truth).write(folder / "trajectory.png");
  write_png(
      folder / "room.png",
      scene::render_color(input.surface, input.camera, input.truth[0].world_from_camera).view());
  write_png(folder / "renders.png",
            join_renders(slam.render_model().value_or(Image<Rgb>()),
                         render_depth({input.frames.back().view(), input.depth_scale}),
                         slam.render_tracking())
                .view());

  Report report{.milliseconds = median(pass.milliseconds), .json = score_slam(input, pass, mesh)};
  const auto millimetres = [&](const char* key) { return 1000 * report.json.at(key).number(); };
  report.text =
      summary_line("slam", fmt::format("{} of {} frames tracked, at {}x{} with a Kinect's noise",
                                       pass.trajectory.size(), kFrames, input.camera.width,
                                       input.camera.height)) +
      summary_line("  time", fmt::format("{:.2f} ms a frame (median)", report.milliseconds)) +
      summary_line("  ATE", fmt::format("{:.2f} mm RMS", millimetres("ate_rmse"))) +
      summary_line("  surface", fmt::format("{:.2f} mm mean error, over {} vertices",
                                            millimetres("surface_error"), mesh.vertices.size())) +
      summary_line("  files",
                   "preview.png, renders.png, trajectory.png, mesh.ply, trajectory.txt, "
                   "groundtruth.txt, room.png");
  if (pass.trajectory.size() < kFrames) {
    report.failure = Failure{kExitNoAnswer, "slam did not track every frame of the room"};
  }
  return report;
}

struct Job {
  const char* name;
  /// Runs the job, writes its files into the folder, and reports its time and errors.
  Report (*show)(const Demo& demo);
  bool is_built = true;
};

constexpr std::array kJobs{
    Job{"slam", needing_fusion(show_slam), kWithFusion},
    Job{"features", show_features},
    Job{"surf", show_surf, kWithSurf},
    Job{"sift", show_sift},
    Job{"match", show_match},
    Job{"homography", show_homography},
    Job{"register", show_register},
    Job{"stitch", show_stitch},
    Job{"track", show_track},
    Job{"pose", show_pose},
    Job{"stabilize", show_stabilize},
    Job{"stereo", show_stereo},
    Job{"odometry", show_odometry},
    Job{"flow", show_flow},
    Job{"loop", needing_fusion(show_loop), kWithFusion},
    Job{"people", needing_fusion(show_people), kWithFusion},
};

Report run_demo(const Device& device, const std::filesystem::path& folder) {
  Report demo{.text = summary_line(
                  "device", fmt::format("{}: {}", to_string(device.backend()), device.name()))};
  make_output_folder(folder);
  const Demo inputs{device, folder, generate_pair(640, 480)};
  for (const Job& job : kJobs) {
    if (!job.is_built) {
      continue;
    }
    const Report part = job.show(inputs);
    demo.milliseconds += part.milliseconds;
    demo.json[job.name] = part.json;
    demo.json[job.name]["milliseconds"] = part.milliseconds;
    demo.text += part.text;
    demo.failure = demo.failure ? demo.failure : part.failure;
  }
  demo.json["output"] = folder.string();
  demo.text += summary_line("wrote to", folder.string());
  return demo;
}

}  // namespace

Run define_demo(const Flags& flags) {
  const auto output = std::make_shared<std::filesystem::path>();
  flags.add_if_not_empty("-o,--output", "DIR",
                         "The folder for its files; by default a temporary one",
                         [output](const std::string& text) { *output = text; });
  return [output](const Device& device) {
    // A first try of the command should leave nothing in the folder where it is typed.
    return run_demo(device,
                    output->empty() ? detail::make_temporary_folder("saccade-demo") : *output);
  };
}

}  // namespace saccade::cli
