#include "scan/odometry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/association.hpp"
#include "core/rigid.hpp"
#include "core/timing.hpp"
#include "tracking/coarse_alignment.hpp"

namespace saccade::detail {
namespace {

// In metres: a motion's size is its view_distance() for a scene this far away.
constexpr float kRange = 1.5F;
// Odometry and tracking are compared once either has moved this far, which noise does not.
constexpr double kBaselineSize = 0.1;
// They agree if they differ by less than this share of the motion.
constexpr double kMaxRelativeError = 0.35;
// One agreement is a vote and one disagreement takes two. A recording's own odometry starts with
// this many, and as many against it earn a warning.
constexpr int kDecisiveVotes = 5;
// Long agreement outlasts a stretch in which it is the tracking that is wrong.
constexpr int kMaxVotes = 30;
// Poses that are more than this many usual periods apart have a gap between them.
constexpr double kMaxGapPeriods = 5;

double size_of(const Pose& motion) { return view_distance(motion, kRange); }

/// It is linear in the translation and in the normalised quaternion.
Pose interpolated(const Pose& from, const Pose& to, double share) {
  Pose step = inverse(from) * to;
  Quaternion turn = to_quaternion(step.rotation);
  for (double& part : turn) part *= share;
  turn[3] += 1 - share;
  step.rotation = to_rotation(turn);
  for (double& part : step.translation) part *= share;
  return from * step;
}

}  // namespace

Odometry::Odometry(Trajectory poses, PoseBatches more, bool is_trusted, Warn warn)
    : more_(std::move(more)), warn_(std::move(warn)), votes_(is_trusted ? kDecisiveVotes : 0) {
  add(std::move(poses));
}

void Odometry::add(Trajectory poses) {
  // The usual period is judged until there are this many.
  constexpr std::size_t kEnoughPoses = 256;
  std::erase_if(poses, [](const StampedPose& pose) { return !is_finite(pose.world_from_camera); });
  std::ranges::sort(poses, {}, &StampedPose::timestamp);
  const std::size_t known = poses_.size();
  for (const StampedPose& pose : poses)
    poses_.insert(std::ranges::upper_bound(poses_, pose.timestamp, {}, &StampedPose::timestamp),
                  pose);
  if (known < kEnoughPoses) max_gap_ = kMaxGapPeriods * usual_period(timestamps_of(poses_));
}

void Odometry::read_past(double timestamp) {
  while (more_ && (poses_.empty() || poses_.back().timestamp <= timestamp)) {
    Trajectory poses;
    try {
      poses = more_();
    } catch (const BadFile& error) {
      warn_once(fmt::format("ends here: {}", error.what()));
    }
    if (poses.empty()) more_ = nullptr;
    add(std::move(poses));
  }
}

std::optional<Pose> Odometry::step_to(const SequenceFrame& frame) {
  constexpr std::size_t kRecentSteps = 10;
  frame_ = frame.index;
  read_past(frame.timestamp);
  const std::optional<Pose> previous = std::exchange(latest_, pose_at(frame.timestamp));
  if (!latest_) warn_once("has a gap, or is not on the frames' clock; tracking goes on alone");
  if (!latest_ || !previous) {
    baseline_.reset();
    return std::nullopt;
  }
  const Pose step = inverse(*previous) * *latest_;
  const bool jumps = is_jump(size_of(step));
  recent_steps_.push_back(size_of(step));
  if (recent_steps_.size() > kRecentSteps) recent_steps_.pop_front();
  if (jumps) {
    warn_once("jumps; such steps are left out");
    baseline_.reset();
  }
  if (jumps || votes_ <= 0) return std::nullopt;
  was_used_ = true;
  return step;
}

void Odometry::compare(const Pose& world_from_camera, World world) {
  if (!latest_) return;
  if (baseline_ && baseline_->world == world) {
    const Pose tracked = inverse(baseline_->tracked) * world_from_camera;
    const Pose measured = inverse(baseline_->measured) * *latest_;
    const double size = std::max(size_of(tracked), size_of(measured));
    if (size < kBaselineSize) return;
    const bool agrees = size_of(inverse(tracked) * measured) < kMaxRelativeError * size;
    votes_ = std::clamp(votes_ + (agrees ? 1 : -2), -kDecisiveVotes, kMaxVotes);
    if (votes_ == -kDecisiveVotes) {
      warn_once(
          "disagrees with tracking, and is left out while it does; it must give the camera's own "
          "poses in metres, with x right, y down and z forward");
    }
  }
  baseline_ = {world_from_camera, *latest_, world};
}

void Odometry::finish() {
  if (!was_used_ && warned_.empty()) {
    warn_("the odometry was not used, as tracking never confirmed it");
  }
}

std::optional<Pose> Odometry::pose_at(double timestamp) const {
  // The first and the last pose may be stamped a little after or before their frames.
  constexpr double kEndSeconds = 0.02;
  if (poses_.empty()) return std::nullopt;
  const auto after = std::ranges::lower_bound(poses_, timestamp, {}, &StampedPose::timestamp);
  if (after != poses_.begin() && after != poses_.end()) {
    const StampedPose& before = *std::prev(after);
    const double gap = after->timestamp - before.timestamp;
    if (gap <= max_gap_) {
      return interpolated(before.world_from_camera, after->world_from_camera,
                          (timestamp - before.timestamp) / gap);
    }
  }
  const StampedPose& near = after == poses_.end() ? poses_.back() : *after;
  if (std::abs(near.timestamp - timestamp) < kEndSeconds) return near.world_from_camera;
  return std::nullopt;
}

bool Odometry::is_jump(double size) const {
  // A step may be this many times the usual one, and this much more.
  constexpr double kMaxRatio = 4;
  constexpr double kSlack = 0.06;
  return !recent_steps_.empty() &&
         size >
             kSlack + kMaxRatio * median(std::vector(recent_steps_.begin(), recent_steps_.end()));
}

void Odometry::warn_once(const std::string& fault) {
  if (warned_.insert(fault).second) warn_(fmt::format("frame {}: the odometry {}", frame_, fault));
}

}  // namespace saccade::detail
