#include "saccade/odometry_run.hpp"

#include <fmt/core.h>

#include <cmath>
#include <exception>
#include <map>

#include "core/association.hpp"
#include "core/timing.hpp"
#include "io/recordings/stereo/stereo_recording.hpp"
#include "platform/output_file.hpp"
#include "platform/outputs.hpp"

namespace saccade {
namespace {

// In pixels: a fresh calibration is better than this.
constexpr float kMaxDisparityBias = 0.3F;
// Sound odometry has the path's length to within a few percent.
constexpr double kMaxScaleError = 0.1;
// In metres: a shorter path says nothing of the scale.
constexpr double kMinLengthForScale = 0.3;

double length_of(const Trajectory& path) {
  double length = 0;
  for (std::size_t index = 1; index < path.size(); ++index) {
    const auto [x, y, z] =
        (inverse(path[index - 1].world_from_camera) * path[index].world_from_camera).translation;
    length += std::hypot(x, y, z);
  }
  return length;
}

/// The farthest that the path gets from its start, which noise does not add to.
double reach_of(const Trajectory& path) {
  double reach = 0;
  for (const StampedPose& pose : path) reach = std::max(reach, length_of({path.front(), pose}));
  return reach;
}

class RunLog {
 public:
  void add(const SequenceFrame& frame, const OdometryResult& result) {
    const StampedPose pose{frame.timestamp, result.world_from_camera};
    const std::string row = detail::trajectory_row(pose, frame.timestamp_text);
    const auto sigma = [&](int first) {
      const auto& variances = result.covariance;
      return std::sqrt(variances[7 * first] + variances[7 * first + 7] + variances[7 * first + 14]);
    };
    const std::string_view stamp = std::string_view(row).substr(0, row.find(' '));
    if (!result) {
      table_ += fmt::format("{},lost,{},,,,\n", stamp, to_string(result.reason));
      ++losses_.try_emplace(result.reason, frame.index, 0).first->second.second;
      return;
    }
    table_ += fmt::format("{},tracked,,{},{},{:.3g},{:.3g}\n", stamp, result.segment,
                          result.inliers, sigma(0), sigma(3));
    if (result.segment == std::ssize(segments_)) segments_.push_back({frame.index});
    segments_.back().poses.push_back(pose);
    segments_.back().rows += row;
    disparity_bias_ = result.disparity_bias;
  }

  void summarise(OdometryRun& run) const {
    for (const auto& [reason, loss] : losses_) {
      run.warnings.push_back(fmt::format("{} frames have no pose, the first being {}: {}",
                                         loss.second, loss.first, to_string(reason)));
    }
    for (std::size_t number = 0; number < segments_.size(); ++number) {
      (number == 0 ? run.trajectory : run.segments.emplace_back()) = segments_[number].poses;
      if (number == 0) continue;
      run.warnings.push_back(
          fmt::format("frame {}: odometry starts again, as segment-{}, in a world of its own",
                      segments_[number].first_frame, number));
    }
    if (std::abs(disparity_bias_) > kMaxDisparityBias) {
      run.warnings.push_back(fmt::format(
          "the rig's disparities are {:.1f} pixels too {}, which the poses allow for but a depth "
          "image would not; calibrate it again",
          std::abs(disparity_bias_), disparity_bias_ > 0 ? "small" : "large"));
    }
    run.tracked = run.trajectory.size();
    run.length = length_of(run.trajectory);
  }

