// The coordinate frames that a bag's tf topics relate, and poses that move through them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "io/bags/messages.hpp"
#include "saccade/trajectory.hpp"

namespace saccade::detail {

class TransformTree {
 public:
  /// Reads all the static transforms, and the others around that log time.
  TransformTree(const Bag& bag, std::int64_t log_time);

  /// With the latest of each transform. It is nothing if the two are not related.
  [[nodiscard]] std::optional<Pose> pose(const std::string& to, const std::string& from) const;

  /// The frame whose pose in its parent is the odometry that moves `frame`: the one below "odom",
  /// or else the topmost that was seen to move. It is empty if there is none.
  [[nodiscard]] std::string moving_ancestor(const std::string& frame) const;

  void update(const StampedTransform& transform);

 private:
  struct Link {
    std::string parent;
    Pose parent_from_child;
    bool has_moved = false;
    bool is_static = false;
  };

  /// The frame, its parent, and so on.
  [[nodiscard]] std::vector<std::string> ancestry(const std::string& frame) const;

  std::map<std::string, Link> links_;  // The keys are the children.
};

/// The camera's poses by a topic of tf, of odometry or of poses, read as they are asked for.
class PoseStream {
 public:
  /// Throws BadFile if tf does not relate the frame that the topic moves to the camera's. A topic
  /// that names no frame is taken to move the camera.
  PoseStream(const Bag& bag, const Topic& topic, TransformTree tree, std::string camera_frame);

  /// The next few poses, or none at the end.
  Trajectory next();

 private:
  const Bag* bag_;
  const Topic* topic_;
  TransformTree tree_;
  std::string camera_frame_;
  std::string moving_frame_;
  std::size_t position_ = 0;
};

/// Whether it is the topic of transforms that change.
bool is_dynamic_tf(const Topic& topic);

}  // namespace saccade::detail
