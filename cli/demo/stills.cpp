#include "demo/stills.hpp"

#include <fmt/core.h>

#include "commands/still_commands.hpp"
#include "common/console.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

/// Adds "corner_error" to a report of a fit, and says how good the fit is.
std::string score_fit(const ImagePair& views, Report& report) {
  if (report.failure) {
    return report.failure->message;
  }
  Matrix3 estimate{};
  for (std::size_t i = 0; i < estimate.size(); ++i) {
    estimate[i] = report.json.at("homography").items()[i / 3].items()[i % 3].number();
  }
  const double error = corner_error(estimate, views.b_from_a.value_or(Matrix3{}), views.a.view());
  report.json["corner_error"] = error;
  return fmt::format("{} inliers; the corners are {:.3f} px from the truth",
                     report.json.at("inliers").number(), error);
}

Report show_blobs(const Demo& demo, FeatureKind kind, const std::string& job,
                  std::string_view name) {
  const std::string picture = job + ".png";
  const Report report = find_features(demo.device, {.image = demo.folder / "a.png",
                                                    .picture = demo.folder / picture,
                                                    .detector = {.kind = kind},
                                                    .repeat = kRepeat});
  return summarise(
      report, job,
      fmt::format("{} {} features of the same", report.json.at("count").number(), name), picture);
}

}  // namespace

Report summarise(Report report, std::string_view job, const std::string& result,
                 std::string_view files) {
  report.text = summary_line(job, result) +
                summary_line("  time", fmt::format("{:.2f} ms (median)", report.milliseconds));
  if (!files.empty()) {
    report.text += summary_line("  files", files);
  }
  return report;
}

Report show_features(const Demo& demo) {
  write_png(demo.folder / "a.png", demo.views.a.view());
  write_png(demo.folder / "b.png", demo.views.b.view());
  const Report report = find_features(demo.device, {.image = demo.folder / "a.png",
                                                    .picture = demo.folder / "keypoints.png",
                                                    .repeat = kRepeat});
  return summarise(report, "features",
                   fmt::format("{} ORB features, at {}x{}", report.json.at("count").number(),
                               demo.views.a.width(), demo.views.a.height()),
                   "a.png, keypoints.png");
}

Report show_surf(const Demo& demo) { return show_blobs(demo, FeatureKind::surf, "surf", "SURF"); }
Report show_sift(const Demo& demo) { return show_blobs(demo, FeatureKind::sift, "sift", "SIFT"); }

Report show_match(const Demo& demo) {
  const Report report = match_images(demo.device, {.a = demo.folder / "a.png",
                                                   .b = demo.folder / "b.png",
                                                   .output = demo.folder / "matches.csv",
                                                   .picture = demo.folder / "matches.png",
                                                   .repeat = kRepeat});
  return summarise(report, "match",
                   fmt::format("{} matches, after the camera turns and zooms",
                               report.json.at("matches").number()),
                   "b.png, matches.csv, matches.png");
}

Report show_homography(const Demo& demo) {
  Report report =
      fit_matches(demo.device, {.matches = demo.folder / "matches.csv", .repeat = kRepeat});
  report.json.erase("mask");
  const std::string result = score_fit(demo.views, report);
  return summarise(report, "homography", result, "");
}

Report show_register(const Demo& demo) {
  Report report = register_images(demo.device, {.a = demo.folder / "a.png",
                                                .b = demo.folder / "b.png",
                                                .warped = demo.folder / "warped.png",
                                                .repeat = kRepeat});
  const std::string result = score_fit(demo.views, report);
  return summarise(report, "register", result, report.failure ? "" : "warped.png");
}

Report show_stitch(const Demo& demo) {
  StitchRequest request{.output = demo.folder / "panorama.png", .repeat = 3};
  for (const Image<Rgb>& view : generate_sweep(480, 360, 4)) {
    request.images.push_back(demo.folder / fmt::format("sweep-{}.png", request.images.size()));
    write_png(request.images.back(), view.view());
  }
  const Report report = stitch_images(demo.device, request);
  if (report.failure) return summarise(report, "stitch", report.failure->message, "");
  return summarise(report, "stitch",
                   fmt::format("{} of {} views placed; their overlaps agree to {:.2f} px",
                               report.json.at("placed").number(), request.images.size(),
                               report.json.at("residual").number()),
                   "sweep-N.png, panorama.png");
}

}  // namespace saccade::cli
