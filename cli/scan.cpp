#include "scan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "console.hpp"
#include "depth_units.hpp"
#include "interrupt.hpp"
#include "io/file.hpp"
#include "io/frame_queue.hpp"
#include "io/rigid.hpp"
#include "saccade/io.hpp"
#include "scan_files.hpp"
#include "scan_log.hpp"
#include "timing.hpp"

namespace saccade::cli {
namespace {

/// A pose, or none, for each of the sequence's frames.
std::vector<std::optional<Pose>> read_known_poses(const std::filesystem::path& path,
                                                  const Sequence& sequence) {
  const Trajectory known = detail::is_folder(path)
                               ? open_sequence(path, {.camera = sequence.camera()}).ground_truth()
                               : read_trajectory(path);
  if (known.empty()) {
    throw detail::file_error(path, "this recording has no poses");
  }
  const std::vector<double> times = sequence.timestamps();
  std::vector<std::optional<Pose>> poses = poses_at(known, times);
  if (std::ranges::none_of(poses, &std::optional<Pose>::has_value)) {
    throw detail::file_error(path,
                             "no finite pose is within 0.02 s of a frame: the poses' timestamps "
                             "run from {} to {}, and the frames' from {} to {}",
                             known.front().timestamp, known.back().timestamp, times.front(),
                             times.back());
  }
  return poses;
}

class Scan {
 public:
  Scan(const Device& device, const ScanRequest& request)
      : device_(device), request_(request), sequence_(open(device, request)) {
    request_.slam.min_depth = request.min_depth.value_or(request.slam.min_depth);
    request_.slam.max_depth = request.max_depth.value_or(request.slam.max_depth);
    result_.layout = sequence_.layout();
    result_.camera = sequence_.camera();
    result_.depth_scale = sequence_.depth_scale();
    for (const std::string& warning : sequence_.warnings()) {
      log_.warn(warning);
    }
  }

  ScanResult track_and_fuse() {
    Slam slam(device_, sequence_.camera(), request_.slam);
    return run(slam.volume(), [&](const SequenceFrame& frame) {
      const Stopwatch stopwatch;
      const SlamResult outcome = slam.process(frame);
      log_.add(frame, outcome, stopwatch.milliseconds());
    });
  }

  ScanResult fuse(const std::filesystem::path& poses_path) {
    const std::vector<std::optional<Pose>> poses = read_known_poses(poses_path, sequence_);
    TsdfVolume volume(device_, {.voxel_size = request_.slam.voxel_size,
                                .min_depth = request_.slam.min_depth,
                                .max_depth = request_.slam.max_depth,
                                .memory_budget = request_.slam.memory_budget});
    return run(volume, [&](const SequenceFrame& frame) {
      const std::optional<Pose>& pose = poses[result_.frames];
      if (!pose) {
        log_.add_skipped(frame);
        return;
      }
      SlamResult outcome{{.status = TrackingStatus::tracked, .world_from_camera = *pose}};
      const Stopwatch stopwatch;
      outcome.map_full = !volume.integrate(frame.depth, sequence_.camera(), *pose);
      outcome.stage_times.integrate = stopwatch.milliseconds();
      log_.add(frame, outcome, outcome.stage_times.integrate);
    });
  }

 private:
  static Sequence open(const Device& device, const ScanRequest& request) {
    SequenceOptions options = request.sequence;
    options.device = device;
    options.threads = std::min(device.threads(), detail::kEnoughDecodingThreads);
    return open_sequence(request.recording, options);
  }

  template <class Step>
  ScanResult run(TsdfVolume& volume, const Step& step) {
    prepare_scan_folder(request_.output);
    const Trajectory truth = read_truth();
    defer_interrupts();
    keeping_failure([&] { for_each_frame(step); });
    log_.finish();
    if (result_.tracked > 0) {
      keeping_failure([&] { save(volume); });
      score(truth);
    } else if (!result_.failure) {
      result_.failure = Failure{kExitNoAnswer, "no frame was tracked, so nothing was written"};
    }
    return result_;
  }

  template <class Step>
  void for_each_frame(const Step& step) {
    DepthUnitsCheck units(
        {.min_depth = request_.min_depth,
         .max_depth = request_.max_depth,
         .scale_is_known = sequence_.layout() != "folder" && !request_.sequence.depth_scale});
    ProgressBar progress(sequence_.size());
    for (const SequenceFrame& frame : sequence_) {
      result_.failure = pending_interrupt();
      if (result_.failure) {
        return;
      }
      if (const std::optional<std::string> doubt = units.check(frame)) {
        log_.warn(*doubt);
      }
      step(frame);
      progress.update(result_.frames);
    }
  }

  template <class Action>
  void keeping_failure(const Action& action) {
    try {
      action();
    } catch (const std::exception& error) {
      Failure failure = to_failure(error);
      if (result_.failure) {
        failure.message =
            fmt::format("{}; and then: {}", result_.failure->message, failure.message);
      }
      result_.failure = failure;
    }
  }

  void save(TsdfVolume& volume) {
    const Mesh mesh = write_scan(request_.output, log_.trajectory(), volume, sequence_.camera());
    result_.written = true;
    result_.map_bytes = volume.memory_used();
    result_.vertices = mesh.vertices.size();
    result_.triangles = mesh.triangles.size();
    if (mesh.triangles.empty()) {
      log_.warn("the mesh is empty; check --min-depth, --max-depth and --voxel-size");
    }
  }

  /// The truth only scores a run, so a fault in it does not stop one.
  Trajectory read_truth() {
    try {
      return sequence_.ground_truth();
    } catch (const Error& error) {
      log_.warn(fmt::format("there will be no ATE: {}", error.what()));
      return {};
    }
  }

  void score(const Trajectory& truth) {
    result_.true_poses_skipped = std::ranges::count_if(
        truth, [](const StampedPose& pose) { return !detail::is_finite(pose.world_from_camera); });
    result_.error_against_truth = absolute_trajectory_error(log_.trajectory(), truth);
    if (!truth.empty() && !result_.error_against_truth) {
      log_.warn("no ATE: fewer than two tracked frames have a true pose within 0.02 s");
    }
  }

  Device device_;
  ScanRequest request_;
  Sequence sequence_;
  ScanResult result_;
  ScanLog log_{result_};
};

}  // namespace

ScanResult scan(const Device& device, const ScanRequest& request) {
  Scan run(device, request);
  return request.poses ? run.fuse(*request.poses) : run.track_and_fuse();
}

}  // namespace saccade::cli
