#include "io/bags/transform_tree.hpp"

#include <algorithm>

#include "core/rigid.hpp"

namespace saccade::detail {
namespace {

bool is_tf(const Topic& topic) { return has_transforms(topic) && topic.type.starts_with("tf"); }

}  // namespace

bool is_dynamic_tf(const Topic& topic) { return is_tf(topic) && !topic.name.ends_with("_static"); }

TransformTree::TransformTree(const Bag& bag, std::int64_t log_time) {
  // In nanoseconds. Older robots repeat their fixed transforms on /tf, about once a second.
  constexpr std::int64_t kReach = 1'500'000'000;
  constexpr std::size_t kMostStaticMessages = 64;
  for (const Topic& topic : bag.topics()) {
    if (!is_tf(topic)) continue;
    const auto distance = [&](std::size_t index, std::int64_t from) {
      return static_cast<double>(topic.messages[index].log_time) - static_cast<double>(from);
    };
    const bool is_static = !is_dynamic_tf(topic);
    const std::int64_t start =
        is_static ? topic.messages[0].log_time : std::max(log_time, topic.messages[0].log_time);
    for (std::size_t index = 0; index < topic.messages.size(); ++index) {
      // A static topic that is repeated through the bag has nothing new to say.
      if (distance(index, start) > kReach && (!is_static || index > kMostStaticMessages)) break;
      if (distance(index, start) < -kReach) continue;
      for (const StampedTransform& transform : read_transforms(bag, topic, index)) {
        update(transform);
        links_[transform.child].is_static |= is_static;
      }
    }
  }
}

void TransformTree::update(const StampedTransform& transform) {
  if (!is_finite(transform.parent_from_child)) return;
  Link& link = links_[transform.child];
  link.has_moved |= !link.parent.empty() && link.parent_from_child != transform.parent_from_child;
  link.parent = transform.header.frame;
  link.parent_from_child = transform.parent_from_child;
}

std::vector<std::string> TransformTree::ancestry(const std::string& frame) const {
  // A tree with a cycle has no top.
  constexpr std::size_t kMaxDepth = 256;
  std::vector<std::string> frames{frame};
  for (auto link = links_.find(frame);
       link != links_.end() && !link->second.parent.empty() && frames.size() < kMaxDepth;
       link = links_.find(frames.back())) {
    frames.push_back(link->second.parent);
  }
  return frames;
}

std::optional<Pose> TransformTree::pose(const std::string& to, const std::string& from) const {
  const std::vector<std::string> above_to = ancestry(to);
  const std::vector<std::string> above_from = ancestry(from);
  const auto shared = std::ranges::find_first_of(above_from, above_to);
  if (shared == above_from.end()) return std::nullopt;
  const auto shared_from = [&](const std::vector<std::string>& frames) {
    Pose pose;
    for (auto frame = frames.begin(); *frame != *shared; ++frame)
      pose = links_.at(*frame).parent_from_child * pose;
    return pose;
  };
  return inverse(shared_from(above_to)) * shared_from(above_from);
}

// By REP 105, "odom" is the frame in which a robot's pose never jumps.
std::string TransformTree::moving_ancestor(const std::string& frame) const {
  const std::vector<std::string> frames = ancestry(frame);
  std::string moving;
  for (std::size_t index = 0; index + 1 < frames.size(); ++index) {
    const Link& link = links_.at(frames[index]);
    if (link.is_static) continue;
    if (link.parent.ends_with("odom") || link.parent == "odom_combined") return frames[index];
    if (link.has_moved) moving = frames[index];
  }
  return moving;
}

PoseStream::PoseStream(const Bag& bag, const Topic& topic, TransformTree tree,
                       std::string camera_frame)
    : bag_(&bag), topic_(&topic), tree_(std::move(tree)), camera_frame_(std::move(camera_frame)) {
  if (is_tf(topic)) {
    moving_frame_ = tree_.moving_ancestor(camera_frame_);
    if (moving_frame_.empty())
      throw file_error(bag.path(), "{} does not move the frame '{}'", topic.name, camera_frame_);
    return;
  }
  moving_frame_ = read_transforms(bag, topic, 0).front().child;
  if (!moving_frame_.empty() && !tree_.pose(moving_frame_, camera_frame_)) {
    throw file_error(bag.path(), "{} moves the frame '{}', which tf does not relate to '{}'",
                     topic.name, moving_frame_, camera_frame_);
  }
}

Trajectory PoseStream::next() {
  constexpr std::size_t kBatch = 8;
  Trajectory poses;
  while (poses.size() < kBatch && position_ < topic_->messages.size()) {
    const std::vector<StampedTransform> transforms = read_transforms(*bag_, *topic_, position_++);
    for (const StampedTransform& transform : transforms) {
      if (is_tf(*topic_)) tree_.update(transform);
    }
    for (const auto& [header, child, parent_from_child] : transforms) {
      if (child != moving_frame_) continue;
      const std::optional<Pose> mount = child.empty() ? Pose{} : tree_.pose(child, camera_frame_);
      if (mount) poses.push_back({to_seconds(header.stamp), parent_from_child * *mount});
    }
  }
  return poses;
}

}  // namespace saccade::detail
