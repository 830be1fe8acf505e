// The volume's passes over pixels and voxels on the CPU. Each does what the kernel of the same
// job does, for one task's share of the work.
#pragma once

#include <span>
#include <vector>

#include "imgproc/plane.hpp"
#include "rgbd/color_frame.hpp"
#include "volume/kernels/rays.h"

namespace saccade::detail {

/// What the passes read of an open view. CpuViewIndex makes it.
struct CpuView {
  VolumeParams params;
  Block corner;
  Rigid grid_from_camera;
  Twist readout;
  const int* grid;
  Voxel* voxels;
  const Plane* metres;  ///< The depth frame, or null if there is none.
};

/// Appends the empty cells in the truncation band of the sampled rows `first` up to `end`. A cell
/// may be listed more than once.
void find_missing_cells(const CpuView& view, int first, int end, std::vector<int>& cells);

void integrate_cells(const CpuView& view, std::span<const Block> cells);

/// `packed_colors` is the whole pool's array. Call it after integrate_cells().
void integrate_cell_colors(const CpuView& view, const CpuColor& color, std::span<const Block> cells,
                           PackedColor* packed_colors);

/// The columns of one batch of rays, which with their blocks stay in the first caches.
inline constexpr int kRayBatchColumns = 64;

/// Casts the batch that starts at the column `left`, in the rows `first` up to `end`, at most
/// kBandRows. If the view has a frame, each ray starts just in front of its reading.
void cast_ray_batch(const CpuView& view, const RayBounds* bounds, int left, int first, int end,
                    Plane& depths);

}  // namespace saccade::detail