  void write(const std::filesystem::path& folder) const {
    const auto folder_of = [&](std::size_t number) {
      return number == 0 ? folder : folder / fmt::format("segment-{}", number);
    };
    const auto write_file = [](const std::filesystem::path& path, std::string_view text) {
      detail::OutputFile file(path);
      file.write(text);
      file.commit();
    };
    detail::OutputBatch batch;
    write_file(folder / "frames.csv", table_);
    for (std::size_t number = 0; number < segments_.size(); ++number) {
      detail::make_output_folder(folder_of(number));
      write_file(folder_of(number) / "trajectory.txt", segments_[number].rows);
    }
    batch.commit();
    // An earlier run's further segments would pass for this one's.
    std::error_code ignored;
    for (std::size_t number = segments_.size(); detail::is_folder(folder_of(number)); ++number) {
      if (detail::is_file(folder_of(number) / "frames.csv")) continue;
      std::filesystem::remove(folder_of(number) / "trajectory.txt", ignored);
      std::filesystem::remove(folder_of(number), ignored);
    }
  }

 private:
  struct Segment {
    std::size_t first_frame = 0;
    Trajectory poses;
    std::string rows;
  };

  std::string table_ = "timestamp,status,reason,segment,inliers,step_sigma_m,step_sigma_rad\n";
  std::vector<Segment> segments_;
  float disparity_bias_ = 0;
  // Each reason has its first frame, and its count.
  std::map<OdometryReason, std::pair<std::size_t, std::size_t>> losses_;
};

void score(OdometryRun& run) {
  run.ate = absolute_trajectory_error(run.trajectory, run.truth);
  if (!run.ate) {
    if (!run.truth.empty())
      run.warnings.emplace_back("no ATE: fewer than two frames have a true pose within 0.02 s");
    return;
  }
  Trajectory found;
  Trajectory right;
  for (std::size_t index = 0;
       const auto& pose : poses_at(run.truth, detail::timestamps_of(run.trajectory))) {
    if (pose) found.push_back(run.trajectory[index]);
    if (pose) right.push_back({0, *pose});
    ++index;
  }
  const double scale = reach_of(found) / reach_of(right);
  if (reach_of(right) > kMinLengthForScale && std::abs(scale - 1) > kMaxScaleError) {
    run.warnings.push_back(fmt::format(
        "the path is {:.3g} times the size of the true one; check the baseline and its units",
        scale));
  }
}

}  // namespace

OdometryRun run_odometry(const Device& device, const std::filesystem::path& path,
                         const OdometryRunOptions& options) {
  SequenceOptions reading = options.sequence;
  reading.device = device;
  const auto recording = detail::StereoRecording::open(path, reading);
  // Odometry's poses are the real left camera's, and not the rectified one's.
  recording->whole.posed_from_camera = {};
  OdometryRun run{.warnings = recording->whole.warnings,
                  .layout = std::string(recording->whole.layout),
                  .rig = recording->rig()};
  if (options.output) {
    detail::make_output_folder(*options.output);
    detail::check_outputs({*options.output / "trajectory.txt", *options.output / "frames.csv"},
                          {path, options.truth.value_or("")});
  }
  if (options.truth) run.truth = recording->read_poses(*options.truth);
  StereoOdometry odometry(device, run.rig, options.odometry);

  RunLog log;
  std::vector<double> times;
  std::exception_ptr failure;
  try {
    for (const auto pass = recording->begin_pairs(); !pass->empty(); pass->pop()) {
      const StereoPair pair = recording->pair_of(pass->front());
      const detail::Stopwatch stopwatch;
      const OdometryResult result = odometry.process(pair.left, pair.right);
      times.push_back(stopwatch.milliseconds());
      log.add(pass->front(), result);
      if (options.on_progress && options.on_progress(times.size(), recording->selected.size()))
        break;
    }
  } catch (...) {
    failure = std::current_exception();
  }
  log.summarise(run);
  if (options.output && run.tracked > 0) log.write(*options.output);
  if (failure) std::rethrow_exception(failure);
  run.frames = times.size();
  run.milliseconds = detail::median(std::move(times));
  try {
    if (!options.truth)
      run.truth = recording->adapt(recording->whole.read_ground_truth(recording->selected));
  } catch (const Error& error) {
    run.warnings.push_back(fmt::format("there will be no ATE: {}", error.what()));
  }
  score(run);
  return run;
}

}  // namespace saccade
