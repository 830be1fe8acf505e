// `saccade features`: an image's keypoints and descriptors.
#include <memory>

#include "commands/still_commands.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {

Report find_features(const Device& device, const FeaturesRequest& request) {
  const StillFiles files{{request.image, request.mask}, request.output, {request.picture}};
  files.check();
  const MaskedImage input = request.mask.empty() ? MaskedImage{read_grey(request.image)}
                                                 : read_grey_with_mask(request.image, request.mask);
  const Image<std::uint8_t>& image = input.image;
  if (!input.warning.empty()) print_warning(input.warning);

  Detector detector(device, request.detector);
  Features features;
  const double milliseconds = median_time(
      request.repeat, [&] { features = detector.detect(image.view(), input.mask.view()); });

  write_together([&] {
    if (!request.output.empty()) {
      write_features(request.output, features.keypoints(), features.descriptors());
    }
    if (!request.picture.empty()) {
      write_png(request.picture, draw_keypoints(image.view(), features.keypoints()).view());
    }
  });
  return {
      .milliseconds = milliseconds,
      .json = {{"count", features.size()}, {"width", image.width()}, {"height", image.height()}},
      .text = summary_line("features", std::to_string(features.size())) +
              time_line(device, milliseconds, request.repeat) + files.written()};
}

Run define_features(const Flags& flags) {
  const auto request = std::make_shared<FeaturesRequest>();
  flags.path("IMAGE", "", "An image", request->image);
  flags.path("--mask", "PNG", "Allows keypoints where it is not black", request->mask);
  flags.path("-o,--output", "CSV", "Write the keypoints and descriptors", request->output);
  flags.path("--draw", "PNG", "Write a picture of the keypoints", request->picture);
  add_repeat_flag(flags, request->repeat);
  add_feature_flags(flags, request->detector);
  add_orb_flags(flags, request->detector);
  return {[request](const Device& device) { return find_features(device, *request); },
          [request] {
            return guess_core_seconds({request->image}, request->detector.nanoseconds(),
                                      request->repeat);
          }};
}

}  // namespace saccade::cli
