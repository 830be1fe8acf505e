// From what the tracker's back ends report to what callers get.
#pragma once

#include "saccade/tracking.hpp"
#include "tracking/kernels/search.h"

namespace saccade::detail {

TrackingResult make_tracking_result(const TrackParams& request, const TrackReport& report,
                                    const Pose& world_from_model);

}  // namespace saccade::detail
