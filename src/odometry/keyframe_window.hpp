// The latest keyframes of stereo odometry and their landmarks: the fit of one frame's pose to them,
// and their bundle adjustment. Everything is in the rectified left camera's frame.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "odometry/pose_terms.hpp"
#include "saccade/stereo.hpp"
#include "saccade/tracks.hpp"

namespace saccade::detail {

/// A landmark as one keyframe saw it, in pixels.
struct StereoSighting {
  int keyframe = 0;  ///< It counts from the segment's first.
  Point2 pixel;
  std::optional<float> disparity;
};

/// Its place is (x, y, 1) / inverse_depth in a frame that stays where its first keyframe was put.
/// A point at infinity is then as well behaved as a near one, and fixes the rotation alone.
struct OdometryLandmark {
  Pose world_from_anchor;
  std::array<double, 3> parameters{};  ///< They are x, y and the inverse depth.
  std::array<double, 9> covariance{};  ///< It is the parameters'.
  std::vector<StereoSighting> sightings;
  Point2 pixel;  ///< It is where the last frame that had a pose shows it.
};

/// A landmark where a new frame shows it.
struct FollowedLandmark {
  const OdometryLandmark* landmark = nullptr;
  Point2 pixel;
  /// Whether two keyframes have seen it stand still.
  [[nodiscard]] bool is_proven() const { return landmark->sightings.size() > 1; }
};

struct FramePose {
  Pose world_from_camera;
  std::array<double, 36> covariance{};
  std::vector<bool> is_inlier;
  int inliers = 0;
  int proven_inliers = 0;
};

/// Where a camera would see a landmark.
struct Prediction {
  Point2 pixel;
  float disparity = 0;
};

/// For each frame, predict() and fit_pose(). For a keyframe, then add_keyframe(), add a sighting to
/// each of live() and add_landmark() for new ones, and adjust().
class KeyframeWindow {
 public:
  KeyframeWindow(const StereoRig& rectified, int length);

  /// It gives nothing for a landmark behind the camera.
  [[nodiscard]] std::optional<Prediction> predict(const OdometryLandmark& landmark,
                                                  const Pose& camera_from_world) const;
  /// The landmark's place in the world, unless it is too far off to have one.
  [[nodiscard]] std::optional<std::array<double, 3>> place_of(
      const OdometryLandmark& landmark) const;

  /// Robust Gauss-Newton from the guess. Each landmark counts by how well its place is known.
  [[nodiscard]] FramePose fit_pose(std::span<const FollowedLandmark> followed, const Pose& guess);

  /// The landmarks that are still being followed.
  [[nodiscard]] std::vector<OdometryLandmark>& live() { return live_; }
  /// Stops following those that are not kept. Their sightings still tie keyframes together.
  void keep_following(const std::vector<bool>& is_kept);

  /// Returns its number. The oldest keyframe leaves a full window.
  int add_keyframe(const Pose& world_from_camera);
  /// It is first seen in the latest keyframe.
  void add_landmark(Point2 pixel, float disparity);
  /// Moves all keyframes but the oldest, and the landmarks, and drops those that do not fit.
  /// Returns the latest keyframe's world_from_camera.
  Pose adjust();

  /// What the rig's disparities have been found to lack at the image's centre, in pixels.
  [[nodiscard]] double disparity_bias() const { return bias_; }

 private:
  struct Terms;
  [[nodiscard]] Terms linearize(const OdometryLandmark& landmark, const Pose& camera_from_world,
                                Point2 pixel, std::optional<float> disparity) const;
  /// Returns the largest squared error of its sightings, in standard deviations.
  double refit(OdometryLandmark& landmark) const;
  /// Returns what the window alone tells of the bias, as an inverse variance.
  double step_poses(double prior_bias);
  /// What is added to a measured disparity to give the focal length times the baseline over depth.
  [[nodiscard]] double disparity_offset(Point2 pixel) const;
  /// The bias at a pixel, as a multiple of that at the centre.
  [[nodiscard]] double bias_factor(Point2 pixel) const;

  Camera camera_;
  double focal_baseline_;
  double principal_offset_;
  // A right camera that is turned by a twentieth of a degree adds about a pixel to every disparity,
  // and a tenth to a street's scale. Motion shows that, so it is adjusted with the poses.
  double bias_ = 0;
  double bias_information_;
  int length_;
  int first_keyframe_ = 0;
  std::deque<Pose> cameras_from_world_;
  std::vector<OdometryLandmark> live_;
  std::vector<OdometryLandmark> ended_;
  PoseTerms pose_terms_;
};

}  // namespace saccade::detail
