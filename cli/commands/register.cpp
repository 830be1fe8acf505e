// `saccade register`: the motion between two images, and the first laid over the second.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "commands/still_commands.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

using Matrix3 = std::array<double, 9>;

Matrix3 inverse(const Matrix3& matrix) {
  const auto at = [&](std::size_t row, std::size_t column) {
    return matrix[3 * (row % 3) + column % 3];
  };
  const auto cofactor = [&](std::size_t row, std::size_t column) {
    return at(row + 1, column + 1) * at(row + 2, column + 2) -
           at(row + 1, column + 2) * at(row + 2, column + 1);
  };
  const double determinant =
      at(0, 0) * cofactor(0, 0) + at(0, 1) * cofactor(0, 1) + at(0, 2) * cofactor(0, 2);
  Matrix3 result{};
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = cofactor(i % 3, i / 3) / determinant;
  }
  return result;
}

/// Writes A as B's camera sees it: in colour if it has any, and in 16 bits if it is grey with
/// those.
void write_warped(const RegisterRequest& request, Registration& registration,
                  const Matrix3& b_from_a, const Image<std::uint8_t>& b) {
  const auto write = [&](const auto& image) {
    write_png(
        request.warped,
        registration.warp(image.view(), inverse(b_from_a), b.width(), b.height(), request.sampling)
            .view());
  };
  const Image<Rgb> color = read_color(request.a);
  if (std::ranges::any_of(color,
                          [](Rgb pixel) { return pixel.r != pixel.g || pixel.g != pixel.b; })) {
    write(color);
  } else if (const GreyImage grey = read_grey_full_depth(request.a);
             const auto* deep = std::get_if<Image<std::uint16_t>>(&grey)) {
    write(*deep);
  } else {
    write(read_grey(request.a));
  }
}

}  // namespace

Report register_images(const Device& device, const RegisterRequest& request) {
  const StillFiles files{
      .inputs = {request.a, request.b, request.mask_a, request.mask_b, request.guess},
      .pictures = {request.warped, request.picture}};
  files.check();
  const GreyPair images = read_grey_pair(request.a, request.b);
  const Image<std::uint8_t>& a = images.a;
  const Image<std::uint8_t>& b = images.b;
  const Image<std::uint8_t> mask_a = read_mask_of(request.a, request.mask_a);
  const Image<std::uint8_t> mask_b = read_mask_of(request.b, request.mask_b);
  AlignmentHints hints{mask_a.view(), mask_b.view()};
  if (!request.guess.empty()) hints.guess = read_homography(request.guess);

  Registration registration(device, request.options);
  Alignment alignment;
  Report report{.milliseconds = median_time(request.repeat, [&] {
                  alignment = registration.align(a.view(), b.view(), hints);
                })};
  report.json["matches"] = alignment.matches().size();
  report.json["tilted_views"] = alignment.used_tilted_views();
  report.json["coverage"] = alignment.coverage();
  const std::string time = time_line(device, report.milliseconds, request.repeat);
  if (!alignment) {
    report_no_model(FitStatus::no_model, alignment.reason(), report);
    report.text = time;
    return report;
  }

  write_together([&] {
    if (!request.warped.empty()) {
      write_warped(request, registration, alignment.homography(), b);
    }
    if (!request.picture.empty()) {
      write_png(request.picture,
                draw_matches(a.view(), b.view(), alignment.matches(), alignment.mask()).view());
    }
  });
  report_model({alignment.homography(), alignment.inliers(), alignment.matches().size(),
                alignment.residual(), request.options.threshold},
               report);
  report.text += summary_line("coverage", fmt::format("{:.0f}% of the overlap confirms it",
                                                      100 * alignment.coverage())) +
                 time + files.written();
  return report;
}

Run define_register(const Flags& flags) {
  const auto request = std::make_shared<RegisterRequest>();
  RegistrationOptions& options = request->options;
  flags.path("A", "", "An image", request->a);
  flags.path("B", "", "Another view of the same thing", request->b);
  flags.path("-o,--output", "PNG", "Write A warped onto B", request->warped);
  flags.path("--draw", "PNG", "Write a picture of the matches", request->picture);
  flags.choice(
      "--sampling", "How the warp reads between pixels", request->sampling,
      {{"bilinear", Sampling::bilinear}, {"bicubic", Sampling::bicubic}, {"area", Sampling::area}});
  flags.path("--mask-a", "PNG", "A is ignored where this is black", request->mask_a);
  flags.path("--mask-b", "PNG", "B is ignored where this is black", request->mask_b);
  flags.path("--guess", "FILE", "A rough 3x3 matrix from A to B, which is tried first",
             request->guess);
  add_repeat_flag(flags, request->repeat);
  flags.turn_off("--no-tilted-views", "Give up sooner, after the first try", options.tilted_views);
  const auto detector = std::make_shared<DetectorOptions>();
  detector->orb.max_features = detector->surf.max_features = options.max_features;
  add_feature_flags(flags, *detector);
  add_fit_flags(flags, options.model, options.threshold, options.seed);
  return {[request, detector](const Device& device) {
            request->options.max_features = detector->orb.max_features;
            if (detector->kind == FeatureKind::surf) request->options.surf = detector->surf;
            if (detector->kind == FeatureKind::sift) request->options.sift = detector->sift;
            return register_images(device, *request);
          },
          [request, detector] {
            return guess_core_seconds({request->a, request->b}, 2 * detector->nanoseconds(),
                                      request->repeat);
          }};
}

}  // namespace saccade::cli
