// Predicts the next frame's pose, which is ICP's initial guess.
#pragma once

#include "rgbd/conversions.hpp"
#include "tracking/kernels/solver.h"

namespace saccade::detail {

/// A decaying constant-velocity model. For each frame that is not skipped, call predict() before
/// tracking and one of the updates after it. Between frames, set_pose() follows a change of world.
class MotionModel {
 public:
  explicit MotionModel(const Pose& world_from_camera) : pose_(world_from_camera) {}

  /// `periods` is the time since the last frame, divided by the time between that and the one
  /// before.
  [[nodiscard]] Pose predict(float periods) const { return extrapolate(kVelocityDecay * periods); }
  /// The pose after that many of the last step.
  [[nodiscard]] Pose extrapolate(float steps) const {
    return pose_ * to_pose(cayley_map(scaled_twist(velocity_, steps)));
  }

  /// For a frame whose pose is trusted. `jumped` says that the step to it is no velocity.
  void follow(const Pose& world_from_camera, bool jumped) {
    velocity_ =
        was_trusted_ && !jumped ? twist_of(to_rigid(inverse(pose_) * world_from_camera)) : Twist{};
    was_trusted_ = true;
    pose_ = world_from_camera;
  }

  /// For any other frame.
  void halt(const Pose& world_from_camera) {
    velocity_ = {};
    was_trusted_ = false;
    pose_ = world_from_camera;
  }

  /// Keeps the velocity, which is in the camera's own frame.
  void set_pose(const Pose& world_from_camera) { pose_ = world_from_camera; }

  /// The last frame's world_from_camera.
  [[nodiscard]] const Pose& pose() const { return pose_; }
  [[nodiscard]] bool was_trusted() const { return was_trusted_; }

 private:
  // The share of the last frame's motion that is expected again. Under 1, errors die out.
  static constexpr float kVelocityDecay = 0.7F;

  Pose pose_;
  Twist velocity_{};  // Per frame. It is zero unless the last two frames were both trusted.
  bool was_trusted_ = false;
};

}  // namespace saccade::detail
