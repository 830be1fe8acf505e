// `saccade stereo`: the disparities of two images.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "commands/camera_flags.hpp"
#include "commands/stereo_commands.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "saccade/draw.hpp"

namespace saccade::cli {
namespace {

void check_names(const StereoRequest& request) {
  for (const std::filesystem::path& path : {request.output, request.depth}) {
    if (!path.empty() && !has_extension(path, ".pfm") && !has_extension(path, ".png"))
      throw bad_file(path, "this is written as PFM or PNG; end the name in .pfm or .png");
  }
  if (!request.depth.empty() && !request.rig)
    throw InvalidArgument("--depth needs the baseline and the focal length; give --rig");
}

/// A PNG has millimetres, and no reading for what is too far for them.
void write_depth(const std::filesystem::path& path, const ImageView<float>& disparity,
                 const StereoRig& rig) {
  const auto focal_baseline = static_cast<float>(-rig.left.fx * rig.right_from_left.translation[0]);
  Image<float> metres(disparity.width, disparity.height);
  std::transform(disparity.data, disparity.data + metres.size(), metres.begin(), [&](float pixels) {
    const float total = pixels + rig.right.cx - rig.left.cx;
    return total > 0 ? focal_baseline / total : 0;
  });
  if (has_extension(path, ".pfm")) return write_disparity(path, metres.view());
  Image<std::uint16_t> millimetres(metres.width(), metres.height());
  std::ranges::transform(metres, millimetres.begin(), [](float depth) {
    return static_cast<std::uint16_t>(1000 * depth < UINT16_MAX - 1 ? std::lround(1000 * depth)
                                                                    : 0);
  });
  write_png(path, millimetres.view());
}

}  // namespace

Json score_disparity(const ImageView<float>& disparity, const Image<float>& truth) {
  constexpr float kMaxError = 2;
  std::size_t known = 0;
  std::size_t wrong = 0;
  std::vector<double> errors;
  for (std::size_t index = 0; index < truth.size(); ++index) {
    if (!std::isfinite(truth.data()[index])) continue;
    ++known;
    if (!std::isfinite(disparity.data[index])) continue;
    wrong += errors.emplace_back(std::abs(disparity.data[index] - truth.data()[index])) > kMaxError;
  }
  const auto share = [&](std::size_t count) { return 1.0 * count / std::max<double>(known, 1); };
  return {{"bad_share", share(known - errors.size() + wrong)},
          {"wrong_share", share(wrong)},
          {"median_error", errors.empty() ? Json() : Json(median(errors))}};
}

Report match_stereo(const Device& device, const StereoRequest& request) {
  check_names(request);
  const StillFiles files{.inputs = {request.left, request.right, request.truth},
                         .pictures = {request.confidence, request.picture},
                         .others = {request.output, request.depth}};
  files.check();
  const GreyPair images = read_grey_pair(request.left, request.right);
  check_alike(request.left, images.a.view(), request.right, images.b.view());
  const Image<float> truth = request.truth.empty() ? Image<float>() : read_disparity(request.truth);
  if (!request.truth.empty() &&
      (truth.width() != images.a.width() || truth.height() != images.a.height())) {
    throw bad_file(request.truth,
                   fmt::format("it is {}x{}, but the images are {}x{}", truth.width(),
                               truth.height(), images.a.width(), images.a.height()));
  }
  std::optional<StereoRectifier> rectifier;
  if (std::optional<StereoRig> rig = request.rig) {
    for (Camera* camera : {&rig->left, &rig->right}) {
      if (camera->width != 0) continue;
      camera->width = images.a.width();
      camera->height = images.a.height();
    }
    rectifier.emplace(device, *rig);
  }

  StereoMatcher matcher(device, request.options);
  Disparity result;
  Report report{.milliseconds = median_time(request.repeat, [&] {
                  const StereoPair pair = rectifier
                                              ? rectifier->rectify(images.a.view(), images.b.view())
                                              : StereoPair{images.a.view(), images.b.view()};
                  const Disparity latest = matcher.match(pair.left, pair.right);
                  if (!result.storage) result = latest;
                })};
  std::vector<std::string> warnings;
  if (!result.warning.empty()) print_warning(warnings.emplace_back(result.warning));
  report.json = {{"width", result.pixels.width},
                 {"height", result.pixels.height},
                 {"valid_share", result.valid_share},
                 {"warnings", Json::array(warnings)}};
  report.text =
      summary_line("matched", fmt::format("{:.1f}% of the pixels", 100 * result.valid_share));
  if (rectifier) {
    const Camera& camera = rectifier->rig().left;
    const double baseline = -rectifier->rig().right_from_left.translation[0];
    report.json["camera"] = Json::array(std::array{camera.fx, camera.fy, camera.cx, camera.cy});
    report.json["baseline"] = baseline;
    report.text +=
        summary_line("camera", fmt::format("{},{},{},{}, with a baseline of {:.4g} m", camera.fx,
                                           camera.fy, camera.cx, camera.cy, baseline));
  }
  if (!request.truth.empty()) {
    report.json.update(score_disparity(result.pixels, truth));
    report.text +=
        summary_line("error", fmt::format("{:.1f}% are over 2 px wrong; {:.1f}% counting holes",
                                          100 * report.json.at("wrong_share").number(),
                                          100 * report.json.at("bad_share").number()));
  }
  write_together([&] {
    if (!request.output.empty()) write_disparity(request.output, result.pixels);
    if (rectifier && !request.depth.empty())
      write_depth(request.depth, result.pixels, rectifier->rig());
    if (!request.confidence.empty()) write_png(request.confidence, result.confidence);
    if (!request.picture.empty()) write_png(request.picture, draw_disparity(result.pixels).view());
  });
  report.text += time_line(device, report.milliseconds, request.repeat) + files.written();
  return report;
}

Run define_stereo(const Flags& flags) {
  const auto request = std::make_shared<StereoRequest>();
  flags.path("LEFT", "", "The left camera's image", request->left);
  flags.path("RIGHT", "", "The right camera's, taken at the same time", request->right);
  flags.path("-o,--output", "PFM|PNG",
             "Write the left image's disparity; a PNG is in KITTI's format", request->output);
  flags.path("--depth", "PFM|PNG", "Write its depth, in metres, or in a PNG's millimetres",
             request->depth);
  flags.path("--confidence", "PNG", "Write each pixel's confidence", request->confidence);
  flags.path("--draw", "PNG", "Write a picture of the disparity", request->picture);
  add_rig_flag(flags, "Rectify the images by this calibration", request->rig);
  StereoOptions& options = request->options;
  flags.integer("--max-disparity", "Search up to this many pixels, at most 512",
                options.max_disparity);
  flags.integer("--min-confidence", "Make holes of less, from 0 to 255", options.min_confidence);
  flags.toggle("--fill", "Guess the holes from the background beside them", options.fill_holes);
  flags.turn_off("--no-check", "Match the images even if they look swapped or unrectified",
                 options.check_images);
  flags.path("--truth", "PFM|PNG", "Report the share of bad pixels against this disparity",
             request->truth);
  add_repeat_flag(flags, request->repeat);
  return {[request](const Device& device) { return match_stereo(device, *request); },
          [request] {
            return guess_core_seconds({request->left, request->right}, /*nanoseconds=*/20,
                                      request->repeat);
          }};
}

}  // namespace saccade::cli
