// `saccade features`: an image's keypoints and descriptors.
#include <memory>

#include "commands/still_commands.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "draw/feature_pictures.hpp"
#include "io/images/still.hpp"
#include "io/text/match_file.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {

Report find_features(const Device& device, const FeaturesRequest& request) {
  const StillFiles files{{request.image, request.mask}, request.output, {request.picture}};
  files.check();
  const detail::GreyStill still = detail::read_grey_still(request.image);
  const Image<std::uint8_t>& image = still.upright;
  const Image<std::uint8_t> mask =
      request.mask.empty() ? Image<std::uint8_t>() : detail::read_mask(request.mask, still);
  if (mask.size() > 0 && !detail::size_tells_orientation(still)) {
    print_warning("the image is turned by its EXIF; the mask is taken to fit it as shown");
  }

  Detector detector(device, request.detector);
  Features features;
  const double milliseconds =
      median_time(request.repeat, [&] { features = detector.detect(image.view(), mask.view()); });

  if (!request.output.empty()) {
    detail::write_features(request.output, features);
  }
  if (!request.picture.empty()) {
    write_png(request.picture, detail::draw_keypoints(image, features.keypoints()).view());
  }
  return {
      .milliseconds = milliseconds,
      .json = {{"count", features.size()}, {"width", image.width()}, {"height", image.height()}},
      .text = summary_line("features", std::to_string(features.size())) +
              time_line(device, milliseconds, request.repeat) + files.written()};
}

Run define_features(CLI::App& command) {
  const auto request = std::make_shared<FeaturesRequest>();
  const Flags flags(command);
  flags.path("IMAGE", "", "A PNG, JPEG or TIFF", request->image);
  flags.path("--mask", "PNG", "Allows keypoints where it is not black", request->mask);
  flags.path("-o,--output", "CSV", "Write the keypoints and descriptors", request->output);
  flags.path("--draw", "PNG", "Write a picture of the keypoints", request->picture);
  add_repeat_flag(flags, request->repeat);
  add_feature_flags(flags, request->detector);
  add_orb_flags(flags, request->detector);
  return [request](const Device& device) { return find_features(device, *request); };
}

}  // namespace saccade::cli
