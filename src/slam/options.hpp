// Splits SlamOptions into the options of the volume and the tracker.
#pragma once

#include "saccade/slam.hpp"

namespace saccade::detail {

VolumeOptions volume_options(const SlamOptions& options);
TrackerOptions tracker_options(const SlamOptions& options);

/// Checks the rates and the initial pose. The volume and the tracker check their own options.
SlamOptions checked_options(SlamOptions options);

}  // namespace saccade::detail
