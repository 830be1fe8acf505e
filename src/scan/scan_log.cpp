#include "scan/scan_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

#include "core/timing.hpp"

namespace saccade::detail {
namespace {

void mark_tracked(FrameRecord& record) {
  record.status = TrackingStatus::tracked;
  record.reason = {};
}

}  // namespace

void ScanLog::warn(const std::string& message) {
  result_->warnings.push_back(message);
  if (on_warning_) on_warning_(message);
}

void ScanLog::warn_of_full_map(std::size_t frame) {
  if (std::exchange(result_->map_full, true)) return;
  warn(
      fmt::format("frame {}: the map is full, so new surface is left out; raise --memory-budget or "
                  "--voxel-size",
                  frame));
}

void ScanLog::add(const SequenceFrame& frame, const Placing& placing, double milliseconds,
                  const std::optional<Pose>& odometry_step) {
  const SlamResult& outcome = placing.result;
  result_->relocalized += outcome.relocalized ? 1 : 0;
  if (!frame.color_fault.empty() && !std::exchange(warned_of_color_, true)) {
    warn(fmt::format("frame {} goes without colour, as will any like it: {}", frame.index,
                     frame.color_fault));
  }
  const bool has_reason = outcome.reason != TrackingReason::none;
  count(records_.emplace_back(FrameRecord{
      frame.timestamp, frame.index, outcome.status, has_reason ? to_string(outcome.reason) : "",
      has_reason ? frame.path.filename().string() : "", outcome.world_from_camera, placing.anchor,
      placing.confidence, placing.fused, placing.by_odometry, placing.readout, odometry_step,
      frame.timestamp_text, placing.moving}));
  mask_bytes_ += placing.moving.size() / CHAR_BIT;
  if (outcome.status == TrackingStatus::skipped) return;
  milliseconds_.push_back(milliseconds);
  stage_times_.push_back(outcome.stage_times);
  if (outcome.map_full) warn_of_full_map(frame.index);
}

void ScanLog::add_without_pose(const SequenceFrame& frame) {
  count(records_.emplace_back(FrameRecord{.timestamp = frame.timestamp,
                                          .index = frame.index,
                                          .status = TrackingStatus::skipped,
                                          .reason = "no finite pose within 0.02 s",
                                          .file_name = frame.path.filename().string(),
                                          .timestamp_text = frame.timestamp_text}));
}

void ScanLog::place(FrameRecord& record, const Placing& placing) {
  placed_after_warning_ += &record < records_.data() + reviewed_ ? 1 : 0;
  mark_tracked(record);
  record.anchor = placing.anchor;
  record.confidence = placing.confidence;
  record.fused = placing.fused;
  record.readout = placing.readout;
  record.moving = placing.moving;
  if (placing.result.map_full) warn_of_full_map(record.index);
}

void ScanLog::update(Segments& segments) {
  ScanResult& result = *result_;
  result.frames = result.tracked = result.under_constrained = result.lost = result.skipped = 0;
  result.trajectory.clear();
  result.frame_poses.clear();
  for (FrameRecord& record : records_) {
    const bool was_apart = record.anchor.segment > 0;
    record.anchor = segments.resolve(record.anchor);
    if (record.anchor.segment >= 0) record.world_from_camera = segments.pose_of(record.anchor);
    if (was_apart && record.anchor.segment == 0) mark_tracked(record);
    count(record);
  }
}

void ScanLog::replace_first_segment(int successor) {
  for (FrameRecord& record : records_) {
    if (record.anchor.segment == 0) {
      record.anchor = {};
      record.status = TrackingStatus::lost;
      record.reason = "nothing could be tracked from it";
      warn(fmt::format("frame {} is left out, as {}", record.index, record.reason));
    } else if (record.anchor.segment == successor) {
      record.anchor.segment = 0;
      mark_tracked(record);
    }
  }
}

void ScanLog::warn_of_trouble() {
  std::size_t end = reviewed_;
  for (std::size_t next = end; next < records_.size() && records_[next].anchor.segment <= 0;) {
    // A run of trouble is over at a frame that has none.
    if (records_[next++].reason.empty()) end = next;
  }
  warn_of_trouble_before(end);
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
  warn_of_trouble_before(records_.size());
  if (placed_after_warning_ > 0)
    warn(fmt::format("a second try placed {} of the frames that were lost", placed_after_warning_));
  const auto by_odometry = std::ranges::count_if(records_, &FrameRecord::by_odometry);
  if (by_odometry > 0) {
    warn(fmt::format(
        "the poses of {} of the frames rest on odometry, as tracking could not fix them",
        by_odometry));
  }
}

void ScanLog::count(const FrameRecord& record) {
  constexpr Pose kUnknown{{NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}, {NAN, NAN, NAN}};
  ScanResult& result = *result_;
  const bool is_tracked = record.status == TrackingStatus::tracked;
  ++result.frames;
  result.tracked += is_tracked ? 1 : 0;
  result.under_constrained += record.status == TrackingStatus::under_constrained ? 1 : 0;
  result.lost += record.status == TrackingStatus::lost ? 1 : 0;
  result.skipped += record.status == TrackingStatus::skipped ? 1 : 0;
  result.frame_poses.push_back(
      {static_cast<double>(record.index), is_tracked ? record.world_from_camera : kUnknown});
  if (is_tracked) result.trajectory.push_back({record.timestamp, record.world_from_camera});
}

void ScanLog::warn_of_trouble_before(std::size_t end) {
  // A segment that stays apart has a warning of its own.
  const auto trouble_of = [](const FrameRecord& record) {
    return std::pair(record.status, record.anchor.segment > 0 ? "" : record.reason);
  };
  while (reviewed_ < end) {
    const FrameRecord& first = records_[reviewed_];
    while (reviewed_ < end && trouble_of(records_[reviewed_]) == trouble_of(first)) ++reviewed_;
    if (trouble_of(first).second.empty()) continue;
    const std::size_t last = records_[reviewed_ - 1].index;
    warn(fmt::format("{}: {}: {}",
                     first.index == last ? fmt::format("frame {} ({})", last, first.file_name)
                                         : fmt::format("frames {} to {} (from {})", first.index,
                                                       last, first.file_name),
                     to_string(first.status), first.reason));
  }
}

}  // namespace saccade::detail
