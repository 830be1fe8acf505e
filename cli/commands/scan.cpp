#include "commands/scan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <utility>

#include "commands/depth_units.hpp"
#include "commands/scan_log.hpp"
#include "common/console.hpp"
#include "common/interrupt.hpp"
#include "common/timing.hpp"
#include "core/rigid.hpp"
#include "io/recordings/frame_queue.hpp"
#include "io/recordings/open_recording.hpp"
#include "io/text/trajectory_file.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"
#include "slam/options.hpp"

namespace saccade::cli {
namespace {

/// From a file of poses, or from a recording's folder.
Trajectory read_known_poses(const std::filesystem::path& path, const Sequence& sequence) {
  Trajectory known = detail::is_folder(path)
                         ? open_sequence(path, {.camera = sequence.camera()}).ground_truth()
                         : sequence.read_poses(path);
  if (known.empty()) {
    throw detail::file_error(path, "there are no poses here for the frames");
  }
  return known;
}

/// A pose, or none, for each of the frames that the sequence lists.
std::vector<std::optional<Pose>> pair_with_frames(const std::filesystem::path& path,
                                                  const Trajectory& known,
                                                  const Sequence& sequence) {
  const std::vector<double> times = sequence.timestamps();
  std::vector<std::optional<Pose>> poses = poses_at(known, times);
  if (!times.empty() && std::ranges::none_of(poses, &std::optional<Pose>::has_value)) {
    throw detail::file_error(path,
                             "no finite pose is within 0.02 s of a frame: the poses' timestamps "
                             "run from {} to {}, and the frames' from {} to {}",
                             known.front().timestamp, known.back().timestamp, times.front(),
                             times.back());
  }
  return poses;
}

/// Whether all recordings in the layout store depth in the same units.
bool fixes_depth_scale(std::string_view layout) {
  return layout != "folder" && layout != "open3d" && layout != "pipe";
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
    pass_on_warnings();
  }

  ScanResult track_and_fuse() {
    Slam slam = request_.loaded_map.empty()
                    ? Slam(device_, sequence_.camera(), request_.slam)
                    : load_map(request_.loaded_map, device_, sequence_.camera(), request_.slam);
    check_files();
    Extras extras(request_.extras, slam, request_.slam, sequence_.camera());
    const auto step = [&](const SequenceFrame& frame) {
      if (!extras.wait_for_turn()) {
        log_.add(frame, {{.status = TrackingStatus::skipped}}, 0);
        return;
      }
      const Stopwatch stopwatch;
      Frame input{frame.depth, frame.prior, frame.color};
      input.color.registered = frame.color.registered && !request_.color_is_unregistered;
      const SlamResult outcome = slam.process(input);
      log_.add(frame, outcome, stopwatch.milliseconds());
      extras.add(frame, outcome);
    };
    run(slam.volume(), step, [&] { log_.correct(slam); });
    if (!request_.saved_map.empty() && result_.tracked > 0) {
      keeping_failure([&] { save_map(request_.saved_map, slam); });
    }
    keeping_failure([&] { extras.finish(); });
    if (result_.lost > 0 && request_.slam.bounds) {
      log_.warn("the map ends at its box; if the view left it, see --volume-size and --init-pose");
    }
    return result_;
  }

  ScanResult fuse(const std::filesystem::path& poses_path) {
    const Trajectory known = read_known_poses(poses_path, sequence_);
    const std::vector<std::optional<Pose>> poses = pair_with_frames(poses_path, known, sequence_);
    TsdfVolume volume(device_, detail::volume_options(request_.slam));
    check_files();
    return run(volume, [&](const SequenceFrame& frame) {
      const std::optional<Pose> pose =
          is_pipe() ? poses_at(known, {frame.timestamp}).front() : poses[result_.frames];
      if (!pose) {
        log_.add_skipped(frame);
        return;
      }
      SlamResult outcome{{.status = TrackingStatus::tracked, .world_from_camera = *pose}};
      const Stopwatch stopwatch;
      outcome.map_full = !volume.integrate(frame.depth, sequence_.camera(), *pose, frame.color);
      outcome.stage_times.integrate = stopwatch.milliseconds();
      log_.add(frame, outcome, outcome.stage_times.integrate);
    });
  }

 private:
  static Sequence open(const Device& device, const ScanRequest& request) {
    SequenceOptions options = request.sequence;
    options.device = device;
    options.threads = std::min(device.threads(), detail::kEnoughDecodingThreads);
    options.stop_waiting = [] { return pending_interrupt().has_value(); };
    options.color = !request.ignore_color;
    if (options.color && !detail::is_pipe(request.recording)) {
      try {
        return open_sequence(request.recording, options);
      } catch (const Error&) {
        // If the fault is in the colour, run() warns of it; any other comes again below.
        options.color = false;
      }
    }
    return open_sequence(request.recording, options);
  }

