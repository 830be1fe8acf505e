#include "commands/still_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/console.hpp"
#include "common/files.hpp"
#include "common/process.hpp"

namespace saccade::cli {
namespace {

std::vector<std::filesystem::path> outputs_of(const StillFiles& files) {
  std::vector<std::filesystem::path> outputs = files.pictures;
  outputs.insert(outputs.begin(), files.table);
  outputs.insert(outputs.begin(), files.others.begin(), files.others.end());
  std::erase(outputs, "");
  return outputs;
}

}  // namespace

void add_matcher_flags(const Flags& flags, MatcherOptions& options) {
  const Flags matcher = flags.group("Matching");
  matcher.number("--ratio", "X", "Lowe's test against the runner-up; 1 is off", options.ratio);
  matcher.toggle("--mutual", "Keep only pairs that both directions find", options.mutual);
}

void add_fit_flags(const Flags& flags, MotionModel& model, float& threshold, std::uint32_t& seed) {
  const Flags fit = flags.group("Fitting");
  fit.choice("--model", "What to fit", model,
             by_name({MotionModel::homography, MotionModel::affine, MotionModel::similarity,
                      MotionModel::translation}));
  fit.number("--threshold", "PX", "An inlier's greatest error", threshold);
  fit.integer("--seed", "Chooses the samples", seed);
}

void add_estimator_flags(const Flags& flags, HomographyOptions& options) {
  add_fit_flags(flags, options.model, options.threshold, options.seed);
  const Flags fit = flags.group("Fitting");
  fit.choice("--method", "How to judge a model", options.method,
             by_name({FitMethod::automatic, FitMethod::ransac, FitMethod::lmeds}));
  fit.integer("--max-iterations", "The most samples to draw", options.max_iterations);
}

void add_repeat_flag(const Flags& flags, int& repeat) {
  flags.integer("--repeat", "Run the job this often, and report the median", repeat, 1, 1'000'000);
}

double guess_core_seconds(const std::vector<std::filesystem::path>& inputs, double nanoseconds,
                          int repeat) {
  constexpr double kPixelsInLosslessByte = 1.5;
  constexpr double kPixelsInLossyByte = 5;
  double pixels = repeat > 1 ? INFINITY : 0;
  for (const std::filesystem::path& path : inputs) {
    const bool is_lossy =
        std::ranges::any_of(std::array{".jpg", ".jpeg", ".webp", ".heic", ".avif"},
                            [&](const char* end) { return has_extension(path, end); });
    std::error_code error;
    const auto bytes = static_cast<double>(std::filesystem::file_size(path, error));
    pixels += error ? INFINITY : bytes * (is_lossy ? kPixelsInLossyByte : kPixelsInLosslessByte);
  }
  return pixels * nanoseconds * 1e-9;
}

void StillFiles::check() const {
  for (const std::filesystem::path& picture : pictures) {
    if (!picture.empty() && !has_extension(picture, ".png")) {
      throw bad_file(picture, "pictures are written as PNG; end the name in .png");
    }
  }
  if (has_extension(table, ".png")) {
    throw bad_file(table, "-o writes CSV; for a picture, use --draw");
  }
  check_outputs(outputs_of(*this), inputs);
}

std::string StillFiles::written() const {
  std::string names;
  for (const std::filesystem::path& output : outputs_of(*this)) {
    names += (names.empty() ? "" : " and ") + output.string();
  }
  return names.empty() ? "" : summary_line("wrote", names);
}

PointMatches to_points(const Features& a, const Features& b, const Matches& matches) {
  PointMatches pairs;
  for (const Match& match : matches) {
    const Keypoint& from = a.keypoints()[match.query];
    const Keypoint& to = b.keypoints()[match.train];
    pairs.points.push_back({from.x, from.y, to.x, to.y});
    pairs.distances.push_back(match.distance);
  }
  return pairs;
}

Image<std::uint8_t> read_mask_of(const std::filesystem::path& image,
                                 const std::filesystem::path& mask) {
  if (mask.empty()) return {};
  MaskedImage masked = read_grey_with_mask(image, mask);
  if (!masked.warning.empty()) print_warning(masked.warning);
  return std::move(masked.mask);
}

std::optional<GreyImage> next_frame(VideoReader& source, std::optional<Failure>& failure) {
  try {
    failure = pending_interrupt();
    return failure ? std::nullopt : source.read_grey();
  } catch (const Error& error) {
    failure = to_failure(error);
    return std::nullopt;
  }
}

std::string time_line(const Device& device, double milliseconds, int repeat) {
  return summary_line("time", fmt::format("{:.3f} ms{} on {}: {}", milliseconds,
                                          repeat > 1 ? fmt::format(" (median of {})", repeat) : "",
                                          to_string(device.backend()), device.name()));
}

void report_model(const FoundModel& model, Report& report) {
  const std::array<double, 9>& h = model.homography;
  for (std::size_t i = 0; i < h.size(); i += 3) {
    report.json["homography"].push_back(Json::array(std::span(h).subspan(i, 3)));
    report.text +=
        summary_line(i == 0 ? "homography" : "",
                     fmt::format("{:17.10g} {:17.10g} {:17.10g}", h[i], h[i + 1], h[i + 2]));
  }
  report.json["inliers"] = model.inliers;
  report.json["residual"] = model.residual;
  report.json["threshold"] = model.threshold;
  report.text += summary_line(
      "inliers", fmt::format("{} of {} within {:.3g} px, with {:.3g} px RMS", model.inliers,
                             model.matches, model.threshold, model.residual));
}

void report_no_model(FitStatus status, FitReason reason, Report& report) {
  report.json["homography"] = Json();
  report_reason(status, reason, report);
  report.json["inliers"] = 0;
}

void report_reason(FitStatus status, FitReason reason, Report& report) {
  report.json["reason"] = to_string(reason);
  report.failure = Failure{
      kExitNoAnswer,
      fmt::format("{}: {}{}", to_string(status), to_string(reason),
                  status == FitStatus::out_of_iterations ? "; raise --max-iterations" : "")};
}

}  // namespace saccade::cli
