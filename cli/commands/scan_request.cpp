#include "commands/scan_request.hpp"

#include <fmt/core.h>

#include <utility>

#include "commands/scan_report.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "common/process.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

/// Throws BadFile for a name that misleads or that is taken.
void check_other_outputs(const ScanRequest& request) {
  if (!request.point_cloud.empty() && !has_extension(request.point_cloud, ".ply")) {
    throw bad_file(request.point_cloud, "a point cloud is written as PLY; end the name in .ply");
  }
  const std::filesystem::path& plot = request.plot;
  if (!plot.empty() && !has_extension(plot, ".png") && !has_extension(plot, ".svg")) {
    throw bad_file(plot, "a plot is written as PNG or SVG; end the name in .png or .svg");
  }
  const ScanOptions& options = request.options;
  const std::filesystem::path& folder = *options.output;
  check_outputs(request.other_outputs(),
                {request.recording, options.poses.value_or(""), options.truth.value_or(""),
                 folder / "trajectory.txt", folder / "mesh.ply", folder / "preview.png",
                 folder / "frames.csv", options.odometry.value_or("")});
}

void write_exports(const ScanRequest& request, const ScanResult& result) {
  if (has_extension(request.trajectory, ".log")) {
    write_trajectory_log(request.trajectory, result.frame_poses);
  } else if (!request.trajectory.empty()) {
    copy_text(*request.options.output / "trajectory.txt", request.trajectory);
  }
  if (!request.point_cloud.empty()) {
    const Mesh& mesh = result.mesh;
    write_ply(request.point_cloud, PointCloud{mesh.vertices, mesh.normals, mesh.colors});
  }
  if (!request.plot.empty()) draw_trajectory(result.trajectory, result.truth).write(request.plot);
}

/// Runs `action`, and adds what it throws to `failure`.
void attempt(std::optional<Failure>& failure, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    Failure latest = to_failure(error);
    if (failure) latest.message = fmt::format("{}; and then: {}", failure->message, latest.message);
    failure = latest;
  }
}

}  // namespace

std::vector<std::filesystem::path> ScanRequest::other_outputs() const {
  std::vector<std::filesystem::path> paths{trajectory,
                                           point_cloud,
                                           plot,
                                           options.save_map.value_or(""),
                                           options.distance_field.value_or(""),
                                           options.occupancy.value_or(""),
                                           options.textured.value_or(""),
                                           extras.log.value_or(""),
                                           extras.dump.value_or(""),
                                           extras.video.value_or("")};
  std::erase(paths, "");
  return paths;
}

Report run_scan(const Device& device, const ScanRequest& request) {
  std::optional<Extras> extras;
  bool missed_its_turn = false;
  ScanOptions options = request.options;
  options.depth_on_host =
      request.extras.renders || request.extras.video || request.extras.time_renders;
  options.on_warning = print_warning;
  options.should_stop = [] { return pending_interrupt().has_value(); };
  options.should_skip = [&](const SequenceFrame& /*frame*/) {
    missed_its_turn = extras && !extras->wait_for_turn();
    return missed_its_turn;
  };
  Scanner scanner(device, request.recording, options);
  const ScanResult& result = scanner.result();
  check_other_outputs(request);
  if (!options.poses) extras.emplace(request.extras, scanner.slam(), result.slam, result.camera);
  defer_interrupts();

  std::optional<Failure> failure;
  attempt(failure, [&] {
    ProgressBar progress;
    while (const std::optional<ScanStep> step = scanner.next()) {
      if (extras && !missed_its_turn) extras->add(step->frame, step->result);
      if (request.print_poses) {
        print_pose({step->frame.timestamp, result.frame_poses.back().world_from_camera},
                   step->frame.timestamp_text);
      }
      progress.update(step->frames_done, step->frames_total);
    }
    failure = pending_interrupt();
  });
  attempt(failure, [&] { scanner.finish(); });
  if (!failure && !result.refined) failure = pending_interrupt();
  if (result.written)
    attempt(failure, [&] { write_together([&] { write_exports(request, result); }); });
  if (result.tracked == 0 && !failure) {
    failure = Failure{kExitNoAnswer, "no frame was tracked, so nothing was written"};
  }
  if (extras) attempt(failure, [&] { extras->finish(); });

  Report report = report_scan(result, request, device);
  report.failure = failure;
  return report;
}

}  // namespace saccade::cli
