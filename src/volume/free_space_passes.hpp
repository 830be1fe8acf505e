// The vector loops of FreeSpace.
#pragma once

#include "volume/free_space.hpp"

namespace saccade::detail {

/// For the frame's cells from `first`, which is a multiple of 16, to `end`: the index of the grid's
/// cell that is `margins` of `margin` metres and three sigmas behind each reading. It is in the
/// unseen chunk for a reading that is missing or beyond `max_depth`. It writes whole vectors.
void locate_readings(const FreeSpace::Window& window, const DepthCells& frame, int first, int end,
                     float max_depth, float margin, int margins, int* cells);

/// Lowers the cells of a chunk whose centres are in front of `depths`, which are `camera`'s.
/// `corner` is its first cell in the window.
void carve_chunk(const Rigid& camera_from_window, const Pinhole& camera, const float* depths,
                 Point corner, CellEvidence* cells);

}  // namespace saccade::detail
