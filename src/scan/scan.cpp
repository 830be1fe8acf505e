#include "saccade/scan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <exception>
#include <future>
#include <utility>

#include "core/timing.hpp"
#include "io/recordings/frame_queue.hpp"
#include "io/recordings/stereo/stereo_recording.hpp"
#include "platform/outputs.hpp"
#include "runtime/device_context.hpp"
#include "saccade/error.hpp"
#include "saccade/map_file.hpp"
#include "scan/depth_units.hpp"
#include "scan/final_pass.hpp"
#include "scan/known_poses.hpp"
#include "scan/pose_check.hpp"
#include "scan/scan_exports.hpp"
#include "scan/scan_files.hpp"
#include "scan/scan_tracker.hpp"
#include "slam/options.hpp"
#include "stereo/rig.hpp"

namespace saccade {
namespace {

/// Whether all recordings in the layout store depth in the same units.
bool fixes_depth_scale(std::string_view layout) {
  return layout != "folder" && layout != "open3d" && layout != "pipe";
}

/// Checks the options, and makes their two statements of the depth range agree.
ScanOptions settled(ScanOptions options) {
  if (options.poses && (options.load_map || options.save_map)) {
    throw InvalidArgument("a scan with poses does not track, so it has no map to load or save");
  }
  if (options.odometry && (options.poses || !options.use_odometry)) {
    throw InvalidArgument("odometry is given, but the scan has poses or is told to use none");
  }
  for (const auto* path :
       {&options.output, &options.poses, &options.truth, &options.load_map, &options.save_map,
        &options.odometry, &options.distance_field, &options.occupancy, &options.textured}) {
    if (*path && (*path)->empty())
      throw InvalidArgument("a path among the scan's options is empty");
  }
  SlamOptions& slam = options.slam;
  if (slam.localize && (!options.load_map || options.save_map))
    throw InvalidArgument(
        "localizing needs a map to load, and changes nothing that could be saved");
  if (slam.moving_objects && options.poses)
    throw InvalidArgument("a scan with poses does not track, so it cannot find moving objects");
  slam.free_space |= options.save_map || options.distance_field || options.occupancy;
  slam.min_depth = options.min_depth.value_or(slam.min_depth);
  slam.max_depth = options.max_depth.value_or(slam.max_depth);
  // A raised minimum, such as KFusion's, does not say that the scene is near.
  if (slam.min_depth < SlamOptions{}.min_depth) options.min_depth = slam.min_depth;
  if (slam.max_depth != SlamOptions{}.max_depth) options.max_depth = slam.max_depth;
  return options;
}

Sequence open_for_scan(const Device& device, const std::filesystem::path& path,
                       const ScanOptions& scan_options) {
  SequenceOptions options = scan_options.sequence;
  options.device = device;
  options.color = scan_options.color;
  if (options.threads == 0) {
    options.threads = std::min(device.threads(), detail::kEnoughDecodingThreads);
  }
  if (!options.stop_waiting) options.stop_waiting = scan_options.should_stop;
  if (options.color && !detail::is_pipe(path)) {
    try {
      return open_sequence(path, options);
    } catch (const InvalidArgument&) {
      throw;
    } catch (const Error&) {
      // If the fault is in the colour, finish() warns of it; any other comes again below.
      options.color = false;
    }
  }
  return open_sequence(path, options);
}

/// Fits the defaults, which are a Kinect's, to the rig. Returns whether the recording has one.
bool adapt_to_stereo(const Sequence& sequence, ScanOptions& options) {
  auto* recording = dynamic_cast<detail::StereoRecording*>(&detail::OpenRecording::of(sequence));
  if (recording == nullptr) return false;
  // In pixels: the matcher's usual error, and the disparity at which that is 1% of the depth.
  constexpr float kDisparityNoise = 0.15F;
  constexpr float kMinDisparity = 15;
  const StereoRig& rig = recording->rectified_rig();
  const auto focal_baseline = static_cast<float>(rig.left.fx * detail::baseline_of(rig));
  const SlamOptions defaults;
  SlamOptions& slam = options.slam;
  if (slam.depth_noise == 0) slam.depth_noise = std::min(kDisparityNoise / focal_baseline, 1.0F);
  if (!options.max_depth)
    slam.max_depth = std::max(focal_baseline / kMinDisparity, defaults.max_depth);
  if (slam.voxel_size == defaults.voxel_size && slam.max_depth > defaults.max_depth)
    slam.voxel_size = std::min(slam.voxel_size * slam.max_depth / defaults.max_depth, 1.0F);
  // The final pass trusts depth as it would in a room. Along a street, that triples the ATE.
  options.refine &= slam.max_depth <= 2 * defaults.max_depth;
  // The check of given poses reads the depth on the host.
  if (!options.poses && !options.depth_on_host) recording->keep_depth_on_device();
  return true;
}

}  // namespace

class Scanner::Impl {
 public:
  Impl(const Device& device, const std::filesystem::path& path, const ScanOptions& options)
      : device_(device),
        options_(settled(options)),
        sequence_(open_for_scan(device, path, options_)),
        is_stereo_(adapt_to_stereo(sequence_, options_)),
        units_({.min_depth = options_.min_depth,
                .max_depth = options_.max_depth,
                .scale_is_known =
                    fixes_depth_scale(sequence_.layout()) && !options_.sequence.depth_scale}) {
    result_.layout = sequence_.layout();
    result_.slam = options_.slam;
    result_.camera = sequence_.camera();
    result_.depth_scale = sequence_.depth_scale();
    pass_on_warnings();
    make_map();
    check_outputs(path);
    if (options_.truth) result_.truth = detail::read_known_poses(*options_.truth, sequence_);
    // Its many small files are read beside the frames.
    if (!options_.truth && sequence_.size() > 0)
      truth_ = std::async([this] { return sequence_.ground_truth(); });
    result_.seconds.start = lap();
  }

