// The volume's passes over pixels and voxels on the CPU. Each does what the kernel of the same
// job does, for one task's share of the work.
#pragma once

#include <span>
#include <vector>

#include "imgproc/plane.hpp"
#include "rgbd/color_frame.hpp"
#include "volume/kernels/rays.h"

namespace saccade::detail {

/// An open view of the volume.
struct CpuView {
  VolumeParams request;
  Block corner;
  Rigid grid_from_camera;
  Twist readout;
  const int* grid;
  Voxel* voxels;
  const Plane* metres;  ///< The frame; null if there is none.
};

/// Lists the empty cells around the surface in the sampled rows `first` up to `end`, some twice.
void find_missing_cells(const CpuView& view, int first, int end, std::vector<int>& cells);

void integrate_cells(const CpuView& view, std::span<const Block> cells);

/// `packed_colors` is the whole pool.
void paint_cells(const CpuView& view, const CpuColor& color, std::span<const Block> cells,
                 PackedColor* packed_colors);

/// The frame, if there is one, says where each ray can start.
void cast_band(const CpuView& view, const RayBounds* bounds, int first, int end, Plane& depths);

}  // namespace saccade::detail
