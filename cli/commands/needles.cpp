// `saccade needles`: the needle map of any flow field.
#include <fmt/core.h>

#include <memory>

#include "commands/flow_job.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

struct NeedlesRequest {
  std::filesystem::path field;
  std::filesystem::path output;
  std::filesystem::path color;
  std::filesystem::path background;
  NeedleOptions options;
  int repeat = 1;
};

GreyImage read_background(const std::filesystem::path& path, const FlowView& field) {
  constexpr std::uint8_t kPlainGrey = 48;
  if (path.empty()) {
    return Image<std::uint8_t>(field.width, field.height, kPlainGrey);
  }
  GreyImage image = read_grey_full_depth(path);
  check_size(path, size_of(image), {field.width, field.height});
  return image;
}

Report map_needles(const Device& device, const NeedlesRequest& request) {
  check_figure_name(request.output);
  const StillFiles files{.inputs = {request.field, request.background},
                         .pictures = {request.color},
                         .others = {request.output}};
  files.check();
  NeedleMap map(device, request.options);
  const Image<FlowVector> field = read_flow(request.field);
  const GreyImage background = read_background(request.background, field.view());

  Needles needles;
  Report report{.milliseconds =
                    median_time(request.repeat, [&] { needles = map.compute(field.view()); })};
  const Magnitudes magnitudes = magnitudes_of(field);
  write_together([&] {
    if (!request.output.empty()) {
      draw_needles(needles, view_of(background)).write(request.output);
    }
    if (!request.color.empty()) {
      write_png(request.color, draw_flow(field.view(), request.options.max_flow).view());
    }
  });
  report.json = {{"arrows", count_arrows(needles)},
                 {"columns", needles.columns()},
                 {"rows", needles.rows()},
                 {"max_flow", needles.max_flow()}};
  report.text = summary_line(
      "arrows", fmt::format("{} in {}x{} cells; full length is {:.3g} px", count_arrows(needles),
                            needles.columns(), needles.rows(), needles.max_flow()));
  report_magnitudes(magnitudes, report);
  report.text += time_line(device, report.milliseconds, request.repeat) + files.written();
  return report;
}

}  // namespace

Run define_needles(const Flags& flags) {
  const auto request = std::make_shared<NeedlesRequest>();
  flags.path("FIELD", "", "A .flo file or a KITTI PNG", request->field);
  flags.path("-o,--output", "SVG|PNG", "Write the needle map", request->output);
  flags.path("--image", "IMAGE", "Draw it over this frame", request->background);
  flags.path("--color", "PNG", "Write the field in Middlebury's colours", request->color);
  add_repeat_flag(flags, request->repeat);
  add_needle_flags(flags, request->options);
  return {[request](const Device& device) { return map_needles(device, *request); },
          [request] {
            return guess_core_seconds({request->field}, /*nanoseconds=*/1, request->repeat);
          }};
}

}  // namespace saccade::cli
