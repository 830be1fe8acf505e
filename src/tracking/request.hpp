// From a frame and a guess to what the tracker's back ends take.
#pragma once

#include "saccade/tracking.hpp"
#include "tracking/kernels/search.h"

namespace saccade::detail {

/// The camera of the pyramid's finest level, and the best size for a model.
Camera tracking_camera(const Camera& camera);

TrackRequest make_track_request(const DepthView& depth, const Camera& camera,
                                const TrackerOptions& options, const Camera& model_camera,
                                const Pose& model_from_guess);

/// The passes of the longest search.
int most_passes();

/// The pixels of all levels.
int pyramid_size(const TrackRequest& request);

}  // namespace saccade::detail
