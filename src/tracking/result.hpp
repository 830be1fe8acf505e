// Turns a back end's TrackReport into the public TrackingResult.
#pragma once

#include "saccade/tracking.hpp"
#include "tracking/kernels/search.h"

namespace saccade::detail {

TrackingResult make_tracking_result(const TrackParams& params, const TrackReport& report,
                                    const Pose& world_from_model);

}  // namespace saccade::detail
