#include "scan/scan_tracker.hpp"

#include <algorithm>
#include <utility>

#include "core/timing.hpp"
#include "core/vec3.hpp"
#include "saccade/map_file.hpp"
#include "scan/known_poses.hpp"

namespace saccade::detail {
namespace {

using namespace vec3;

Slam first_segment(const Device& device, const Camera& camera, const ScanOptions& options) {
  return options.load_map ? load_map(*options.load_map, device, camera, options.slam)
                          : Slam(device, camera, options.slam);
}

}  // namespace

ScanTracker::ScanTracker(const Device& device, const Sequence& sequence, const ScanOptions& options,
                         ScanLog& log)
    : log_(log),
      color_is_registered_(options.color_is_registered),
      may_retry_(options.slam.tracking_rate == 1),
      segments_(first_segment(device, sequence.camera(), options), device, sequence.camera(),
                options.slam) {
  if (!options.use_odometry) return;
  const OpenRecording& recording = OpenRecording::of(sequence);
  PoseBatches own = options.odometry ? nullptr : recording.odometry();
  Trajectory poses = own ? own() : read_known_poses(*options.odometry, sequence);
  if (poses.empty()) return;
  if (options.slam.tracking_rate > 1) {
    log.warn("the odometry is not used, as the tracking rate skips frames");
    return;
  }
  if (own) odometry_up_ = recording.whole.odometry_up;
  const bool is_trusted = odometry_up_ || (own && recording.whole.trusts_odometry);
  odometry_.emplace(std::move(poses), std::move(own), is_trusted,
                    [&log](const std::string& message) { log.warn(message); });
}

SlamResult ScanTracker::process(const SequenceFrame& frame) {
  const MotionHints hints{periods_until(frame.timestamp),
                          odometry_ ? odometry_->step_to(frame) : std::nullopt};
  const std::vector<int> apart = segments_.apart();
  const Stopwatch stopwatch;
  const Placing placing = segments_.process(input_of(frame), hints);
  log_.add(frame, placing, stopwatch.milliseconds(), hints.previous_from_camera);
  if (placing.anchor.segment == 0) {
    if (apart != segments_.apart()) log_.update(segments_);
    log_.warn_of_trouble();
  }
  if (odometry_ && odometry_->latest() && placing.anchor.segment >= 0) {
    if (!placing.by_odometry) {
      odometry_->compare(segments_.pose_of(placing.anchor),
                         {placing.anchor.segment, segments_.loops_closed()});
    }
    if (odometry_up_) {
      ups_.emplace_back(log_.records().size() - 1,
                        rotate(inverse(*odometry_->latest()), *odometry_up_));
    }
  }
  return placing.result;
}

void ScanTracker::finish() {
  log_.update(segments_);
  if (const int successor = segments_.finish(); successor > 0)
    log_.replace_first_segment(successor);
  log_.update(segments_);
  if (odometry_) odometry_->finish();
}

bool ScanTracker::retry_lost_frames(const FrameReplay& frames,
                                    const std::function<bool()>& should_stop) {
  std::vector<FrameRecord>& records = log_.records();
  const auto is_lost = [](const FrameRecord& record) {
    return record.status == TrackingStatus::lost &&
           record.reason != to_string(TrackingReason::too_few_readings);
  };
  const std::size_t end = records.rend() - std::find_if(records.rbegin(), records.rend(), is_lost);
  if (end == 0 || !may_retry_) return true;
  SlamSystem& first = segments_.system(0);
  const auto resume_from = [&](const Anchor& anchor) {
    first.resume_from(anchor.keyframe, anchor.keyframe_from_camera);
  };
  first.lose_camera();
  std::optional<Anchor> passed;  // It is the last frame that needed no second try.
  std::size_t index = 0;
  const auto retry = [&](const Frame& frame, FrameRecord& record) {
    if (record.anchor.segment == 0) {
      passed = record.anchor;
      return;
    }
    if (passed) resume_from(*std::exchange(passed, std::nullopt));
    // The camera moves on unseen during a frame that is not tried, so the next has no guess.
    if (!is_lost(record)) return first.lose_camera();
    const std::optional<Placing> placing = segments_.retry(input_of(frame), record.anchor);
    if (!placing) return;
    const bool has_joined = record.anchor.segment > 0;
    log_.place(record, *placing);
    if (has_joined) log_.update(segments_);
  };
  frames.for_each([&](const Frame& frame) {
    if (should_stop()) return false;
    retry(frame, records[index++]);
    return index < end;
  });
  segments_.finish_corrections();
  log_.update(segments_);
  // A saved map goes on from the recording's end.
  const auto is_placed = [](const FrameRecord& record) { return record.anchor.segment == 0; };
  resume_from(std::find_if(records.rbegin(), records.rend(), is_placed)->anchor);
  return index == end;
}

Frame ScanTracker::input_of(const Frame& frame) const {
  Frame input = frame;
  input.color.registered &= color_is_registered_;
  return input;
}

std::optional<Vec3> ScanTracker::up() const {
  Vec3 sum{};
  for (const auto& [position, up] : ups_) {
    const FrameRecord& record = log_.records()[position];
    if (record.anchor.segment == 0) sum = sum + rotate(record.world_from_camera, up);
  }
  if (length(sum) == 0) return std::nullopt;
  return normalized(sum);
}

// Clocks jitter, so only a clear change of period counts, and it counts for little more than a few.
float ScanTracker::periods_until(double timestamp) {
  constexpr double kJitter = 1.5;
  constexpr double kMaxPeriods = 3;
  const double period = timestamp - std::exchange(last_timestamp_, timestamp).value_or(timestamp);
  const double last = std::exchange(last_period_, period);
  if (period <= 0 || last <= 0 || std::max(period / last, last / period) < kJitter) return 1;
  return static_cast<float>(std::min(period / last, kMaxPeriods));
}

}  // namespace saccade::detail