  std::optional<ScanStep> next() {
    // Only a frame that gets all the way through lets the scan go on.
    if (std::exchange(ended_, true)) return std::nullopt;
    if (position_) {
      ++*position_;
    } else {
      position_ = sequence_.begin();
    }
    const bool at_end = *position_ == Sequence::end();
    if (options_.should_stop && options_.should_stop()) return std::nullopt;
    if (at_end) {
      read_to_end_ = true;
      return std::nullopt;
    }
    const SequenceFrame& frame = **position_;
    if (const auto doubt = is_stereo_ ? std::nullopt : units_.check(frame, sequence_.depth_scale()))
      log_.warn(*doubt);
    const SlamResult outcome = process(frame);
    exports_.add(frame);
    if (tracker_) account_for(frame);
    ended_ = false;
    return ScanStep{frame, outcome, result_.frames, sequence_.size()};
  }

  const ScanResult& finish() {
    if (std::exchange(finished_, true)) return result_;
    ended_ = true;
    position_.reset();
    result_.stopped = !read_to_end_ && (sequence_.size() == 0 || result_.frames < sequence_.size());
    // Each step runs whatever became of the one before, so that one fault loses no other output.
    std::exception_ptr first_failure;
    const auto attempt = [&](const auto& step) {
      try {
        step();
        return true;
      } catch (const std::exception& error) {
        if (first_failure) {
          log_.warn(error.what());
        } else {
          first_failure = std::current_exception();
        }
        return false;
      }
    };
    if (tracker_) attempt([&] { tracker_->finish(); });
    result_.seconds.frames = lap();
    if (wants_final_pass() && read_to_end_ && result_.tracked > 0) {
      attempt([&] { refine(); });
      result_.seconds.refine = lap();
    }
    attempt([&] { review(); });
    if (result_.tracked > 0) {
      save(attempt);
      result_.seconds.save = lap();
    }
    if (first_failure) std::rethrow_exception(first_failure);
    return result_;
  }

  ScanResult& result() { return result_; }
  TsdfVolume& volume() { return tracker_ ? slam().volume() : *volume_; }

  Slam& slam() {
    if (!tracker_) throw InvalidArgument("a scan with poses does not track, so it has no Slam");
    return tracker_->segments().slam(0);
  }

