// `saccade pose`: a camera's motion between two views, or its pose among known points.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "commands/camera_flags.hpp"
#include "commands/still_commands.hpp"
#include "commands/still_job.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

using PointPairs = std::vector<Correspondence<double>>;

constexpr SiftOptions kFeatures{.max_features = 8000,
                                .contrast_threshold = 0.02F,
                                .precise_upscale = true,
                                .root = true,
                                .keep_on_device = true};
constexpr MatcherOptions kMatching{.ratio = 0.85F, .mutual = true};
// A camera that names no size is for another if its principal point is this share of a side from
// the image's centre.
constexpr double kMaxCentreOffset = 0.2;

Camera camera_of(const PoseRequest& request, bool is_second) {
  if (is_second && request.camera_b) return *request.camera_b;
  Camera camera = request.camera.value_or(Camera{});
  camera.distortion = request.distortion.value_or(camera.distortion);
  return camera;
}

void check_camera_for(const std::filesystem::path& path, const Image<std::uint8_t>& image,
                      const Camera& camera) {
  if (camera.width > 0 && (camera.width != image.width() || camera.height != image.height())) {
    throw bad_file(path,
                   fmt::format("the image is {}x{}, but the camera is for another size, {}x{}",
                               image.width(), image.height(), camera.width, camera.height));
  }
  const double offset = std::max(std::abs(camera.cx / image.width() - 0.5),
                                 std::abs(camera.cy / image.height() - 0.5));
  if (camera.width == 0 && offset > kMaxCentreOffset) {
    throw bad_file(
        path,
        fmt::format(
            "the image is {}x{}, so a principal point of ({}, {}) is for another size; if it is "
            "right, give a camera's file that states the size",
            image.width(), image.height(), camera.cx, camera.cy));
  }
}

/// A table does not tell its images' size, but its points should lie about the principal point.
template <class Row>
void warn_if_off_centre(const std::vector<Row>& rows, double Row::*x, const Camera& camera) {
  const auto beyond =
      std::ranges::count_if(rows, [&](const Row& row) { return row.*x > 3 * camera.cx; });
  if (camera.width == 0 && camera.cx > 0 && 10 * beyond > std::ssize(rows)) {
    print_warning(
        fmt::format("many points lie far to the right of twice cx, which is {}; check that "
                    "--camera is for their images' size",
                    camera.cx));
  }
}

PointPairs match_views(Sift& sift, Matcher& matcher, const GreyPair& images) {
  const std::vector<Features> features =
      sift.detect_batch(std::array{images.a.view(), images.b.view()});
  return to_points(
             features[0], features[1],
             matcher.match(features[0].device_descriptors(), features[1].device_descriptors()))
      .points;
}

void report_rows(std::string_view name, std::span<const double> values, Report& report) {
  for (std::size_t first = 0; first < values.size(); first += 3) {
    const std::span row = values.subspan(first, 3);
    if (values.size() == 3) {
      report.json[name] = Json::array(row);
    } else {
      report.json[name].push_back(Json::array(row));
    }
    report.text +=
        summary_line(first == 0 ? name : "", fmt::format("{:17.10g}", fmt::join(row, " ")));
  }
}

void report_fit(const PoseFit& fit, bool is_fundamental, Report& report) {
  if (is_fundamental) {
    report.json = {{"fundamental", Json()}};
    if (fit) report_rows("fundamental", fit.matrix, report);
  } else {
    report.json = {{"rotation", Json()}, {"translation", Json()}};
    if (fit || fit.reason == FitReason::pure_rotation)
      report_rows("rotation", fit.pose.rotation, report);
    if (fit) report_rows("translation", fit.pose.translation, report);
  }
  report.json.update({{"status", to_string(fit.status)},
                      {"matches", fit.mask.size()},
                      {"inliers", fit.inliers},
                      {"residual", fit.residual},
                      {"iterations", fit.iterations},
                      {"mask", Json::array(fit.mask)}});
  if (fit.inliers > 0) {
    report.text += summary_line("inliers", fmt::format("{} of {}, with {:.3g} px RMS", fit.inliers,
                                                       fit.mask.size(), fit.residual));
  }
  if (!fit) report_reason(fit.status, fit.reason, report);
}

void write_points(const std::filesystem::path& path, const PointPairs& matches,
                  const PoseFit& fit) {
  std::string table = "x,y,X,Y,Z\n";
  for (std::size_t index = 0; index < matches.size(); ++index) {
    const auto [x, y, z] = fit.points[index];
    if (std::isfinite(z))
      table += fmt::format("{},{},{},{},{}\n", matches[index].x1, matches[index].y1, x, y, z);
  }
  write_file(path, table);
}

}  // namespace

