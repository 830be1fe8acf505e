// Kernels that open a view of the volume and fuse a depth frame into it.
#pragma once

#include "volume/kernels/rays.h"

BEGIN_SHARED_CODE

// Enters the blocks in view in the grid, which is empty, and lists them.
// A work-item owns one block of the pool at a time.
KERNEL open_view(const GLOBAL VolumeParams* request, const GLOBAL Motion* motion,
                 const GLOBAL Block* blocks, GLOBAL View* placed, GLOBAL BlockCounts* counts,
                 GLOBAL int* grid, GLOBAL Block* visible, GLOBAL RayBounds* bounds) {
  await_earlier_launches();
  if (!motion->accepted) return;
  const View view = place_view(request, motion->base_from_camera);
  if (global_id() == 0) *placed = view;
  for (int slot = kFirstSlot + global_id(); slot < request->block_count; slot += global_size()) {
    const Block cell = in_grid(view.corner, blocks[slot]);
    if (!is_in_view(request, view.grid_from_camera, cell)) continue;
    grid[cell_index(cell, request->grid_side)] = slot;
    visible[atomic_add_int(&counts->visible_blocks, 1)] = cell;
  }
  for (int tile = global_id(); tile < tile_count(request->ray_camera); tile += global_size()) {
    const RayBounds none = {kBeyondAnyBlock, 0};
    bounds[tile] = none;
  }
}

// Allocates the missing blocks around the frame's surface. Which slot a block gets is a race, but
// no result depends on it. `claims` has a bit for each cell, which gives a new block one owner;
// the grid learns of it in the next kernel. A work-item owns one sample along one pixel's ray at a
// time.
KERNEL allocate_blocks(const GLOBAL VolumeParams* request, const GLOBAL Motion* motion,
                       const GLOBAL View* placed, const GLOBAL uchar* frame, GLOBAL Block* blocks,
                       GLOBAL BlockCounts* counts, const GLOBAL int* grid, GLOBAL int* claims,
                       GLOBAL Block* visible) {
  await_earlier_launches();
  if (!motion->accepted) return;
  const View view = *placed;
  const Pinhole camera = request->camera;
  const int stride = request->allocation_stride;
  const int columns = divide_up(camera.width, stride);
  const int rays = columns * divide_up(camera.height, stride);
  const float blocks_per_metre = 1.0f / (request->voxel_size * kBlockSide);
  const Band band = request->band;
  for (int index = global_id(); index < (2 * band.steps + 1) * rays; index += global_size()) {
    const int x = index % rays % columns * stride;
    const int y = index % rays / columns * stride;
    const float depth = read_depth(frame, request->depth, y * camera.width + x);
    if (depth == 0.0f) continue;
    const int step = index / rays - band.steps;
    const float z = fmaxf(depth + (float)step / (float)band.steps * band_at(band, depth), 0.0f);
    const Point at =
        scaled(moved(view.grid_from_camera, scaled(ray_through(camera, (float)x, (float)y), z)),
               blocks_per_metre);
    Block cell = {(int)at.x, (int)at.y, (int)at.z, kEmptySlot};
    const int entry = cell_index(cell, request->grid_side);
    if (grid[entry] != kEmptySlot) continue;
    if (!touches(bounds_from(request, view.corner, cell), 0, 0, 0, kBlockSide)) continue;
    const int bit = (int)(1U << entry % 32);
    if (!request->may_allocate) {
      atomic_max_int(&counts->starved, 1);
    } else if ((atomic_or_int(claims + entry / 32, bit) & bit) == 0) {
      cell.slot = request->block_count + atomic_add_int(&counts->new_blocks, 1);
      if (cell.slot >= request->capacity) continue;
      blocks[cell.slot] = in_world(view.corner, cell);
      visible[atomic_add_int(&counts->visible_blocks, 1)] = cell;
    }
  }
}

DEVICE bool has_overflowed(const GLOBAL VolumeParams* request, const GLOBAL BlockCounts* counts) {
  return request->block_count + counts->new_blocks > request->capacity;
}

