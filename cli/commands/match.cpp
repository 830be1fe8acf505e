// `saccade match`: the pairs of keypoints that look alike in two images.
#include <fmt/core.h>

#include <memory>

#include "commands/still_commands.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {

Report match_images(const Device& device, const MatchRequest& request) {
  const StillFiles files{{request.a, request.b}, request.output, {request.picture}};
  files.check();
  const GreyPair images = read_grey_pair(request.a, request.b);
  const Image<std::uint8_t>& a = images.a;
  const Image<std::uint8_t>& b = images.b;

  DetectorOptions options = request.detector;
  // ORB's descriptors are too short to gain from it.
  options.surf.keep_on_device = options.sift.keep_on_device = true;
  Detector detector(device, options);
  Matcher matcher(device, request.matcher);
  std::vector<Features> features;
  Matches matches;
  const double milliseconds = median_time(request.repeat, [&] {
    features = detector.detect_batch(std::array{a.view(), b.view()});
    matches = matcher.match(features[0].device_descriptors(), features[1].device_descriptors());
  });

  const PointMatches pairs = to_points(features[0], features[1], matches);
  write_together([&] {
    if (!request.output.empty()) {
      write_matches(request.output, pairs);
    }
    if (!request.picture.empty()) {
      write_png(request.picture, draw_matches(a.view(), b.view(), pairs.points).view());
    }
  });
  return {.milliseconds = milliseconds,
          .json = {{"matches", matches.size()},
                   {"counts", Json::array(std::array{features[0].size(), features[1].size()})}},
          .text = summary_line("matches", fmt::format("{}, of {} and {} features", matches.size(),
                                                      features[0].size(), features[1].size())) +
                  time_line(device, milliseconds, request.repeat) + files.written()};
}

Run define_match(const Flags& flags) {
  const auto request = std::make_shared<MatchRequest>();
  flags.path("A", "", "An image", request->a);
  flags.path("B", "", "Another view of the same thing", request->b);
  flags.path("-o,--output", "CSV", "Write rows of x1,y1,x2,y2,distance", request->output);
  flags.path("--draw", "PNG", "Write a picture of the matches", request->picture);
  add_repeat_flag(flags, request->repeat);
  add_feature_flags(flags, request->detector);
  add_orb_flags(flags, request->detector);
  add_matcher_flags(flags, request->matcher);
  return {[request](const Device& device) { return match_images(device, *request); },
          [request] {
            return guess_core_seconds({request->a, request->b}, 2 * request->detector.nanoseconds(),
                                      request->repeat);
          }};
}

}  // namespace saccade::cli
