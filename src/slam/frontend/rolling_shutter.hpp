// Learns a camera's rolling shutter from its own frames.
//
// Most depth cameras read their rows one after another, so a moving camera sees a skewed scene.
// The skew is the motion since the last frame times one number: the readout time as a share of
// the time between frames. That is near 1 for a Kinect, and 0 for a global shutter or a renderer.
#pragma once

#include "tracking/kernels/search.h"

namespace saccade::detail {

class RollingShutterEstimator {
 public:
  /// Has the tracker undo the skew, and measure what is left of it.
  void configure(TrackParams& request) const;

  /// Takes in the report of a frame that was tracked after configure().
  void update(const TrackParams& request, const TrackReport& report);

 private:
  float readout_share_ = 0;
  // The share is a weighted mean of the frames' own estimates.
  double weighted_sum_ = 0;
  double weight_ = 0;
  // At a steady speed the map is as skewed as the frame, so only a change of speed shows the share.
  Twist usual_motion_{};
  int frames_ = 0;
};

}  // namespace saccade::detail
