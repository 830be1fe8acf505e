// Tracks a scan's frames with all that the recording knows of their motion: times and odometry.
#pragma once

#include <functional>
#include <optional>

#include "scan/frame_replay.hpp"
#include "scan/odometry.hpp"
#include "scan/scan_log.hpp"

namespace saccade::detail {

/// Call process() for each frame that is to be tracked, and finish() after the last.
class ScanTracker {
 public:
  /// Loads the options' map and reads their odometry, if they name any.
  ScanTracker(const Device& device, const Sequence& sequence, const ScanOptions& options,
              ScanLog& log);

  /// Adds the frame to the log.
  SlamResult process(const SequenceFrame& frame);
  void finish();
  /// After that, gives the frames that the first segment lacks a second try in it. Returns false if
  /// it was stopped.
  bool retry_lost_frames(const FrameReplay& frames, const std::function<bool()>& should_stop);

  [[nodiscard]] Segments& segments() { return segments_; }
  /// The direction against gravity in the first segment's world, if the recording knows it.
  [[nodiscard]] std::optional<Vec3> up() const;

 private:
  [[nodiscard]] Frame input_of(const Frame& frame) const;
  float periods_until(double timestamp);

  ScanLog& log_;
  bool color_is_registered_;
  bool may_retry_;
  Segments segments_;
  std::optional<Odometry> odometry_;
  std::optional<Vec3> odometry_up_;                // It is in the odometry's world.
  std::vector<std::pair<std::size_t, Vec3>> ups_;  // Each is a record's, in its camera's frame.
  std::optional<double> last_timestamp_;
  double last_period_ = 0;
};

}  // namespace saccade::detail
