// `saccade odometry`: a stereo camera's path.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "commands/camera_flags.hpp"
#include "commands/stereo_commands.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "common/process.hpp"
#include "saccade/draw.hpp"

namespace saccade::cli {

Report follow_rig(const Device& device, const OdometryRequest& request) {
  OdometryRunOptions options = request.options;
  const std::filesystem::path folder = options.output.value();
  if (!request.plot.empty()) {
    if (!has_extension(request.plot, ".png") && !has_extension(request.plot, ".svg"))
      throw bad_file(request.plot, "a plot is written as PNG or SVG; end the name in .png or .svg");
    make_output_folder(folder);
    check_outputs({request.plot}, {request.recording, options.truth.value_or("")});
  }
  OdometryRun run;
  {
    ProgressBar progress;
    options.on_progress = [&](std::size_t done, std::size_t total) {
      progress.update(done, total);
      return pending_interrupt().has_value();
    };
    run = run_odometry(device, request.recording, options);
  }
  std::ranges::for_each(run.warnings, print_warning);
  Report report{.milliseconds = run.milliseconds,
                .json = {{"layout", run.layout},
                         {"frames", run.frames},
                         {"tracked", run.tracked},
                         {"segments", run.segments.size()},
                         {"length", run.length},
                         {"warnings", Json::array(run.warnings)}},
                .text = summary_line("tracked", fmt::format("{} of {} frames, over {:.1f} m",
                                                            run.tracked, run.frames, run.length)),
                .failure = pending_interrupt()};
  if (run.ate) {
    report.json["ate_rmse"] = run.ate->rmse;
    report.text += summary_line(
        "ATE", fmt::format("{:.3f} m RMS, over {} poses", run.ate->rmse, run.ate->pairs));
  }
  report.text += time_line(device, run.milliseconds, static_cast<int>(run.frames));
  if (run.tracked == 0) {
    report.failure = report.failure.value_or(
        Failure{kExitNoAnswer, "no frame has a pose, so nothing was written"});
    return report;
  }
  if (!request.plot.empty()) draw_trajectory(run.trajectory, run.truth).write(request.plot);
  report.text += summary_line("wrote to", printable(folder.string()));
  return report;
}

Run define_odometry(const Flags& flags) {
  const auto request = std::make_shared<OdometryRequest>();
  OdometryRunOptions& options = request->options;
  flags.path("SEQUENCE", "", "A stereo recording: KITTI, EuRoC, left/ and right/, or a ROS bag",
             request->recording);
  flags.add("-o,--output", "DIR", "The folder for trajectory.txt and frames.csv",
            [&](const std::string& text) { options.output = text; });
  flags.require("--output");
  add_stereo_recording_flags(flags, options.sequence);
  add_frames_flag(flags, options.sequence.frames);
  flags.add("--truth", "FILE", "Score against these poses, not the recording's own",
            [&](const std::string& text) { options.truth = text; });
  flags.path("--plot", "PNG|SVG", "Also plot the trajectory, against the truth if there is one",
             request->plot);
  flags.integer("--max-points", "The most points that are followed", options.odometry.max_points);
  flags.integer("--window", "The keyframes that are adjusted together", options.odometry.window);
  return [request](const Device& device) {
    defer_interrupts();
    return follow_rig(device, *request);
  };
}

}  // namespace saccade::cli
