// What a scan keeps of each frame.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slam/segments.hpp"

namespace saccade::detail {

struct FrameRecord {
  double timestamp = 0;
  std::size_t index = 0;
  /// These two are in the first segment's terms, so a frame of another is lost until they join.
  TrackingStatus status = TrackingStatus::lost;
  std::string_view reason;  ///< It is a literal, and empty for a frame that needs none.
  std::string file_name;    ///< It is kept for a frame that has a reason.
  Pose world_from_camera;   ///< It is in the world of the anchor's segment.
  Anchor anchor;
  float confidence = 0;
  bool fused = false;
  bool by_odometry = false;
  Twist readout{};
  std::optional<Pose> odometry_step;  ///< It is from the frame before, where it was believed.
  std::string timestamp_text{};       ///< See SequenceFrame.
  std::vector<bool> moving{};         ///< See MovingMask::moving().
};

}  // namespace saccade::detail
