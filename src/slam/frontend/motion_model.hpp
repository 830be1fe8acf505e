// Predicts the next frame's pose, which is ICP's initial guess.
#pragma once

#include "rgbd/conversions.hpp"
#include "saccade/slam.hpp"
#include "tracking/kernels/solver.h"

namespace saccade::detail {

/// A decaying constant-velocity model. For each frame that is not skipped, call predict() before
/// tracking and update() after it. Between frames, set_pose() follows a change of world.
class MotionModel {
 public:
  explicit MotionModel(const Pose& world_from_camera) : pose_(world_from_camera) {}

  [[nodiscard]] Pose predict() const {
    return pose_ * to_pose(cayley_map(scaled_twist(velocity_, kVelocityDecay)));
  }

  void update(const SlamResult& result) {
    const bool tracked = result.status == TrackingStatus::tracked;
    velocity_ = tracked && was_tracked_ && !result.relocalized
                    ? twist_of(to_rigid(inverse(pose_) * result.world_from_camera))
                    : Twist{};
    was_tracked_ = tracked;
    pose_ = result.world_from_camera;
  }

  /// Keeps the velocity, which is in the camera's own frame.
  void set_pose(const Pose& world_from_camera) { pose_ = world_from_camera; }

  /// The last frame's world_from_camera.
  [[nodiscard]] const Pose& pose() const { return pose_; }
  /// Whether the last frame was tracked.
  [[nodiscard]] bool was_tracked() const { return was_tracked_; }

 private:
  // The share of the last frame's motion that is expected again. Under 1, errors die out.
  static constexpr float kVelocityDecay = 0.7F;

  Pose pose_;
  Twist velocity_{};  // Per frame. It is zero unless the last two frames were both tracked.
  bool was_tracked_ = false;
};

}  // namespace saccade::detail
