// `saccade flow`: its flags, and the flow between two images.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "commands/flow_job.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

Image<FlowVector> read_truth(const std::filesystem::path& path, FrameSize size) {
  Image<FlowVector> truth = read_flow(path);
  check_size(path, {truth.width(), truth.height()}, size);
  if (std::ranges::none_of(truth, is_known)) {
    throw bad_file(path, "all of its flow is marked as unknown");
  }
  return truth;
}

void report_error(const Image<FlowVector>& field, Image<FlowVector> truth, Report& report) {
  std::ranges::transform(truth, field, truth.begin(), [](FlowVector right, FlowVector found) {
    return is_known(right) ? FlowVector{found.u - right.u, found.v - right.v} : kUnknownFlow;
  });
  const Magnitudes errors = magnitudes_of(truth);
  report.json["endpoint_error"] = errors.mean();
  report.json["truth_pixels"] = errors.count;
  report.text += summary_line("error", fmt::format("{:.3f} px mean end-point error, over {} pixels",
                                                   errors.mean(), errors.count));
}

void report_validity(const ImageView<std::uint8_t>& mask, Report& report) {
  const int pixels = mask.width * mask.height;
  const double share =
      1 - static_cast<double>(std::count(mask.data, mask.data + pixels, 0)) / pixels;
  report.json["valid_share"] = share;
  report.text += summary_line("valid", fmt::format("{:.1f}% of the pixels", 100 * share));
}

}  // namespace

Report flow_of_pair(const Device& device, const FlowRequest& request) {
  check_field_name(request.output);
  check_figure_name(request.needles);
  const StillFiles files{.inputs = {request.a, request.b, request.truth},
                         .pictures = {request.color, request.validity},
                         .others = {request.output, request.needles}};
  files.check();
  NeedleMap map(device, request.map);
  const GreyImage a = read_grey_full_depth(request.a);
  const GreyImage b = read_grey_full_depth(request.b);
  check_alike(request.a, view_of(a), request.b, view_of(b));
  Image<FlowVector> truth =
      request.truth.empty() ? Image<FlowVector>() : read_truth(request.truth, size_of(a));

  DenseFlow flow(device, request.flow);
  FlowField result;
  Report report{.milliseconds = median_time(request.repeat, [&] {
                  result = flow.compute(view_of(a), view_of(b));
                  static_cast<void>(result.view());  // The time includes its way to the host.
                })};
  const Image<FlowVector> field = copy_of(result);
  const Magnitudes magnitudes = magnitudes_of(field);
  report.json = {{"width", field.width()},
                 {"height", field.height()},
                 {"preset", to_string(request.flow.preset)}};
  report_magnitudes(magnitudes, report);
  if (!request.truth.empty()) {
    report_error(field, std::move(truth), report);
  }
  write_together([&] {
    if (!request.output.empty()) {
      write_flow(request.output, field.view());
    }
    if (!request.needles.empty()) {
      const Needles needles = map.compute(result);
      draw_needles(needles, view_of(a)).write(request.needles);
      report.json["arrows"] = count_arrows(needles);
    }
    if (!request.color.empty()) {
      write_png(request.color, draw_flow(field.view(), request.map.max_flow).view());
    }
    if (!request.validity.empty()) {
      write_png(request.validity, result.validity());
      report_validity(result.validity(), report);
    }
  });
  report.text += time_line(device, report.milliseconds, request.repeat) + files.written();
  return report;
}

Run define_flow(const Flags& flags) {
  const auto request = std::make_shared<FlowRequest>();
  flags.path("A", "", "An image; or, with no B, a video or a folder of frames", request->a);
  flags.optional_argument("B", "The next frame", request->b);
  flags.path("-o,--output", "FLO|PNG|DIR", "Write the field; a PNG is in KITTI's format",
             request->output);
  flags.path("--needles", "SVG|PNG|VIDEO|DIR", "Write the needle map, over the frame",
             request->needles);
  flags.path("--color", "PNG|VIDEO|DIR", "Write the field in Middlebury's colours", request->color);
  flags.path("--validity", "PNG|VIDEO|DIR", "Write a mask: white where the flow back agrees",
             request->validity);
  flags.choice("--preset", "Speed or accuracy", request->flow.preset,
               by_name({FlowPreset::fast, FlowPreset::balanced, FlowPreset::fine}));
  const Flags pair = flags.group("For two images");
  pair.path("--truth", "FLO|PNG", "Report the end-point error against this field", request->truth);
  add_repeat_flag(pair, request->repeat);
  const Flags stream = flags.group("For a video or a folder");
  stream.choice("--format", "Of the fields in DIR", request->field_extension,
                {{"flo", ".flo"}, {"kitti", ".png"}});
  stream.toggle("--warm-start", "Also try the last field, for fast and steady motion",
                request->flow.warm_start);
  add_needle_flags(flags, request->map);
  return {[request](const Device& device) {
            request->flow.validity = !request->validity.empty();
            return request->b.empty() ? flow_of_stream(device, *request)
                                      : flow_of_pair(device, *request);
          },
          [request] {
            constexpr std::array kNanoseconds{5, 20, 200};
            return guess_core_seconds(
                {request->a, request->b},
                kNanoseconds.at(static_cast<std::size_t>(request->flow.preset)), request->repeat);
          }};
}

}  // namespace saccade::cli
