// A first pass over a video measures its motion, and a second draws it along the smoothed path.
#include "saccade/stabilize.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "io/text/text_table.hpp"
#include "io/video/timed_video.hpp"
#include "runtime/interrupt.hpp"
#include "saccade/homography.hpp"
#include "saccade/registration.hpp"
#include "saccade/tracks.hpp"
#include "stabilize/camera_path.hpp"

namespace saccade {
namespace detail {
namespace {

using Complex = std::complex<double>;
using Grey = Image<std::uint8_t>;

// Motion is measured on copies with at most this side, in pixels.
constexpr int kMeasuredSide = 640;
constexpr PointTrackerOptions kTracking{.max_points = 500, .quality = 0.002F};
constexpr HomographyOptions kFitting{
    .model = MotionModel::similarity, .threshold = 3, .max_iterations = 2000};
// Tracks tell a step only if this share of the points is followed. A logo outlasts a cut.
constexpr double kMinFollowedShare = 0.25;

void check_request(const std::filesystem::path& input, const std::filesystem::path& output,
                   const StabilizeOptions& options) {
  const auto check = [](std::string_view name, float value, float least, float most) {
    if (value >= least && value <= most) return;
    throw InvalidArgument(fmt::format("{} is {}; give {} to {}", name, value, least, most));
  };
  check("smoothing", options.smoothing, 0.05F, 60);
  check("max_crop", options.max_crop, 0, 0.5F);
  std::error_code absent;
  if (std::filesystem::is_directory(input, absent))
    throw file_error(input, "this is a folder; give a video");
  if (std::filesystem::equivalent(input, output, absent))
    throw file_error(output, "this is also the input; choose a new name");
  if (!mentions(output.extension().string(), {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"}))
    throw file_error(output, "end the name in .mp4, .m4v, .mov, .mkv, .webm or .avi");
}

/// Relates a plane's pixels to the points of camera_path.hpp.
struct PlaneFrame {
  /// The plane's size is that of the whole picture, and may be a fraction.
  PlaneFrame(double width, double height, double half_width)
      : unit(width / 2 / half_width, height / 2), centre((width - 1) / 2, (height - 1) / 2) {}

  [[nodiscard]] Complex to_point(double x, double y) const {
    return {(x - centre.real()) / unit.real(), (y - centre.imag()) / unit.imag()};
  }
  [[nodiscard]] Complex to_pixel(Complex point) const {
    return centre + Complex(point.real() * unit.real(), point.imag() * unit.imag());
  }

  Complex unit;
  Complex centre;
};

/// Finds the step into each frame from the one before it.
class MotionMeter {
 public:
  MotionMeter(const Device& device, const PlaneFrame& frame)
      : frame_(frame),
        tracker_(device, kTracking),
        estimator_(device, kFitting),
        registration_(device, {.model = MotionModel::affine, .tilted_views = false}) {}

  /// It gives nothing for the first frame, and at a cut.
  std::optional<Similarity> next(const Grey& frame) {
    const Tracks tracks = tracker_.next(frame.view());
    std::vector<Correspondence<float>> matches;
    for (std::size_t index = 0; index < tracks.ids.size(); ++index) {
      const auto [from, to] = std::pair(tracks.first[index], tracks.second[index]);
      if (tracks.tracked[index] != 0) matches.push_back({from.x, from.y, to.x, to.y});
    }
    std::optional<Similarity> step;
    if (points_ == 0 && tracks.ids.empty()) {
      if (last_.size() > 0) step.emplace();  // Blank frames are one shot.
    } else if (matches.size() >= kMinFollowedShare * points_) {
      step = fit(matches);
    }
    // A jolt blurs a frame, and may move it further than tracks reach.
    if (!step && last_.size() > 0)
      step = fit(registration_.align(last_.view(), frame.view()).matches());
    points_ = tracks.ids.size();
    last_ = frame;
    return step;
  }

 private:
  std::optional<Similarity> fit(std::span<const Correspondence<float>> matches) {
    // The threshold is in pixels, which must be square for a turn to be a similarity.
    const double pixels = frame_.unit.imag();
    std::vector<Correspondence<double>> centred;
    for (const auto& [x1, y1, x2, y2] : matches) {
      const Complex from = pixels * frame_.to_point(x1, y1);
      const Complex to = pixels * frame_.to_point(x2, y2);
      centred.push_back({from.real(), from.imag(), to.real(), to.imag()});
    }
    const HomographyFit found = estimator_.estimate(centred);
    if (!found || found.inliers() < 8) return std::nullopt;
    const std::array<double, 9>& map = found.homography();
    return Similarity{{map[0], map[3]}, Complex(map[2], map[5]) / pixels};
  }

  PlaneFrame frame_;
  PointTracker tracker_;
  HomographyEstimator estimator_;
  Registration registration_;
  std::size_t points_ = 0;
  Grey last_;
};

class Stabilizer {
 public:
  Stabilizer(const Device& device, const std::filesystem::path& input,
             const std::filesystem::path& output, const StabilizeOptions& options)
      : device_(device), options_(options), output_(output), source_(input) {}

  Stabilized run() {
    result_.warnings = losses_in_rewriting(source_, output_);
    measure();
    draw();
    return result_;
  }

 private:
  void tell_progress(std::size_t total) {
    ++done_;
    if (options_.on_progress) options_.on_progress(done_, total);
    if (watch_.is_interrupted()) watch_.rethrow();
  }

  void measure() {
    PlaneDecoder decoder(source_, kMeasuredSide, times_.temporary_path());
    const Grey& frame = decoder.planes()[0];
    half_width_ = decoder.pixel_aspect() * frame.width() / frame.height();
    MotionMeter meter(device_, PlaneFrame(frame.width(), frame.height(), half_width_));
    std::vector<Similarity> steps;
    while (decoder.read()) {
      const std::optional<Similarity> step = meter.next(frame);
      if (!step && !steps.empty()) {
        result_.cuts.push_back(result_.frames);
        end_shot(std::exchange(steps, {}));
      }
      steps.push_back(step.value_or(Similarity{}));
      ++result_.frames;
      tell_progress(2 * source_.facts.expected_frames);
    }
    if (steps.empty()) throw file_error(source_.path, "the video has no frames");
    end_shot(steps);
  }

  void end_shot(const std::vector<Similarity>& steps) {
    const SteadyShot shot = steady_shot(
        steps,
        {half_width_, options_.smoothing * source_.facts.frames_per_second, options_.max_crop});
    corrections_.insert(corrections_.end(), shot.corrections.begin(), shot.corrections.end());
    result_.crop = std::max(result_.crop, shot.crop);
    squares_before_ += shot.squares_before;
    squares_after_ += shot.squares_after;
  }

  void draw() {
    PlaneDecoder decoder(source_);
    const int width = decoder.planes()[0].width();
    const int height = decoder.planes()[0].height();
    if (std::min(width, height) < 2)
      throw file_error(source_.path, "the video is only {}x{}", width, height);
    result_.shake_before = height / 2.0 * std::sqrt(squares_before_ / result_.frames);
    result_.shake_after = height / 2.0 * std::sqrt(squares_after_ / result_.frames);
    // Players need even sides.
    TimedEncoder encoder(source_, times_.temporary_path(), output_, file_, width / 2 * 2,
                         height / 2 * 2, decoder.pixel_aspect());
    Registration warper(device_);
    std::array<Grey, 3> planes;
    for (const auto& [factor, shift] : corrections_) {
      if (!decoder.read())
        throw file_error(source_.path, "the video has changed while it was read");
      for (int index = 0; index < 3; ++index) {
        const int shrink = index == 0 ? 1 : 2;
        const PlaneFrame frame(1.0 * width / shrink, 1.0 * height / shrink, half_width_);
        const auto source_of = [&, factor = factor, shift = shift](double x, double y) {
          return frame.to_pixel(factor * frame.to_point(x, y) + shift);
        };
        const Complex origin = source_of(0, 0);
        const Complex across = source_of(1, 0) - origin;
        const Complex down = source_of(0, 1) - origin;
        planes[index] = warper.warp(decoder.planes()[index].view(),
                                    {across.real(), down.real(), origin.real(), across.imag(),
                                     down.imag(), origin.imag(), 0, 0, 1},
                                    width / 2 * 2 / shrink, height / 2 * 2 / shrink,
                                    index == 0 ? Sampling::bicubic : Sampling::bilinear);
      }
      encoder.write(planes);
      tell_progress(2 * corrections_.size());
    }
    encoder.finish();
  }

  Device device_;
  const StabilizeOptions& options_;
  std::filesystem::path output_;
  SourceVideo source_;
  OutputFile file_{output_, output_.extension().string()};
  OutputFile times_{output_};  ///< It is never committed.
  InterruptWatch watch_;
  double half_width_ = 1;
  std::vector<Similarity> corrections_;
  double squares_before_ = 0;
  double squares_after_ = 0;
  std::size_t done_ = 0;
  Stabilized result_;
};

}  // namespace
}  // namespace detail

Stabilized stabilize(const Device& device, const std::filesystem::path& input,
                     const std::filesystem::path& output, const StabilizeOptions& options) {
  detail::check_request(input, output, options);
  return detail::Stabilizer(device, input, output, options).run();
}

}  // namespace saccade
