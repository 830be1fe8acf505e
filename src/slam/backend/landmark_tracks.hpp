// Joins the keypoints that pairs of keyframes have matched into landmarks that many keyframes see.
#pragma once

#include <span>
#include <vector>

#include "slam/map/keyframe.hpp"

namespace saccade::detail {

struct Observation {
  int keyframe = 0;
  /// It is in the keyframe's frame, as measured but without the rolling shutter's skew.
  Vec3 point;
};

/// The observations of one landmark: at least two, each in another keyframe, oldest first.
using Track = std::vector<Observation>;

/// Moves a keypoint from where the camera was when its row of colour was read, to the keyframe's
/// pose.
Vec3 at_depth_time(const Keyframe& keyframe, const Vec3& keypoint);

/// Call add() for each pair of keyframes, and then tracks().
class TrackBuilder {
 public:
  explicit TrackBuilder(std::span<const Keyframe> keyframes);

  /// Leaves out a match that would have one keyframe see a landmark in two places.
  void add(int first, int second, std::span<const KeypointPair> pairs);
  [[nodiscard]] std::vector<Track> tracks() const;

 private:
  struct Keypoint {
    int keyframe;
    int index;
  };

  /// The keypoint's place in tracks_, where it gets a track of its own if it has none.
  int track_of(Keypoint keypoint);

  std::span<const Keyframe> keyframes_;
  std::vector<std::vector<int>> owners_;  // They are each keyframe's keypoints' tracks, or -1.
  std::vector<std::vector<Keypoint>> tracks_;
};

}  // namespace saccade::detail
