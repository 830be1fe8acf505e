// Chooses one photo for each triangle (Waechter et al. 2014), and groups the triangles into charts.
#pragma once

#include <span>

#include "model/visibility.hpp"

namespace saccade::detail {

/// Triangles that hang together and take their texture from one photo.
struct Chart {
  int photo = -1;  ///< It is -1 for those that no photo shows.
  std::vector<int> triangles;
};

/// Trades each triangle's Quality, by its area, against the length of the seams.
std::vector<Chart> choose_charts(const Mesh& mesh, std::span<const std::vector<Quality>> qualities,
                                 float voxel_size);

}  // namespace saccade::detail