  [[nodiscard]] bool is_pipe() const { return sequence_.size() == 0; }

  /// The seconds since the last call, or since the start.
  double lap() { return std::exchange(lap_, Stopwatch()).milliseconds() / 1000; }

  void pass_on_warnings() {
    for (; warnings_passed_ < sequence_.warnings().size(); ++warnings_passed_) {
      log_.warn(sequence_.warnings()[warnings_passed_]);
    }
  }

  void check_files() const {
    prepare_scan_folder(request_.output);
    std::vector<std::filesystem::path> files = request_.extras.files();
    if (!request_.saved_map.empty()) {
      files.push_back(request_.saved_map);
    }
    request_.exports.check(
        request_.output, files,
        {request_.recording, request_.poses.value_or(""), request_.truth.value_or("")});
  }

  template <class Step>
  ScanResult run(
      TsdfVolume& volume, const Step& step, const std::function<void()>& after_frames = [] {}) {
    const Trajectory given_truth =
        request_.truth ? read_known_poses(*request_.truth, sequence_) : Trajectory{};
    // These small files are read beside the frames. A pipe tells its colour only at its end.
    const std::launch when = is_pipe() ? std::launch::deferred : std::launch::async;
    std::future<Trajectory> truth =
        std::async(when, [&] { return request_.truth ? given_truth : sequence_.ground_truth(); });
    std::future<std::optional<SequenceColor>> color =
        std::async(when, [&] { return request_.ignore_color ? std::nullopt : sequence_.color(); });
    if (request_.saves_on_interrupt) {
      defer_interrupts();
    }
    result_.seconds.start = lap();
    keeping_failure([&] { for_each_frame(step); });
    keeping_failure(after_frames);
    result_.seconds.frames = lap();
    log_.finish();
    pass_on_warnings();
    result_.color = or_warn(color, "the colour cannot be used");
    if (result_.color && request_.color_is_unregistered) {
      result_.color->registered = false;
    }
    if (result_.tracked > 0) {
      keeping_failure([&] { save(volume, or_warn(truth, "there will be no ATE")); });
      result_.seconds.save = lap();
    } else if (!result_.failure) {
      result_.failure = Failure{kExitNoAnswer, "no frame was tracked, so nothing was written"};
    }
    return result_;
  }

  template <class Step>
  void for_each_frame(const Step& step) {
    DepthUnitsCheck units({.min_depth = request_.min_depth,
                           .max_depth = request_.max_depth,
                           .scale_is_known = fixes_depth_scale(sequence_.layout()) &&
                                             !request_.sequence.depth_scale});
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
      if (request_.print_poses) {
        print_now(detail::trajectory_row({frame.timestamp, log_.path().back().world_from_camera}));
      }
      progress.update(result_.frames);
    }
    result_.failure = pending_interrupt();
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

  void save(TsdfVolume& volume, const Trajectory& truth) {
    score(truth);
    Mesh mesh = write_scan(request_.output, log_.trajectory(), volume, sequence_.camera(),
                           device_.threads());
    result_.written = true;
    result_.map_bytes = volume.memory_used();
    result_.vertices = mesh.vertices.size();
    result_.triangles = mesh.triangles.size();
    if (mesh.triangles.empty()) {
      log_.warn("the mesh is empty; check --min-depth, --max-depth and --voxel-size");
    }
    request_.exports.write_trajectory(log_.trajectory(), log_.path());
    request_.exports.write_point_cloud(std::move(mesh));
    request_.exports.write_plot(log_.trajectory(), truth);
  }

  /// A run can do without its truth and its colour, so a fault in either stops none.
  template <class Value>
  Value or_warn(std::future<Value>& value, std::string_view loss) {
    try {
      return value.get();
    } catch (const Error& error) {
      log_.warn(fmt::format("{}: {}", loss, error.what()));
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

  Stopwatch lap_;
  Device device_;
  ScanRequest request_;
  Sequence sequence_;
  ScanResult result_;
  ScanLog log_{result_};
  std::size_t warnings_passed_ = 0;
};

}  // namespace

ScanResult scan(const Device& device, const ScanRequest& request) {
  Scan run(device, request);
  return request.poses ? run.fuse(*request.poses) : run.track_and_fuse();
}

}  // namespace saccade::cli
