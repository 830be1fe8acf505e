// The map's keyframes as the camera moves among them: which it is at, when it needs a new one, and
// where it is when it is lost. Until a frame has colour there are none, and nothing is spent.
#pragma once

#include <memory>
#include <optional>

#include "saccade/slam.hpp"
#include "slam/backend/loop_closer.hpp"
#include "slam/frontend/pipeline.hpp"

namespace saccade::detail {

/// What an Atlas knows, which a saved map holds.
struct AtlasState {
  KeyframeGraph graph;
  int current = -1;  ///< The keyframe that the camera is at.
  /// Whether the keyframes show all that has been fused, so that the map can be made from them.
  bool covers_map = true;
};

class Atlas {
 public:
  /// `camera` is the pipeline's tracking camera.
  Atlas(Device device, Pipeline& pipeline, Volume& volume, const Camera& camera, bool close_loops);

  /// Has the tracker compare a frame's colour with the current keyframe's, if it can.
  void apply(TrackParams& request, const Pose& world_from_model);

  /// Takes in the pipeline's last frame, whose pose is sure. Sets the result's keyframe.
  void note_placed(const Frame& frame, const ColorMotion& motion, SlamResult& result);
  /// For a frame with no sure pose.
  void anchor(SlamResult& result) const;

  /// Where the pipeline's last frame may be, best first.
  std::vector<Place> recognise();
  void go_to(int keyframe);
  [[nodiscard]] const Pose& pose_of(int keyframe) const {
    return state_.graph.keyframes[keyframe].world_from_camera;
  }

  /// Works on a correction that is under way. If that ends it, returns how the world has moved
  /// where the camera is.
  std::optional<Pose> advance(int keyframes);

  [[nodiscard]] const AtlasState& state() const { return state_; }
  void restore(AtlasState state);

 private:
  struct Tools {
    PlaceFinder places;
    LoopCloser loops;
  };
  struct Nearest {
    int keyframe = -1;
    double distance = std::numeric_limits<double>::infinity();
  };

  Tools& tools();
  void count_links();
  [[nodiscard]] bool can_be_reference(int keyframe) const;
  [[nodiscard]] double distance_to(int keyframe, const Pose& world_from_camera) const;
  void choose_keyframe(const Frame& frame, const ColorMotion& motion,
                       const Pose& world_from_camera);
  void add_keyframe(const Frame& frame, const ColorMotion& motion, const Pose& world_from_camera);

  Device device_;
  Pipeline& pipeline_;
  Volume& volume_;
  Camera camera_;
  bool closes_loops_;
  AtlasState state_;
  std::vector<int> links_;  // From the current keyframe to each.
  int reference_ = -1;      // The keyframe whose colour the pipeline has.
  std::optional<Pose> first_pose_;
  std::unique_ptr<Tools> tools_;  // Made at first use.
};

}  // namespace saccade::detail