 private:
  /// The seconds since the last call, or since the start.
  double lap() { return std::exchange(lap_, {}).milliseconds() / 1000; }

  void pass_on_warnings() {
    while (warnings_passed_ < sequence_.warnings().size()) {
      log_.warn(sequence_.warnings()[warnings_passed_++]);
    }
  }

  void make_map() {
    if (options_.poses) {
      result_.loop_closure = "the poses are given";
      known_poses_.emplace(*options_.poses, sequence_);
      if (!options_.slam.bounds) result_.mesh_offset = known_poses_->far_origin();
      if (result_.mesh_offset != detail::Position{}) {
        log_.warn(fmt::format(
            "the poses are far from their origin, so the mesh is moved; add {:.0f} to each vertex",
            fmt::join(result_.mesh_offset, ",")));
      }
      pose_check_.emplace(sequence_.camera(), detail::DeviceContext::of(device_)->pool());
      volume_.emplace(device_, detail::volume_options(options_.slam));
    } else {
      tracker_.emplace(device_, sequence_, options_, log_);
      const detail::SlamSystem& first = tracker_->segments().system(0);
      result_.slam.voxel_size = first.options().voxel_size;
      if (first.lacks_saved_free_space() && detail::volume_options(options_.slam).free_space) {
        log_.warn("the map was saved without free space, so all is unseen but what this scan adds");
      }
    }
  }

  void check_outputs(const std::filesystem::path& recording) const {
    std::vector<std::filesystem::path> taken{recording, options_.truth.value_or(""),
                                             options_.odometry.value_or("")};
    if (options_.output) {
      detail::prepare_scan_folder(*options_.output);
      std::ranges::copy(detail::scan_files(*options_.output), std::back_inserter(taken));
    }
    std::vector<std::filesystem::path> outputs = exports_.paths();
    if (options_.save_map) outputs.push_back(*options_.save_map);
    detail::check_outputs(outputs, taken);
  }

  SlamResult process(const SequenceFrame& frame) {
    SlamResult outcome{{.status = TrackingStatus::skipped}};
    if (options_.should_skip && options_.should_skip(frame)) {
      log_.add(frame, {outcome}, 0);
    } else if (tracker_) {
      outcome = tracker_->process(frame);
      result_.loops_closed = tracker_->segments().loops_closed();
    } else if (const std::optional<Pose> pose = known_poses_->pose_of(frame, result_.frames)) {
      if (const std::optional<std::string> doubt = pose_check_->add(frame, *pose))
        log_.warn(*doubt);
      const Pose mesh_from_camera = inverse(Pose{.translation = result_.mesh_offset}) * *pose;
      const detail::Stopwatch stopwatch;
      outcome = {{.status = TrackingStatus::tracked, .world_from_camera = *pose}};
      outcome.fused = true;
      outcome.confidence = 1;
      outcome.map_full =
          !volume_->integrate(frame.depth, sequence_.camera(), mesh_from_camera, frame.color);
      outcome.stage_times.integrate = stopwatch.milliseconds();
      log_.add(frame, {outcome, {.segment = 0}, outcome.confidence}, stopwatch.milliseconds());
      log_.warn_of_trouble();
    } else {
      log_.add_without_pose(frame);
    }
    return outcome;
  }

  /// The final pass needs every frame that is in the map a second time.
  [[nodiscard]] bool wants_final_pass() const {
    return tracker_ && options_.refine && options_.slam.close_loops && !options_.load_map;
  }

  /// Keeps the frame if it cannot be read again, and counts what it leaves against the budget.
  void account_for(const SequenceFrame& frame) {
    detail::Segments& segments = tracker_->segments();
    if (wants_final_pass()) replay_.keep(frame);
    // The kept frames are of no use without room for a second map, and go before any surface does.
    const std::size_t needed = segments.system(0).volume_memory() + options_.slam.memory_budget / 8;
    if (replay_.memory_held() > 0 && segments.room() < needed) replay_.give_up();
    segments.reserve(replay_.memory_held() + log_.memory_held() + exports_.memory_held());
  }

