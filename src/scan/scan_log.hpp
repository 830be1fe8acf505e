// What became of each frame of a scan.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "saccade/scan.hpp"
#include "scan/frame_record.hpp"

namespace saccade::detail {

/// Fills a result's poses, counts, times and warnings. Consecutive frames with the same trouble
/// share one warning. Add each frame, call update() whenever the map has moved, and then finish().
class ScanLog {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// `on_warning` may be empty.
  ScanLog(ScanResult& result, Warn on_warning)
      : result_(&result), on_warning_(std::move(on_warning)) {}

  void warn(const std::string& message);
  void warn_of_full_map(std::size_t frame);
  void add(const SequenceFrame& frame, const Placing& placing, double milliseconds,
           const std::optional<Pose>& odometry_step = std::nullopt);
  void add_without_pose(const SequenceFrame& frame);
  /// For one of records() that was lost, and that the first segment has now placed.
  void place(FrameRecord& record, const Placing& placing);
  /// Moves every frame to where joins and corrections have put it.
  void update(Segments& segments);
  /// Drops the first segment's frames, and gives its number to another's. Call update() after it.
  void replace_first_segment(int successor);
  /// Warns of the frames that were not tracked, up to the first that a join may yet place.
  void warn_of_trouble();
  void finish();

  /// The bytes of all that is kept for each frame, here and in the result.
  [[nodiscard]] std::size_t memory_held() const {
    return mask_bytes_ + records_.size() * (sizeof(FrameRecord) + 2 * sizeof(StampedPose) +
                                            sizeof(double) + sizeof(StageTimes));
  }

  [[nodiscard]] const std::vector<FrameRecord>& records() const { return records_; }
  /// Call update() after a change to them.
  [[nodiscard]] std::vector<FrameRecord>& records() { return records_; }

 private:
  void count(const FrameRecord& record);
  void warn_of_trouble_before(std::size_t end);

  ScanResult* result_;
  Warn on_warning_;
  std::vector<FrameRecord> records_;
  std::size_t reviewed_ = 0;  // The trouble of this many records has been warned of.
  std::size_t placed_after_warning_ = 0;
  std::size_t mask_bytes_ = 0;
  bool warned_of_color_ = false;
  std::vector<double> milliseconds_;
  std::vector<StageTimes> stage_times_;
};

}  // namespace saccade::detail
