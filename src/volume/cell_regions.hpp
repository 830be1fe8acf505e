// The connected surfaces of a frame's DepthCells.
#pragma once

#include <span>
#include <vector>

#include "rgbd/depth_cells.hpp"

namespace saccade::detail {

/// Cells that are side by side in a row, and in one region.
struct CellRun {
  int first = 0;
  int end = 0;
  int region = 0;  ///< It is the index of the region's first run.
};

/// Groups the cells for which `is_member` is not 0, and which must have readings. Neighbours join
/// unless the depth jumps between them.
std::vector<CellRun> find_regions(const DepthCells& cells, std::span<const uchar> is_member);

/// It is 1 for each reading that is not in a concave crease, as is where a foot meets the floor.
std::vector<uchar> find_uncreased(const DepthCells& cells);

/// It is 1 within two cells of a flag that is not 0, as depth and colour are blurred along an edge.
std::vector<uchar> widened(const DepthCells& cells, std::span<const uchar> flags);

/// It is 1 for each reading of what stands in front of the rest, and is no wider than two people.
std::vector<uchar> find_foreground(const DepthCells& cells);

}  // namespace saccade::detail
