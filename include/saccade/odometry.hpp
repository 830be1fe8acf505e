// A stereo camera's motion, frame by frame, with no map.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/stereo.hpp"

namespace saccade {

struct StereoOdometryOptions {
  /// The most points that are followed, from 50 to 10,000. More average out more noise, and take
  /// longer in proportion.
  int max_points = 500;
  /// The keyframes that are adjusted together, from 2 to 32. A longer window drifts a little less,
  /// and makes a keyframe slower.
  int window = 6;
};

/// Why a frame has no pose.
enum class OdometryReason {
  none,
  /// Too few corners are in both images to start from, as in the dark or before a bare wall.
  too_few_corners,
  /// The two images are swapped, not rectified by this rig, or were not taken together.
  mismatched_images,
  /// Too few points could be followed into the frame.
  too_few_tracks,
  /// The points do not move as one still scene would.
  no_consistent_motion,
};

/// A phrase for users, such as "too few points could be followed".
std::string_view to_string(OdometryReason reason);

struct OdometryResult {
  /// Whether the frame has a pose.
  explicit operator bool() const { return reason == OdometryReason::none; }

  OdometryReason reason = OdometryReason::too_few_corners;
  /// The left camera's pose, in metres. The world is that camera at the segment's first frame. A
  /// frame with no pose has the last known one.
  Pose world_from_camera;
  /// The covariance of the step from the last frame that had a pose, row by row, for a small motion
  /// (tx, ty, tz, rx, ry, rz) in the camera's own frame, in metres and radians. It is zero for a
  /// segment's first frame, and for one with no pose.
  std::array<double, 36> covariance{};
  /// It counts from 0, and rises when odometry has to start again. Each has a world of its own.
  int segment = 0;
  /// The number of points that agree with the pose.
  int inliers = 0;
  /// Whether the right image was used, and the window adjusted.
  bool is_keyframe = false;
  /// What the motion so far shows the rig's disparities to lack, in pixels. It is allowed for. Over
  /// 0.3 in size, the cameras have turned since they were calibrated.
  float disparity_bias = 0;
};

namespace detail {
class OdometryBackend;
}

/// Follows corners through the left images, and fits each pose to their places in the world. Those
/// come from the right images of keyframes, and are adjusted with the latest keyframes' poses. Its
/// memory does not grow. One thread at a time may use it.
class StereoOdometry {
 public:
  /// The rig need not be rectified. It is checked as StereoRectifier checks it.
  StereoOdometry(const Device& device, const StereoRig& rig,
                 const StereoOdometryOptions& options = {});
  StereoOdometry(StereoOdometry&& other) noexcept;
  StereoOdometry& operator=(StereoOdometry&& other) noexcept;
  ~StereoOdometry();

  /// Takes the next pair, at the rig's size. After a frame with no pose, the next few are compared
  /// with the last one that had one, and only then does a new segment start.
  OdometryResult process(const ImageView<std::uint8_t>& left, const ImageView<std::uint8_t>& right);

  /// Forgets everything: the next frame is the first of segment 0.
  void reset();

 private:
  std::unique_ptr<detail::OdometryBackend> backend_;
};

}  // namespace saccade
