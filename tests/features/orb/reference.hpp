// ORB as OpenCV defines it, written plainly and in doubles, with ties settled by position.
#pragma once

#include "features/orb/pictures.hpp"

namespace saccade::test {

/// It ignores `spread` and `subpixel`. Its angles come from the exact atan2.
Copied reference_orb(const OrbOptions& options, const Grey& image, const Grey& mask = {});

}  // namespace saccade::test
