// `saccade stitch`: photographs to a panorama, or tiles to a flat mosaic.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "commands/still_commands.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

// In pixels. Seams show once overlaps disagree by more.
constexpr double kVisibleResidual = 3;

bool is_grey(const Image<Rgb>& image) {
  return std::ranges::all_of(image,
                             [](Rgb pixel) { return pixel.r == pixel.g && pixel.g == pixel.b; });
}

void write_mosaic(const std::filesystem::path& path, const Image<Rgb>& mosaic) {
  if (!is_grey(mosaic)) {
    write_png(path, mosaic.view());
    return;
  }
  Image<std::uint8_t> grey(mosaic.width(), mosaic.height());
  std::ranges::transform(mosaic, grey.begin(), &Rgb::g);
  write_png(path, grey.view());
}

}  // namespace

Report stitch_images(const Device& device, const StitchRequest& request) {
  const StillFiles files{.inputs = {request.images.begin(), request.images.end()},
                         .pictures = {request.output}};
  files.check();
  std::vector<Image<Rgb>> images = read_color_set({request.images.begin(), request.images.end()});
  std::vector<ImageView<Rgb>> views(images.size());
  std::ranges::transform(images, views.begin(), &Image<Rgb>::view);

  Stitcher stitcher(device, request.options);
  Mosaic mosaic;
  Report report{.milliseconds =
                    median_time(request.repeat, [&] { mosaic = stitcher.stitch(views); })};
  images.clear();
  std::vector<std::string> names;
  std::vector<std::string> reasons;
  for (const LeftOutImage& image : mosaic.left_out) {
    names.push_back(request.images[image.index]);
    reasons.emplace_back(to_string(image.reason));
    print_warning(fmt::format("{} is left out: {}", names.back(), reasons.back()));
  }
  report.json = {{"placed", mosaic.placed.size()},
                 {"left_out", Json::array(names)},
                 {"reasons", Json::array(reasons)}};
  report.text = time_line(device, report.milliseconds, request.repeat);
  if (mosaic.placed.empty()) {
    report.failure = Failure{kExitNoAnswer, "no two of the images overlap for certain"};
    return report;
  }
  if (mosaic.residual > kVisibleResidual) {
    print_warning(fmt::format(
        "overlaps disagree by {:.1f} pixels, from parallax or a lens, so seams may show",
        mosaic.residual));
  }

  if (!request.output.empty()) write_mosaic(request.output, mosaic.image);
  report.json["projection"] = to_string(mosaic.projection);
  report.json["width"] = mosaic.image.width();
  report.json["height"] = mosaic.image.height();
  report.json["residual"] = mosaic.residual;
  report.text =
      summary_line("placed",
                   fmt::format("{} of {} images, which agree to {:.2f} px", mosaic.placed.size(),
                               request.images.size(), mosaic.residual)) +
      summary_line("mosaic", fmt::format("{}x{}, {}", mosaic.image.width(), mosaic.image.height(),
                                         to_string(mosaic.projection))) +
      report.text + files.written();
  return report;
}

Run define_stitch(const Flags& flags) {
  const auto request = std::make_shared<StitchRequest>();
  flags.arguments("IMAGE", "Two or more overlapping images, in any order", request->images);
  flags.path("-o,--output", "PNG", "Write the mosaic", request->output);
  flags.choice("--projection", "What the images are laid on", request->options.projection,
               by_name({Projection::automatic, Projection::flat, Projection::spherical}));
  flags.turn_off("--keep-exposure", "Leave each image's brightness as it is",
                 request->options.even_exposure);
  add_repeat_flag(flags, request->repeat);
  return {[request](const Device& device) { return stitch_images(device, *request); },
          [request] {
            return guess_core_seconds({request->images.begin(), request->images.end()},
                                      /*nanoseconds=*/60, request->repeat);
          }};
}

}  // namespace saccade::cli
