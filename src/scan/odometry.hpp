// A robot's or a phone's own poses, whose steps guide the tracker for as long as they prove right.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "io/recordings/open_recording.hpp"

namespace saccade::detail {

/// For each frame, call step_to(), and then compare() if tracking alone found its pose.
class Odometry {
 public:
  using Warn = std::function<void(const std::string&)>;
  /// A segment, and how many corrections there have been.
  using World = std::pair<int, std::size_t>;

  /// `poses` and then `more` are the camera's, on the frames' clock. Those of a phone have known
  /// axes, and are trusted from the start. Any others must first agree with tracking.
  Odometry(Trajectory poses, PoseBatches more, bool is_trusted, Warn warn);

  /// The camera's motion since the last frame, unless the odometry is in doubt there.
  std::optional<Pose> step_to(const SequenceFrame& frame);
  /// Tracked poses are compared only within one world.
  void compare(const Pose& world_from_camera, World world);
  /// The odometry's own pose at the last frame, if it has one.
  [[nodiscard]] const std::optional<Pose>& latest() const { return latest_; }
  /// Warns if the odometry never came to be used.
  void finish();

 private:
  struct Baseline {
    Pose tracked;
    Pose measured;
    World world;
  };

  void add(Trajectory poses);
  void read_past(double timestamp);
  [[nodiscard]] std::optional<Pose> pose_at(double timestamp) const;
  [[nodiscard]] bool is_jump(double size) const;
  void warn_once(const std::string& fault);

  Trajectory poses_;
  PoseBatches more_;
  Warn warn_;
  double max_gap_ = 0;
  std::size_t frame_ = 0;
  std::optional<Pose> latest_;
  std::deque<double> recent_steps_;  // They are sizes, in view_distance()'s radians.
  std::optional<Baseline> baseline_;
  int votes_;  // It rises when the odometry agrees with tracking, and falls when it does not.
  bool was_used_ = false;
  std::set<std::string> warned_;
};

}  // namespace saccade::detail