  void refine() {
    using End = detail::FinalPassOutcome::End;
    const auto should_stop = [&] { return options_.should_stop && options_.should_stop(); };
    const auto run = [&]() -> detail::FinalPassOutcome {
      if (replay_.has_given_up()) return {End::no_room};
      if (!tracker_->retry_lost_frames(replay_, should_stop)) return {End::stopped};
      return detail::run_final_pass(tracker_->segments(), log_.records(), replay_, should_stop);
    };
    const auto [end, full_at, calibration] = run();
    result_.refined = end == End::done;
    result_.removed_depth_bias = calibration.bias.has_value();
    if (end == End::stopped)
      log_.warn("the final pass was stopped, so the results are the first pass's");
    if (end == End::no_room) {
      log_.warn(fmt::format(
          "the final pass has no room for {}, so the results are the first pass's; raise "
          "--memory-budget",
          replay_.has_given_up() ? "the pipe's frames" : "its adjustment or a second map"));
    }
    if (calibration.focal_factor != 1) {
      const Camera& camera = result_.refined_camera.emplace(calibration.refocused(result_.camera));
      log_.warn(fmt::format(
          "the frames fit a focal length of {:.1f}, not {:.1f}, so the final pass took that; "
          "tracking may gain from --camera {:.1f},{:.1f},{},{}",
          camera.fx, result_.camera.fx, camera.fx, camera.fy, camera.cx, camera.cy));
    }
    if (full_at) log_.warn_of_full_map(*full_at);
    log_.update(tracker_->segments());
  }

  void review_tracking() {
    detail::Segments& segments = tracker_->segments();
    result_.loops_closed = segments.loops_closed();
    result_.up = tracker_->up();
    result_.loop_closure = result_.refined ? "on" : slam().loop_closure();
    if (options_.slam.close_loops && !result_.map_full && !segments.system(0).covers_volume()) {
      log_.warn(
          fmt::format("loop closure stopped: {}; raise --memory-budget", slam().loop_closure()));
    }
    if (segments.refused_segment()) {
      log_.warn(
          "some lost frames are in no segment, as there were eight or --memory-budget had no room "
          "for another");
    }
    for (const int segment : std::span(segments.apart()).subspan(1)) {
      Trajectory& trajectory = result_.segments.emplace_back().trajectory;
      std::vector<std::size_t> indices;
      for (const detail::FrameRecord& record : log_.records()) {
        if (record.anchor.segment != segment) continue;
        trajectory.push_back({record.timestamp, record.world_from_camera});
        indices.push_back(record.index);
      }
      log_.warn(fmt::format(
          "frames {} to {}: lost: {} of them make segment-{}, which has a world of its own, as no "
          "place joins it to the first",
          indices.front(), indices.back(), indices.size(), result_.segments.size()));
    }
  }

  /// Completes the statistics and the warnings, and scores the trajectory.
  void review() {
    log_.finish();
    if (tracker_) review_tracking();
    pass_on_warnings();
    if (const auto doubt = pose_check_ ? pose_check_->finish() : std::nullopt) log_.warn(*doubt);
    if (options_.color)
      result_.color = or_warn([&] { return sequence_.color(); }, "the colour cannot be used");
    if (result_.color &&
        2 * result_.color->frames_without > std::max(result_.frames, sequence_.size())) {
      log_.warn(fmt::format(
          "{} of the frames have no colour; check that the two streams are on one clock",
          result_.color->frames_without));
    }
    if (result_.color && !options_.color_is_registered) result_.color->registered = false;
    if (result_.tracked > 0) {
      if (truth_.valid())
        result_.truth = or_warn([&] { return truth_.get(); }, "there will be no ATE");
      result_.ate = absolute_trajectory_error(result_.trajectory, result_.truth);
      if (!result_.truth.empty() && !result_.ate) {
        log_.warn("no ATE: fewer than two tracked frames have a true pose within 0.02 s");
      }
    }
    if (result_.lost > 0 && options_.slam.bounds) {
      log_.warn("the map ends at its box; if the view left it, see --volume-size and --init-pose");
    }
  }

