// kernels/fusion.h on the CPU.
#include <array>
#include <cstring>

#include "volume/cpu_passes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "volume/cpu_fusion.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "volume/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

HWY_INLINE void append(Ints indices, Mask wanted, std::vector<int>& cells) {
  std::array<int, kLanes> lanes{};
  hn::StoreU(hn::IfThenElse(hn::RebindMask(kInts, wanted), indices, all_ints(-1)), kInts,
             lanes.data());
  for (const int cell : lanes) {
    if (cell >= 0 && (cells.empty() || cells.back() != cell)) cells.push_back(cell);
  }
}

HWY_INLINE Mask overlap_bounds(Ints cells, const Extent& bounds, int axis) {
  const Ints first = hn::ShiftLeft<3>(cells);
  return hn::RebindMask(kFloats, hn::And(first > all_ints(bounds.first[axis] - kBlockSide),
                                         first < all_ints(bounds.end[axis])));
}

void find_missing(const CpuView view, int first, int end, std::vector<int>& cells) {
  const Pinhole& camera = view.params.camera;
  const int stride = view.params.allocation_stride;
  const int last_column = (camera.width - 1) / stride;
  const Floats blocks_per_metre = all(1 / (view.params.voxel_size * kBlockSide));
  const Points origin = all(view.grid_from_camera.shift) * blocks_per_metre;
  const Extent bounds = bounds_from(&view.params, view.corner, {});
  const int steps = view.params.truncation.steps;
  for (int y = first * stride; y < end * stride; y += stride) {
    for (int column = 0; column <= last_column; column += kLanes) {
      const Ints x = hn::Min(counting_from(column), all_ints(last_column)) * all_ints(stride);
      const Floats depth = hn::GatherIndex(kFloats, view.metres->row(y), x);
      const Mask valid = depth > all(0.0F);
      if (none(valid)) continue;
      const Points rays = rays_through(camera, to_floats(x), all(static_cast<float>(y)));
      const Points direction = rotated(view.grid_from_camera, rays) * blocks_per_metre;
      const Floats band = truncations_at(view.params.truncation, depth_noise(depth));
      for (int step = -steps; step <= steps; ++step) {
        const float fraction = static_cast<float>(step) / static_cast<float>(steps);
        const Points at = origin + direction * hn::Max(depth + all(fraction) * band, all(0.0F));
        const Ints indices =
            cell_indices(truncated(at.x), truncated(at.y), truncated(at.z), view.params.grid_side);
        const Mask missing = all_of(valid, is_zero(hn::GatherIndex(kInts, view.grid, indices)));
        if (none(missing)) continue;
        const Mask wanted = all_of(missing, overlap_bounds(truncated(at.x), bounds, 0),
                                   overlap_bounds(truncated(at.y), bounds, 1),
                                   overlap_bounds(truncated(at.z), bounds, 2));
        if (!none(wanted)) append(indices, wanted, cells);
      }
    }
  }
}

HWY_INLINE void fuse_voxels(Floats depth, Floats z, const VolumeParams& params, Voxel* stored) {
  const Floats noise = depth_noise(depth);
  const Floats band = truncations_at(params.truncation, noise);
  const Mask touched = all_of(depth > all(0.0F), depth - z >= hn::Neg(band));
  if (none(touched)) return;
  const Floats reading =
      hn::Min(depth - z, band) * all(params.truncation.units_per_voxel / params.voxel_size);
  const Floats added = hn::Max(hn::Round(squared(all(kNoiseOfUnitWeight) / noise)), all(1.0F));
  const Ints voxels = hn::Load(kInts, stored);
  const Floats weight = to_floats(voxel_weights(voxels));
  const Floats before = voxel_distances(voxels);
  const Floats mean = hn::MulAdd(reading - before, added / (weight + added), before);
  const Floats new_weight = hn::Max(weight, hn::Min(weight + added, all(kMaxWeightRatio) * added));
  const Ints fused = hn::Or(hn::ShiftLeft<16>(rounded(mean)), truncated(new_weight));
  hn::Store(hn::IfThenElse(hn::RebindMask(kInts, touched), fused, voxels), kInts, stored);
}

// Projection is linear before its division, so the lattice is projected once, and then stepped.
// All of a block's depths are fetched before any is fused: two short loops overlap their
// gathers and divisions better than one long one.
HWY_INLINE void integrate_block(const CpuView& view, const Block& cell,
                                Voxel* HWY_RESTRICT voxels) {
  constexpr int kSliceVoxels = kBlockSide * kBlockSide;
  const Pinhole& camera = view.params.camera;
  const VoxelLattice lattice =
      block_lattice(&view.params, view.grid_from_camera, view.readout, cell);
  const Points next_slice = homogeneous(camera, all(lattice.z));
  const float* frame = view.metres->row(0);
  const Ints frame_stride = all_ints(view.metres->stride());
  HWY_ALIGN float readings[kBlockVoxels];
  HWY_ALIGN float depths[kBlockVoxels];
  for (int first = 0; first < kSliceVoxels; first += kLanes) {
    const Ints index = counting_from(first);
    Points at = homogeneous(camera, all(lattice.first) +
                                        all(lattice.x) * to_floats(hn::And(index, all_ints(7))) +
                                        all(lattice.y) * to_floats(hn::ShiftRight<3>(index)));
    for (int voxel = first; voxel < kBlockVoxels; voxel += kSliceVoxels) {
      hwy::Prefetch(voxels + voxel);
      const Pixels pixels = nearest_pixels(camera, at);
      store(where(pixels.seen, hn::GatherIndex(kFloats, frame, pixels.y * frame_stride + pixels.x)),
            readings + voxel);
      store(at.z, depths + voxel);
      at = at + next_slice;
    }
  }
  for (int voxel = 0; voxel < kBlockVoxels; voxel += kLanes) {
    fuse_voxels(load(readings + voxel), load(depths + voxel), view.params, voxels + voxel);
  }
}

/// Undoes the fusion of voxels beyond the bounds, which few blocks have.
void clip_block(const Extent& bounds, Voxel* voxels) {
  constexpr int kLast = kBlockSide - 1;
  if (overlaps(bounds, 0, 0, 0, 1) && overlaps(bounds, kLast, kLast, kLast, 1)) return;
  for (int voxel = 0; voxel < kBlockVoxels; ++voxel) {
    if (!overlaps(bounds, voxel % 8, voxel / 8 % 8, voxel / 64, 1)) voxels[voxel] = 0;
  }
}

void integrate(const CpuView view, std::span<const Block> cells) {
  for (const Block& cell : cells) {
    Voxel* voxels = view.voxels + std::ptrdiff_t{cell.slot} * kBlockVoxels;
    if (cell.slot >= view.params.first_uninitialized_slot) std::fill_n(voxels, kBlockVoxels, 0);
    integrate_block(view, cell, voxels);
    clip_block(bounds_from(&view.params, view.corner, cell), voxels);
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(find_missing);
HWY_EXPORT(integrate);

void find_missing_cells(const CpuView& view, int first, int end, std::vector<int>& cells) {
  HWY_DYNAMIC_DISPATCH(find_missing)(view, first, end, cells);
}

void integrate_cells(const CpuView& view, std::span<const Block> cells) {
  HWY_DYNAMIC_DISPATCH(integrate)(view, cells);
}

}  // namespace saccade::detail
#endif
