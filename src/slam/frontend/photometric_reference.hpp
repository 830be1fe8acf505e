// The keyframe whose colour the tracker compares a frame's with.
#pragma once

#include "slam/frontend/pipeline.hpp"
#include "slam/map/keyframe.hpp"

namespace saccade::detail {

/// The cameras may differ, because a loaded map may have been scanned with another.
inline bool can_be_reference(const Keyframe& keyframe, const Camera& tracking_camera) {
  return keyframe.view.has_color() && keyframe.view.camera == tracking_camera;
}

/// Keeps one keyframe's colour in the pipeline, and uploads another only when the keyframe changes.
/// Call configure() before each attempt to track a frame with colour, and reset() when the
/// keyframes are replaced.
class PhotometricReference {
 public:
  PhotometricReference(Pipeline& pipeline, const Camera& tracking_camera)
      : pipeline_(pipeline), camera_(tracking_camera) {}

  /// Points `params` at `keyframes[index]`. Does nothing if that keyframe has no usable colour.
  void configure(TrackParams& params, std::span<const Keyframe> keyframes, int index,
                 const Pose& world_from_model);

  void reset() { uploaded_ = -1; }

 private:
  Pipeline& pipeline_;
  Camera camera_;
  int uploaded_ = -1;  // The keyframe whose colour the pipeline has.
};

}  // namespace saccade::detail