  /// The poses and the map go first, as the mesh takes far more memory and can be made from them.
  template <class Attempt>
  void save(const Attempt& attempt) {
    const std::vector<int> apart = tracker_ ? tracker_->segments().apart() : std::vector{0};
    for (std::size_t index = 0; tracker_ && index < apart.size(); ++index)
      tracker_->segments().system(apart[index]).release_workspace();
    std::optional<detail::ScanWriter> writer;
    if (options_.output) writer.emplace(*options_.output, apart);
    const bool has_tables = writer && attempt([&] { writer->write_tables(log_.records()); });
    if (options_.save_map) {
      attempt([&] {
        // The map takes its name at once, whatever becomes of the folder's files.
        detail::OutputBatch alone;
        save_map(*options_.save_map, slam());
        alone.commit();
      });
    }
    attempt([&] {
      make_meshes(apart);
      if (!has_tables) return;
      writer->write_meshes(result_, device_.threads());
      writer->finish();
      result_.written = true;
    });
    // A batch that was not committed would hold the other files back.
    writer.reset();
    for (const auto& step : exports_.steps(volume())) attempt(step);
  }

  void make_meshes(std::span<const int> apart) {
    result_.mesh = volume().mesh();
    for (std::size_t index = 0; index < result_.segments.size(); ++index)
      result_.segments[index].mesh = tracker_->segments().slam(apart[index + 1]).volume().mesh();
    result_.map_bytes = volume().memory_used();
    if (result_.mesh.triangles.empty()) {
      log_.warn("the mesh is empty; check --min-depth, --max-depth and --voxel-size");
    }
  }

  /// A scan can do without its truth and its colour, so a fault in either stops none.
  template <class Read>
  std::invoke_result_t<Read> or_warn(const Read& read, std::string_view loss) {
    try {
      return read();
    } catch (const Error& error) {
      log_.warn(fmt::format("{}: {}", loss, error.what()));
      return {};
    }
  }

  detail::Stopwatch lap_;
  Device device_;
  ScanOptions options_;
  Sequence sequence_;
  bool is_stereo_;
  detail::FrameReplay replay_{sequence_};
  detail::DepthUnitsCheck units_;
  ScanResult result_;
  detail::ScanLog log_{result_, options_.on_warning};
  detail::ScanExports exports_{device_, sequence_, options_, result_, log_};
  std::size_t warnings_passed_ = 0;

  // A scan has either a tracker, or known poses and a volume.
  std::optional<detail::ScanTracker> tracker_;
  std::optional<detail::KnownPoses> known_poses_;
  std::optional<detail::PoseCheck> pose_check_;
  std::optional<TsdfVolume> volume_;

  std::optional<Sequence::Iterator> position_;  // It is at the last frame that next() gave.
  bool ended_ = false;
  bool read_to_end_ = false;
  bool finished_ = false;

  // This comes last, since its destructor waits for a thread that reads the sequence.
  std::future<Trajectory> truth_;
};

Scanner::Scanner(const Device& device, const std::filesystem::path& path,
                 const ScanOptions& options)
    : impl_(std::make_unique<Impl>(device, path, options)) {}
Scanner::Scanner(Scanner&& other) noexcept = default;
Scanner& Scanner::operator=(Scanner&& other) noexcept = default;
Scanner::~Scanner() = default;

std::optional<ScanStep> Scanner::next() { return impl_->next(); }
const ScanResult& Scanner::finish() { return impl_->finish(); }
const ScanResult& Scanner::result() const& { return impl_->result(); }
ScanResult Scanner::result() && { return std::move(impl_->result()); }
TsdfVolume& Scanner::volume() { return impl_->volume(); }
Slam& Scanner::slam() { return impl_->slam(); }

ScanResult scan(const Device& device, const std::filesystem::path& path, const ScanOptions& options,
                const std::function<void(const ScanStep&)>& on_frame) {
  Scanner scanner(device, path, options);
  try {
    while (const std::optional<ScanStep> step = scanner.next()) {
      if (on_frame) on_frame(*step);
    }
  } catch (...) {
    if (options.output || options.save_map || options.distance_field || options.occupancy ||
        options.textured)
      scanner.finish();
    throw;
  }
  scanner.finish();
  return std::move(scanner).result();
}

}  // namespace saccade
