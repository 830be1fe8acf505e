// The stated limits on input. Past them a call throws LimitExceeded before it allocates.
#pragma once

namespace saccade::detail {

/// The longest side of a depth frame, in pixels. Pixel indices then fit a float exactly.
inline constexpr int kMaxDepthSide = 4096;

}  // namespace saccade::detail
