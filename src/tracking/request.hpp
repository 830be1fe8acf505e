// From a frame and a guess to what the tracker's back ends take.
#pragma once

#include "saccade/tracking.hpp"
#include "tracking/kernels/search.h"

namespace saccade::detail {

inline constexpr int kMostReductionGroups = 1024;

/// What the options and the camera settle for every frame.
class TrackerSetup {
 public:
  /// Checks both.
  TrackerSetup(const Camera& camera, const TrackerOptions& options);

  [[nodiscard]] TrackParams request(const DepthView& depth, const Camera& model_camera,
                                    const Pose& model_from_guess) const;

  /// What all requests share, such as the levels.
  [[nodiscard]] const TrackParams& common_request() const { return common_; }
  [[nodiscard]] const Camera& camera() const { return camera_; }
  [[nodiscard]] const TrackerOptions& options() const { return options_; }
  /// The camera of the pyramid's finest level, and the best size for a model.
  [[nodiscard]] Camera tracking_camera() const;
  /// The passes of the longest search without colour.
  [[nodiscard]] int most_passes() const;
  /// The pixels of all levels.
  [[nodiscard]] int pyramid_size() const { return pyramid_size_; }

 private:
  Camera camera_;
  TrackerOptions options_;
  TrackParams common_{};
  int pyramid_size_ = 0;
};

}  // namespace saccade::detail
