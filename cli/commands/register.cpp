// `saccade register`: the motion between two images, and the first laid over the second.
#include <algorithm>
#include <memory>

#include "commands/still_commands.hpp"
#include "commands/still_job.hpp"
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

/// Writes A as B's camera sees it: in colour if it has any, a channel at a time.
void write_warped(const RegisterRequest& request, Registration& registration,
                  const Matrix3& b_from_a, const Image<std::uint8_t>& b) {
  const Image<Rgb> a = read_color(request.a);
  const auto warp = [&](std::uint8_t Rgb::*channel) {
    Image<std::uint8_t> plane(a.width(), a.height());
    std::ranges::transform(a, plane.begin(), channel);
    return registration.warp(plane.view(), inverse(b_from_a), b.width(), b.height());
  };
  if (std::ranges::all_of(a, [](Rgb pixel) { return pixel.r == pixel.g && pixel.g == pixel.b; })) {
    write_png(request.warped, warp(&Rgb::g).view());
    return;
  }
  Image<Rgb> warped(b.width(), b.height());
  for (const auto channel : {&Rgb::r, &Rgb::g, &Rgb::b}) {
    const Image<std::uint8_t> plane = warp(channel);
    for (std::size_t i = 0; i < plane.size(); ++i) {
      warped.data()[i].*channel = plane.data()[i];
    }
  }
  write_png(request.warped, warped.view());
}

}  // namespace

Report register_images(const Device& device, const RegisterRequest& request) {
  const StillFiles files{.inputs = {request.a, request.b},
                         .pictures = {request.warped, request.picture}};
  files.check();
  const GreyPair images = read_grey_pair(request.a, request.b);
  const Image<std::uint8_t>& a = images.a;
  const Image<std::uint8_t>& b = images.b;

  Registration registration(device, request.options);
  Alignment alignment;
  Report report{.milliseconds = median_time(
                    request.repeat, [&] { alignment = registration.align(a.view(), b.view()); })};
  report.json["matches"] = alignment.matches().size();
  report.json["tilted_views"] = alignment.used_tilted_views();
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
  report.text += time + files.written();
  return report;
}

Run define_register(const Flags& flags) {
  const auto request = std::make_shared<RegisterRequest>();
  RegistrationOptions& options = request->options;
  flags.path("A", "", "An image", request->a);
  flags.path("B", "", "Another view of the same thing", request->b);
  flags.path("-o,--output", "PNG", "Write A warped onto B", request->warped);
  flags.path("--draw", "PNG", "Write a picture of the matches", request->picture);
  add_repeat_flag(flags, request->repeat);
  flags.turn_off("--no-tilted-views", "Give up sooner, without trying tilted and shrunk views",
                 options.tilted_views);
  const auto detector = std::make_shared<DetectorOptions>();
  detector->orb.max_features = detector->surf.max_features = options.max_features;
  add_feature_flags(flags, *detector);
  add_fit_flags(flags, options.model, options.threshold, options.seed);
  return [request, detector](const Device& device) {
    request->options.max_features = detector->orb.max_features;
    if (detector->uses_surf) request->options.surf = detector->surf;
    return register_images(device, *request);
  };
}

}  // namespace saccade::cli
