// `saccade homography`: the model that most of a file's matches agree on.
#include <memory>

#include "commands/still_commands.hpp"
#include "commands/still_job.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {

Report fit_matches(const Device& device, const HomographyRequest& request) {
  const PointMatches matches = read_matches(request.matches);
  HomographyEstimator estimator(device, request.options);
  HomographyFit fit;
  Report report{.milliseconds = median_time(request.repeat, [&] {
                  fit = estimator.estimate(matches.points, matches.distances);
                })};
  report.json["matches"] = matches.points.size();
  report.json["status"] = to_string(fit.status());
  report.json["iterations"] = fit.iterations();
  if (fit) {
    report_model(
        {fit.homography(), fit.inliers(), matches.points.size(), fit.residual(), fit.threshold()},
        report);
  } else {
    report_no_model(fit.status(), fit.reason(), report);
  }
  report.json["mask"] = Json::array(fit.mask());
  report.text += time_line(device, report.milliseconds, request.repeat);
  return report;
}

Run define_homography(const Flags& flags) {
  const auto request = std::make_shared<HomographyRequest>();
  flags.path("MATCHES", "", "Rows of x1,y1,x2,y2; a column headed distance guides the search",
             request->matches);
  add_repeat_flag(flags, request->repeat);
  add_estimator_flags(flags, request->options);
  return {[request](const Device& device) { return fit_matches(device, *request); },
          [request] {
            return guess_core_seconds({request->matches}, /*nanoseconds=*/10, request->repeat);
          }};
}

}  // namespace saccade::cli
