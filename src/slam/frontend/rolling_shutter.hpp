// Estimates a camera's rolling-shutter readout time online, from its own frames.
//
// Most depth cameras read their rows one after another, so a moving camera sees a skewed scene.
// The skew is the motion since the last frame times one number: the readout time as a share of
// the time between frames. That is near 1 for a Kinect, and 0 for a global shutter or a renderer.
#pragma once

#include "tracking/kernels/search.h"

namespace saccade::detail {

/// For a frame that directly follows a tracked one, call configure() before tracking, and update()
/// if it is tracked.
class RollingShutterEstimator {
 public:
  /// Has the tracker undo the skew, and measure what is left of it.
  void configure(TrackParams& params) const;

  /// Refines the estimate with the sums of the fit check.
  void update(const TrackParams& params, const TrackReport& report);

 private:
  float readout_share_ = 0;
  // The share is a weighted mean of the frames' own estimates.
  double weighted_sum_ = 0;
  double weight_ = 0;
  // At a steady speed the map is as skewed as the frame, so only a change of speed shows the share.
  Twist mean_motion_{};
  int frames_ = 0;
};

}  // namespace saccade::detail