// The running mean after one more reading, for a voxel at depth `z`.
DEVICE Voxel fused_voxel(Voxel voxel, float depth, float z, Band band, float voxel_size) {
  const float width = band_at(band, depth);
  if (depth == 0.0f || depth - z < -width) return voxel;
  const float reading = fminf(depth - z, width) * (band.units_per_voxel / voxel_size);
  const float added = fmaxf(rintf(square(kNoiseOfUnitWeight / depth_noise(depth))), 1.0f);
  const float weight = (float)voxel_weight(voxel);
  const float before = (float)voxel_distance(voxel);
  const float mean = before + (reading - before) * (added / (weight + added));
  // A distant reading does not lower the weight that near ones have built.
  return make_voxel((int)rintf(mean),
                    (int)fmaxf(weight, fminf(weight + added, kLongestMemory * added)));
}

typedef struct ALIGNED_16 {
  Voxel voxels[4];
} VoxelRun;
ASSERT_SIZE(VoxelRun, 16);

INT_CONSTANT(kRunsInBlock, kBlockVoxels / 4);

// A group of kRunsInBlock work-items owns one visible block at a time, and each of them four
// voxels along x.
KERNEL integrate_blocks(const GLOBAL VolumeParams* request, const GLOBAL Motion* motion,
                        const GLOBAL View* placed, const GLOBAL BlockCounts* counts,
                        const GLOBAL Block* visible, const GLOBAL uchar* frame, GLOBAL int* grid,
                        GLOBAL int* claims, GLOBAL Voxel* voxels) {
  await_earlier_launches();
  if (has_overflowed(request, counts)) return;
  const Pinhole camera = request->camera;
  const int x = item_id() % 2 * 4;
  const int y = item_id() / 2 % kBlockSide;
  const int z = item_id() / 2 / kBlockSide;
  for (int index = group_id(); index < counts->visible_blocks; index += group_count()) {
    const Block cell = visible[index];
    GLOBAL VoxelRun* stored = (GLOBAL VoxelRun*)voxels + (cell.slot * kRunsInBlock + item_id());
    if (cell.slot >= request->block_count && item_id() == 0) {
      const int entry = cell_index(cell, request->grid_side);
      grid[entry] = cell.slot;
      atomic_exchange_int(claims + entry / 32, 0);
    }
    VoxelRun run = {{0, 0, 0, 0}};
    if (cell.slot < request->first_blank_slot) run = *stored;
    const Lattice lattice = block_lattice(request, placed->grid_from_camera, motion->readout, cell);
    const Point row =
        plus(lattice.first, plus(scaled(lattice.y, (float)y), scaled(lattice.z, (float)z)));
    UNROLL for (int step = 0; step < 4; ++step) {
      const Point at = plus(row, scaled(lattice.x, (float)(x + step)));
      const Pixel pixel = nearest_pixel(camera, at);
      const float depth = read_depth(frame, request->depth, pixel.y * camera.width + pixel.x);
      run.voxels[step] = fused_voxel(run.voxels[step], pixel.seen ? depth : 0.0f, at.z,
                                     request->band, request->voxel_size);
    }
    if (request->is_bounded) {
      const Extent bounds = bounds_from(request, placed->corner, cell);
      UNROLL for (int step = 0; step < 4; ++step) {
        if (!touches(bounds, x + step, y, z, 1)) run.voxels[step] = 0;
      }
    }
    *stored = run;
  }
}

// Leaves the grid empty for the next view. A work-item owns one visible block at a time.
KERNEL close_view(const GLOBAL VolumeParams* request, const GLOBAL BlockCounts* counts,
                  const GLOBAL Block* visible, GLOBAL int* grid) {
  await_earlier_launches();
  for (int index = global_id(); index < counts->visible_blocks; index += global_size()) {
    grid[cell_index(visible[index], request->grid_side)] = kEmptySlot;
  }
}

END_SHARED_CODE
