// Makes a scan's mesh small enough to hand over.
#pragma once

#include "saccade/geometry.hpp"

namespace saccade::detail {

/// Drops the small loose pieces, and merges triangles for as long as the surface moves by under a
/// third of a voxel, or there are more than `max_triangles`. With what that leaves of the budget,
/// it halves edges that are longer than `max_edge`, since one photograph must show a whole
/// triangle.
Mesh simplified(const Mesh& mesh, float voxel_size, int max_triangles, float max_edge);

}  // namespace saccade::detail
