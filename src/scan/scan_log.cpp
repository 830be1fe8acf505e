#include "scan/scan_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/timing.hpp"

namespace saccade::detail {

void ScanLog::warn(const std::string& message) {
  result_->warnings.push_back(message);
  if (on_warning_) on_warning_(message);
}

void ScanLog::add(const SequenceFrame& frame, const SlamResult& outcome, double milliseconds) {
  result_->relocalized += outcome.relocalized ? 1 : 0;
  result_->loops_closed += outcome.closed_loop ? 1 : 0;
  if (!frame.color_fault.empty() && !std::exchange(warned_of_color_, true)) {
    warn(fmt::format("frame {} goes without colour, as will any like it: {}", frame.index,
                     frame.color_fault));
  }
  if (outcome.status == TrackingStatus::skipped) {
    ++result_->skipped;
    count_frame(frame, "");
    return;
  }
  milliseconds_.push_back(milliseconds);
  stage_times_.push_back(outcome.stage_times);
  if (outcome.status == TrackingStatus::tracked) {
    ++result_->tracked;
    result_->trajectory.push_back({frame.timestamp, outcome.world_from_camera});
    anchors_.push_back(
        {result_->frame_poses.size(), outcome.keyframe, outcome.keyframe_from_camera});
    count_frame(frame, "", outcome.world_from_camera);
  } else {
    ++(outcome.status == TrackingStatus::lost ? result_->lost : result_->under_constrained);
    count_frame(frame, fmt::format("{}: {}", to_string(outcome.status), to_string(outcome.reason)));
  }
  if (outcome.map_full && !std::exchange(result_->map_full, true)) {
    warn(fmt::format(
        "frame {}: the map is full, so new surface is left out; raise --memory-budget or "
        "--voxel-size",
        frame.index));
  }
}

void ScanLog::add_without_pose(const SequenceFrame& frame) {
  ++result_->skipped;
  count_frame(frame, "skipped: no finite pose within 0.02 s");
}

void ScanLog::correct(Slam& slam) {
  result_->loops_closed += slam.finish() ? 1 : 0;
  for (std::size_t index = 0; result_->loops_closed > 0 && index < anchors_.size(); ++index) {
    const auto& [frame, keyframe, keyframe_from_camera] = anchors_[index];
    SlamResult result{{.world_from_camera = result_->trajectory[index].world_from_camera}};
    result.keyframe = keyframe;
    result.keyframe_from_camera = keyframe_from_camera;
    result_->frame_poses[frame].world_from_camera = result_->trajectory[index].world_from_camera =
        slam.corrected_pose(result);
  }
}

void ScanLog::finish() {
  result_->milliseconds = median(milliseconds_);
  for (const auto stage : {&StageTimes::preprocess, &StageTimes::track, &StageTimes::integrate,
                           &StageTimes::raycast}) {
    std::vector<double> times(stage_times_.size());
    std::ranges::transform(stage_times_, times.begin(), stage);
    std::erase(times, 0.0);  // Frames that left the stage out, as the integration rate does.
    result_->stage_times.*stage = median(times);
  }
  warn_of(std::exchange(streak_, {}));
}

void ScanLog::count_frame(const SequenceFrame& frame, const std::string& trouble,
                          const std::optional<Pose>& pose) {
  constexpr Pose kUnknown{{NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}, {NAN, NAN, NAN}};
  ++result_->frames;
  result_->frame_poses.push_back({static_cast<double>(frame.index), pose.value_or(kUnknown)});
  if (trouble == streak_.trouble) {
    streak_.last = frame.index;
  } else {
    warn_of(std::exchange(streak_, {trouble, frame.index, frame.index, frame.path}));
  }
}

void ScanLog::warn_of(const Streak& streak) {
  const auto& [trouble, first, last, first_path] = streak;
  if (trouble.empty()) {
    return;
  }
  const std::string name = first_path.filename().string();
  warn(first == last ? fmt::format("frame {} ({}): {}", first, name, trouble)
                     : fmt::format("frames {} to {} (from {}): {}", first, last, name, trouble));
}

}  // namespace saccade::detail
