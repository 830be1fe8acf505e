// Kernels that open a view of the volume and fuse a depth frame into it.
#pragma once

#include "volume/kernels/rays.h"

BEGIN_SHARED_CODE

// A work-item owns one block of the pool at a time. Culls the blocks against the frustum, and
// enters the rest in `visible` and in the grid, which must be empty. Also resets the ray bounds.
KERNEL open_view(const GLOBAL VolumeParams* params, const GLOBAL Motion* motion,
                 const GLOBAL Block* blocks, GLOBAL GridPlacement* placement,
                 GLOBAL BlockCounts* counts, GLOBAL int* grid, GLOBAL Block* visible,
                 GLOBAL RayBounds* bounds) {
  await_earlier_launches();
  if (!motion->accepted) return;
  const GridPlacement view = place_grid(params, motion->base_from_camera);
  if (global_id() == 0) *placement = view;
  for (int slot = kFirstSlot + global_id(); slot < params->block_count; slot += global_size()) {
    const Block cell = in_grid(view.corner, blocks[slot]);
    if (!is_in_frustum(params, view.grid_from_camera, cell)) continue;
    grid[cell_index(cell, params->grid_side)] = slot;
    visible[atomic_add_int(&counts->visible_blocks, 1)] = cell;
  }
  for (int tile = global_id(); tile < tile_count(params->ray_camera); tile += global_size()) {
    const RayBounds none = {kInfiniteDepth, 0};
    bounds[tile] = none;
  }
}

// A work-item owns one sample along one pixel's ray at a time. Allocates the missing blocks in the
// frame's truncation band. Which slot a block gets is a race, but no result depends on it. `claims`
// has a bit for each cell, which gives a new block one owner; integrate_blocks enters it in the
// grid.
KERNEL allocate_blocks(const GLOBAL VolumeParams* params, const GLOBAL Motion* motion,
                       const GLOBAL GridPlacement* placement, const GLOBAL uchar* frame,
                       GLOBAL Block* blocks, GLOBAL BlockCounts* counts, const GLOBAL int* grid,
                       GLOBAL int* claims, GLOBAL Block* visible) {
  await_earlier_launches();
  if (!motion->accepted) return;
  const GridPlacement view = *placement;
  const Pinhole camera = params->camera;
  const int stride = params->allocation_stride;
  const int columns = divide_up(camera.width, stride);
  const int rays = columns * divide_up(camera.height, stride);
  const float blocks_per_metre = 1.0f / (params->voxel_size * kBlockSide);
  const TruncationBand band = params->truncation;
  for (int index = global_id(); index < (2 * band.steps + 1) * rays; index += global_size()) {
    const int x = index % rays % columns * stride;
    const int y = index % rays / columns * stride;
    const float depth = read_depth(frame, params->depth, y * camera.width + x);
    if (depth == 0.0f) continue;
    const int step = index / rays - band.steps;
    const float z =
        fmaxf(depth + (float)step / (float)band.steps * truncation_at(band, depth), 0.0f);
    const Point at =
        scaled(moved(view.grid_from_camera, scaled(ray_through(camera, (float)x, (float)y), z)),
               blocks_per_metre);
    Block cell = {(int)at.x, (int)at.y, (int)at.z, kEmptySlot};
    const int entry = cell_index(cell, params->grid_side);
    if (grid[entry] != kEmptySlot) continue;
    if (!overlaps(bounds_from(params, view.corner, cell), 0, 0, 0, kBlockSide)) continue;
    const int bit = (int)(1U << entry % 32);
    if (!params->may_allocate) {
      atomic_max_int(&counts->map_full, 1);
    } else if ((atomic_or_int(claims + entry / 32, bit) & bit) == 0) {
      cell.slot = params->block_count + atomic_add_int(&counts->new_blocks, 1);
      if (cell.slot >= params->capacity) continue;
      blocks[cell.slot] = in_world(view.corner, cell);
      visible[atomic_add_int(&counts->visible_blocks, 1)] = cell;
    }
  }
}

DEVICE bool has_overflowed(const GLOBAL VolumeParams* params, const GLOBAL BlockCounts* counts) {
  return params->block_count + counts->new_blocks > params->capacity;
}

