// Decides where a frame is when the tracker alone cannot be trusted to: after a large motion, a
// poor fit or a loss. ICP converges to something from any guess, so each pose needs evidence that
// ICP did not use: matched keypoints, or free space that a wrong pose would violate.
#pragma once

#include <optional>
#include <vector>

#include "slam/backend/place_recognition.hpp"
#include "slam/frontend/frame_tracker.hpp"

namespace saccade::detail {

/// What is known of the camera before the frame.
struct Situation {
  Pose guess;
  Pose last_trusted;
  Pose undamped;      ///< The camera is here if it has kept all of its speed.
  int keyframe = -1;  ///< It is the one that the camera was last at.
  /// Whether the guess follows from the last frame or from the caller. If not, the camera may be
  /// anywhere, and a pose needs more evidence.
  bool has_guess = false;
  /// Whether the camera was lost only a few frames ago, so that it is probably still near.
  bool is_briefly_lost = false;
  /// Whether it may have slid far while it was under-constrained, so that the guess is poor.
  bool is_adrift = false;
  /// Whether odometry or a slow, steady motion makes the guess evidence in itself.
  bool is_guess_close = false;
  /// Whether the last frame's pose was trusted.
  bool is_consecutive = false;
};

struct Placement {
  Attempt attempt;  ///< It has not been accepted yet.
  int keyframe = -1;
  bool relocalized = false;
  /// Whether the pose fits by shape, although the colour has changed.
  bool ignores_color = false;
};

/// Call locate() straight after a search that was held or lost, and then on_trusted() if the frame
/// is accepted. Call forget() for a frame that is accepted without it.
class Localizer {
 public:
  Localizer(Device device, FrameTracker& tracker, const KeyframeGraph& graph)
      : device_(std::move(device)), tracker_(tracker), graph_(graph) {}

  /// `first` is the search from the guess. The result's status is tracked or under-constrained.
  std::optional<Placement> locate(const Attempt& first, const Situation& situation);

  /// Whether the map rules this pose out for the frame that locate() could not place.
  bool contradicts(const Pose& world_from_camera);

  /// Keeps the frame's keypoints, for the next frame to be matched with.
  void on_trusted(const Pose& world_from_camera);
  void forget() { previous_.reset(); }

  /// It is made at first use, so a scan without colour has none.
  PlaceRecognizer& places();

 private:
  /// A pose from keypoints, whose first camera is at `world_from_known`.
  struct KeypointFit {
    Pose world_from_known;
    Consensus consensus;
    int keyframe = -1;
    std::size_t least_alone = 0;  ///< It needs this many inliers if the shape cannot confirm it.
  };
  struct Previous {
    Pose world_from_camera;
    Landmarks landmarks;
  };

  std::optional<KeypointFit> match_nearby(int keyframe);
  std::optional<Placement> follow_keypoints(const KeypointFit& fit, const Attempt* first);
  std::optional<Placement> recognize_by_keypoints(const Pose& guess, double radius);
  std::optional<Placement> search_nearby(const Situation& situation);
  std::optional<Placement> recognize_by_shape();
  /// Tracks from `guess`, and keeps the result if its evidence is enough.
  std::optional<Placement> verify(const Pose& guess, int keyframe,
                                  const EvidenceThresholds& needed);
  std::optional<Placement> verify_without_color(const Pose& guess, int keyframe);
  /// The attempt must have been made against the present model.
  Evidence evidence_for(const Attempt& attempt);
  [[nodiscard]] double distance_between(const Pose& first, const Pose& second) const;
  [[nodiscard]] ThreadPool& threads() const;

  Device device_;
  FrameTracker& tracker_;
  const KeyframeGraph& graph_;
  std::optional<PlaceRecognizer> places_;
  std::optional<Previous> previous_;
  int next_keyframe_to_try_ = 0;

  // These are the present frame's.
  CoarseView view_;
  bool has_color_ = false;
  Landmarks landmarks_;
};

}  // namespace saccade::detail
