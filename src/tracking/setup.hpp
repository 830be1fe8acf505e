// Turns the options, a frame and a guess into the TrackParams that every back end takes.
#pragma once

#include "saccade/tracking.hpp"
#include "tracking/kernels/search.h"

namespace saccade::detail {

inline constexpr int kMostReductionGroups = 1024;

/// What the options and the camera settle for every frame.
class TrackerSetup {
 public:
  /// Throws if the camera or the options are invalid.
  TrackerSetup(const Camera& camera, const TrackerOptions& options);

  [[nodiscard]] TrackParams params_for(const DepthView& depth, const Camera& model_camera,
                                       const Pose& model_from_guess) const;

  /// The fields that are the same for every frame, such as the levels.
  [[nodiscard]] const TrackParams& common_params() const { return common_; }
  [[nodiscard]] const Camera& camera() const { return camera_; }
  [[nodiscard]] const TrackerOptions& options() const { return options_; }
  /// The camera of the pyramid's finest level, and the best size for a model.
  [[nodiscard]] Camera tracking_camera() const;
  /// The number of passes in the longest search without colour.
  [[nodiscard]] int max_passes() const;
  /// The number of pixels in all levels.
  [[nodiscard]] int pyramid_size() const { return pyramid_size_; }

 private:
  Camera camera_;
  TrackerOptions options_;
  TrackParams common_{};
  int pyramid_size_ = 0;
};

}  // namespace saccade::detail