// The TSDF's weighted running mean after one more reading, for a voxel at depth `z`.
DEVICE Voxel fused_voxel(Voxel voxel, float depth, float z, TruncationBand band, float voxel_size) {
  const float width = truncation_at(band, depth);
  if (depth == 0.0f || depth - z < -width) return voxel;
  const float reading = fminf(depth - z, width) * (band.units_per_voxel / voxel_size);
  const float added = fmaxf(rintf(square(kNoiseOfUnitWeight / depth_noise(depth))), 1.0f);
  const float weight = (float)voxel_weight(voxel);
  const float before = (float)voxel_distance(voxel);
  const float mean = before + (reading - before) * (added / (weight + added));
  // A distant reading does not lower the weight that near ones have built.
  return make_voxel((int)rintf(mean),
                    (int)fmaxf(weight, fminf(weight + added, kMaxWeightRatio * added)));
}

// Four voxels along x, which are loaded and stored as one vector.
typedef struct ALIGNED_16 {
  Voxel voxels[4];
} VoxelQuad;
ASSERT_SIZE(VoxelQuad, 16);

INT_CONSTANT(kQuadsInBlock, kBlockVoxels / 4);
// A group that is too small for a block takes one of this many parts of it.
INT_CONSTANT(kBlockParts, kGroupSize < kQuadsInBlock ? kQuadsInBlock / kGroupSize : 1);

// A group of kQuadsInBlock work-items owns one visible block at a time, and each of them four
// voxels along x.
KERNEL integrate_blocks(const GLOBAL VolumeParams* params, const GLOBAL Motion* motion,
                        const GLOBAL GridPlacement* placement, const GLOBAL BlockCounts* counts,
                        const GLOBAL Block* visible, const GLOBAL uchar* frame, GLOBAL int* grid,
                        GLOBAL int* claims, GLOBAL Voxel* voxels) {
  await_earlier_launches();
  if (has_overflowed(params, counts)) return;
  const Pinhole camera = params->camera;
  const int x = item_id() % 2 * 4;
  const int y = item_id() / 2 % kBlockSide;
  for (int part = group_id(); part < counts->visible_blocks * kBlockParts; part += group_count()) {
    const int quad = role_id(part % kBlockParts);
    const int z = quad / 2 / kBlockSide;
    const Block cell = visible[part / kBlockParts];
    GLOBAL VoxelQuad* stored = (GLOBAL VoxelQuad*)voxels + (cell.slot * kQuadsInBlock + quad);
    if (cell.slot >= params->block_count && quad == 0) {
      const int entry = cell_index(cell, params->grid_side);
      grid[entry] = cell.slot;
      atomic_exchange_int(claims + entry / 32, 0);
    }
    VoxelQuad updated = {{0, 0, 0, 0}};
    if (cell.slot < params->first_uninitialized_slot) updated = *stored;
    const VoxelLattice lattice =
        block_lattice(params, placement->grid_from_camera, motion->readout, cell);
    const Point row =
        plus(lattice.first, plus(scaled(lattice.y, (float)y), scaled(lattice.z, (float)z)));
    UNROLL for (int step = 0; step < 4; ++step) {
      const Point at = plus(row, scaled(lattice.x, (float)(x + step)));
      const Pixel pixel = nearest_pixel(camera, at);
      const float depth = read_depth(frame, params->depth, pixel.y * camera.width + pixel.x);
      updated.voxels[step] = fused_voxel(updated.voxels[step], pixel.seen ? depth : 0.0f, at.z,
                                         params->truncation, params->voxel_size);
    }
    if (params->is_bounded) {
      const Extent bounds = bounds_from(params, placement->corner, cell);
      UNROLL for (int step = 0; step < 4; ++step) {
        if (!overlaps(bounds, x + step, y, z, 1)) updated.voxels[step] = 0;
      }
    }
    *stored = updated;
  }
}

// A work-item owns one visible block at a time. Leaves the grid empty for the next view.
KERNEL close_view(const GLOBAL VolumeParams* params, const GLOBAL BlockCounts* counts,
                  const GLOBAL Block* visible, GLOBAL int* grid) {
  await_earlier_launches();
  for (int index = global_id(); index < counts->visible_blocks; index += global_size()) {
    grid[cell_index(visible[index], params->grid_side)] = kEmptySlot;
  }
}

END_SHARED_CODE