Report find_pose(const Device& device, const PoseRequest& request) {
  const bool is_fundamental = request.wants_fundamental;
  if (is_fundamental == request.camera.has_value() ||
      (is_fundamental && (request.camera_b || request.distortion)))
    throw InvalidArgument("give --camera, or --fundamental if no camera is known");
  if (request.b.empty() && is_still(request.a))
    throw bad_file(request.a, "this is one image; give two, or a table of matches");
  const auto sightings = request.b.empty() ? read_sightings(request.a) : std::nullopt;
  if (sightings && (is_fundamental || request.camera_b))
    throw bad_file(request.a, "these are sightings by one camera; give --camera alone");
  if (!request.output.empty() && (sightings || is_fundamental))
    throw InvalidArgument("-o writes triangulated points, which need two views and a camera");
  const StillFiles files{.inputs = {request.a, request.b}, .others = {request.output}};
  files.check();
  const Camera first = camera_of(request, false);
  const Camera second = camera_of(request, true);

  PoseEstimator estimator(device, request.options);
  PoseFit fit;
  PointPairs matches;
  const auto fit_matches = [&] {
    fit = is_fundamental ? estimator.fundamental(matches)
                         : estimator.relative(matches, first, second);
  };
  Report report;
  if (sightings) {
    warn_if_off_centre(*sightings, &Sighting::x, first);
    report.milliseconds =
        median_time(request.repeat, [&] { fit = estimator.absolute(*sightings, first); });
  } else if (request.b.empty()) {
    matches = read_matches(request.a).points;
    warn_if_off_centre(matches, &Correspondence<double>::x1, first);
    report.milliseconds = median_time(request.repeat, fit_matches);
  } else {
    const GreyPair images = read_grey_pair(request.a, request.b);
    if (!is_fundamental) {
      check_camera_for(request.a, images.a, first);
      check_camera_for(request.b, images.b, second);
    }
    Sift sift(device, kFeatures);
    Matcher matcher(device, kMatching);
    report.milliseconds = median_time(request.repeat, [&] {
      matches = match_views(sift, matcher, images);
      fit_matches();
    });
  }
  report_fit(fit, is_fundamental, report);
  report.text += time_line(device, report.milliseconds, request.repeat);
  if (fit && !request.output.empty()) {
    write_points(request.output, matches, fit);
    report.text += files.written();
  }
  return report;
}

Run define_pose(const Flags& flags) {
  const auto request = std::make_shared<PoseRequest>();
  flags.path("A", "", "An image; or, with no B, rows of x1,y1,x2,y2, or rows headed x,y,X,Y,Z",
             request->a);
  flags.optional_argument("B", "Another view of the same scene", request->b);
  flags.add("--camera", "fx,fy,cx,cy", "In pixels, or a camera's file",
            [request](const std::string& text) { request->camera = parse_camera(text).camera; });
  flags.add("--distortion", "k1,k2,p1,p2,k3", "Its lens; by default the camera file's, or none",
            [request](const std::string& text) { request->distortion = parse_distortion(text); });
  flags.add("--camera-b", "fx,fy,cx,cy", "The second view's, if it is another",
            [request](const std::string& text) { request->camera_b = parse_camera(text).camera; });
  flags.toggle("--fundamental", "Fit the fundamental matrix, with no camera",
               request->wants_fundamental);
  flags.path("-o,--output", "CSV", "Write A's pixels and their triangulated points, as x,y,X,Y,Z",
             request->output);
  add_repeat_flag(flags, request->repeat);
  const Flags fit = flags.group("Fitting");
  PoseOptions& options = request->options;
  fit.add_number("--threshold", "PX",
                 fmt::format("An inlier's greatest error ({} for two views, {} for known points)",
                             options.epipolar_threshold, options.reprojection_threshold),
                 [&options](float pixels) {
                   options.epipolar_threshold = options.reprojection_threshold = pixels;
                 });
  fit.integer("--max-iterations", "The most samples to draw", options.max_iterations);
  fit.integer("--seed", "Chooses the samples", options.seed);
  return {[request](const Device& device) { return find_pose(device, *request); },
          [request] {
            std::vector inputs{request->a};
            if (!request->b.empty()) inputs.push_back(request->b);
            return guess_core_seconds(inputs, /*nanoseconds=*/100, request->repeat);
          }};
}

}  // namespace saccade::cli
