// SlamOptions, as each part takes it.
#pragma once

#include "saccade/slam.hpp"

namespace saccade::detail {

VolumeOptions volume_options(const SlamOptions& options);
TrackerOptions tracker_options(const SlamOptions& options);

/// Checks what is left once the volume and the tracker have checked theirs.
SlamOptions checked_options(SlamOptions options);

}  // namespace saccade::detail
