// `saccade stabilize`: a steady copy of a video.
#include "saccade/stabilize.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "commands/still_commands.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/process.hpp"

namespace saccade::cli {

Report stabilize_video(const Device& device, const StabilizeRequest& request) {
  const StillFiles files{.inputs = {request.video}, .others = {request.output}};
  files.check();
  ProgressBar progress;
  StabilizeOptions options = request.options;
  options.on_progress = [&](std::size_t done, std::size_t total) {
    progress.update(done, total);
    if (pending_interrupt()) throw Error("stopped");
  };
  Stabilized result;
  double milliseconds = 0;
  try {
    milliseconds =
        time_of([&] { result = stabilize(device, request.video, request.output, options); });
  } catch (const Error&) {
    if (pending_interrupt()) return {.failure = pending_interrupt()};
    throw;
  }
  std::ranges::for_each(result.warnings, print_warning);
  milliseconds /= result.frames;
  return {.milliseconds = milliseconds,
          .json = {{"frames", result.frames},
                   {"cuts", Json::array(result.cuts)},
                   {"crop", result.crop},
                   {"shake_before", result.shake_before},
                   {"shake_after", result.shake_after},
                   {"warnings", Json::array(result.warnings)}},
          .text = summary_line("frames",
                               fmt::format("{}, with {} cuts", result.frames, result.cuts.size())) +
                  summary_line("shake", fmt::format("{:.2f} px before, and {:.2f} after",
                                                    result.shake_before, result.shake_after)) +
                  summary_line("crop", fmt::format("{:.1f}% of each side", 100 * result.crop)) +
                  time_line(device, milliseconds, 1) + files.written()};
}

Run define_stabilize(const Flags& flags) {
  const auto request = std::make_shared<StabilizeRequest>();
  flags.path("VIDEO", "", "A shaky video", request->video);
  flags.path("-o,--output", "VIDEO", "The steady one; its extension picks the format",
             request->output);
  flags.require("--output");
  flags.number("--smoothing", "SECONDS", "Slower motion than this is kept",
               request->options.smoothing);
  flags.number("--max-crop", "SHARE", "The most that each side may lose",
               request->options.max_crop);
  return [request](const Device& device) {
    defer_interrupts();
    return stabilize_video(device, *request);
  };
}

}  // namespace saccade::cli
