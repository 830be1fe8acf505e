// How the volume is stored and found, for kernels and the CPU back end.
//
// Voxels live in a pool of 8^3 blocks, each with 32-bit coordinates. Every frame has to test every
// block against the view anyway, so that pass also enters the visible ones in the grid: a dense
// index over the view's bounding box, with one cell for each block. A look-up is one load, with no
// hashing or probing.
#pragma once

#include "rgbd/kernels/depth.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kBlockSide, 8);
INT_CONSTANT(kBlockVoxels, 512);
// The pool's first block is never written. An empty grid cell names it, so a look-up needs no
// branch to read "unseen".
INT_CONSTANT(kEmptySlot, 0);
INT_CONSTANT(kFirstSlot, 1);

// The truncation distance for a reading is min(min_width + depth_noise(depth), max_width). A wider
// truncation band fattens silhouettes; a narrower one leaves holes.
typedef struct {
  float min_width, max_width;  // In metres.
  float units_per_voxel;       // The scale of a stored distance, at which max_width just fits.
  int steps;  // The samples on each side of a reading that find all of its band's blocks.
} TruncationBand;
ASSERT_SIZE(TruncationBand, 16);

DEVICE float truncation_at(TruncationBand band, float depth) {
  return fminf(band.min_width + depth_noise(depth), band.max_width);
}

// The high 16 bits are the projective signed distance, along the camera's axis; the low 16 are the
// weight, which is at least 1. So a voxel is positive in front of the surface and negative behind
// it, and 0 if it was never seen.
typedef int Voxel;

// In metres. A reading's weight is its inverse variance, (this / noise)^2, which is 1 at a depth
// of 3.9 m and 400 where the noise is least.
CONSTANT float kNoiseOfUnitWeight = 0.024f;
// A reading raises a voxel's weight to at most this multiple of its own, so that the map follows a
// changing scene.
CONSTANT float kMaxWeightRatio = 100.0f;

DEVICE int voxel_distance(Voxel voxel) { return voxel >> 16; }
DEVICE int voxel_weight(Voxel voxel) { return voxel & 0xffff; }
DEVICE Voxel make_voxel(int distance, int weight) { return distance * 0x10000 + weight; }

// Where a voxel is in the pool, given its block's slot.
DEVICE int voxel_index(int slot, int x, int y, int z) {
  return slot * kBlockVoxels + (z & 7) * 64 + (y & 7) * 8 + (x & 7);
}

// Block (x, y, z) spans 8 voxels from 8 * (x, y, z), and a voxel's centre is at its index + 0.5.
typedef struct ALIGNED_16 {
  int x, y, z;
  int slot;  // Its place in the pool.
} Block;
ASSERT_SIZE(Block, 16);

// The voxels from `first` up to `end` along each axis.
typedef struct {
  int first[3], end[3];
} Extent;
ASSERT_SIZE(Extent, 24);

// The parameters of one view of the volume, which the host uploads for each run.
typedef struct ALIGNED_16 {
  // Floats would lose a distant camera's position, so it is given from a nearby block's corner.
  Block anchor;
  Rigid anchor_from_base;
  Pinhole camera;      // Defines the view, and took the depth frame.
  Pinhole ray_camera;  // The camera of a raycast. Its frustum lies within `camera`'s.
  DepthFormat depth;
  TruncationBand truncation;
  Extent bounds;                 // The voxels that may be fused, counted from the anchor.
  float voxel_size;              // In metres.
  int grid_side;                 // In cells.
  int allocation_stride;         // Every Nth pixel of every Nth row allocates blocks.
  int block_count;               // The slots in use, the empty one included.
  int first_uninitialized_slot;  // Voxels from this slot on are undefined, and count as unseen.
  int capacity;                  // The slots that have memory.
  int may_allocate;              // 0 once the memory budget is used up.
  int is_bounded;                // Whether `bounds` excludes anything.
  int surface_offset;            // The index of a raycast's first surfel in its buffer.
} VolumeParams;
ASSERT_SIZE(VolumeParams, 224);

// What the device reports back.
typedef struct {
  int new_blocks;  // It can run past the capacity, and then nothing has been fused.
  int visible_blocks;
  int map_full;  // Whether blocks were wanted when none could be allocated.
} BlockCounts;
ASSERT_SIZE(BlockCounts, 12);

// Where the grid is in the world, and the camera in the grid. The grid's frame has its origin at
// the block `corner`, and is in metres.
typedef struct ALIGNED_16 {
  Block corner;
  Rigid grid_from_camera;
} GridPlacement;
ASSERT_SIZE(GridPlacement, 64);

DEVICE float far_plane(const GLOBAL VolumeParams* params) {
  return params->depth.farthest + params->truncation.max_width;
}

// The ray through a corner of the image, at z = 1. `corner` is 0 to 3.
DEVICE Point corner_ray(Pinhole camera, int corner) {
  return ray_through(camera, corner % 2 == 0 ? -0.5f : (float)camera.width - 0.5f,
                     corner / 2 == 0 ? -0.5f : (float)camera.height - 0.5f);
}

// The cells between the view's bounding box and the grid's faces, which leave room to interpolate.
INT_CONSTANT(kGridMargin, 1);

DEVICE GridPlacement place_grid(const GLOBAL VolumeParams* params, Rigid base_from_camera) {
  const Rigid anchor_from_camera = composed(params->anchor_from_base, base_from_camera);
  const float range = far_plane(params);
  Point low = anchor_from_camera.shift;
  UNROLL for (int corner = 0; corner < 4; ++corner) {
    const Point at = moved(anchor_from_camera, scaled(corner_ray(params->camera, corner), range));
    low = point(fminf(low.x, at.x), fminf(low.y, at.y), fminf(low.z, at.z));
  }
  const float block_size = params->voxel_size * kBlockSide;
  const Point first = point(floorf(low.x / block_size) - (float)kGridMargin,
                            floorf(low.y / block_size) - (float)kGridMargin,
                            floorf(low.z / block_size) - (float)kGridMargin);
  GridPlacement view = {{params->anchor.x + (int)first.x, params->anchor.y + (int)first.y,
                         params->anchor.z + (int)first.z, kEmptySlot},
                        anchor_from_camera};
  view.grid_from_camera.shift = minus(anchor_from_camera.shift, scaled(first, block_size));
  return view;
}

// A cell is a Block whose coordinates count from the grid's corner.
DEVICE Block in_grid(Block corner, Block block) {
  const Block cell = {block.x - corner.x, block.y - corner.y, block.z - corner.z, block.slot};
  return cell;
}

DEVICE Block in_world(Block corner, Block cell) {
  const Block block = {cell.x + corner.x, cell.y + corner.y, cell.z + corner.z, cell.slot};
  return block;
}

DEVICE bool is_inside_grid(Block cell, int side) {
  return (uint)cell.x < (uint)side && (uint)cell.y < (uint)side && (uint)cell.z < (uint)side;
}

// The bounds, counted from a block's own first voxel.
DEVICE Extent bounds_from(const GLOBAL VolumeParams* params, Block corner, Block cell) {
  const Block from_anchor = in_world(in_grid(params->anchor, corner), cell);
  const int shift[3] = {from_anchor.x, from_anchor.y, from_anchor.z};
  Extent bounds = params->bounds;
  UNROLL for (int axis = 0; axis < 3; ++axis) {
    bounds.first[axis] -= shift[axis] * kBlockSide;
    bounds.end[axis] -= shift[axis] * kBlockSide;
  }
  return bounds;
}

// Whether the extent holds any of the cube of `side` voxels that starts at (x, y, z).
DEVICE bool overlaps(Extent extent, int x, int y, int z, int side) {
  return x + side > extent.first[0] && x < extent.end[0] && y + side > extent.first[1] &&
         y < extent.end[1] && z + side > extent.first[2] && z < extent.end[2];
}

DEVICE int cell_index(Block cell, int side) { return (cell.z * side + cell.y) * side + cell.x; }

// A point of the block, given in voxels from its low corner, in the camera's frame.
DEVICE Point block_point(Rigid grid_from_camera, float voxel_size, Block cell, Point offset) {
  const Point corner = scaled(point((float)cell.x, (float)cell.y, (float)cell.z), kBlockSide);
  return moved_back(grid_from_camera, scaled(plus(corner, offset), voxel_size));
}

// A block's voxel centres as a rolling shutter saw them, in the camera's frame: voxel (i, j, k) is
// at first + i x + j y + k z. The warp is linearised about the block's centre.
typedef struct {
  Point first, x, y, z;
} VoxelLattice;

DEVICE Point rolling_shutter_warp(Pinhole camera, Twist readout, Point at) {
  const float time = row_time(camera, at.y / fmaxf(at.z, 1e-3f));
  return minus(at, scaled(displacement(readout, at), fminf(fmaxf(time, -1.0f), 1.0f)));
}

DEVICE VoxelLattice block_lattice(const GLOBAL VolumeParams* params, Rigid grid_from_camera,
                                  Twist readout, Block cell) {
  const Pinhole camera = params->camera;
  const float size = params->voxel_size;
  const Point centre = block_point(grid_from_camera, size, cell, point(4.0f, 4.0f, 4.0f));
  const Point middle = rolling_shutter_warp(camera, readout, centre);
  const Point x =
      minus(rolling_shutter_warp(camera, readout, plus(centre, scaled(grid_from_camera.x, size))),
            middle);
  const Point y =
      minus(rolling_shutter_warp(camera, readout, plus(centre, scaled(grid_from_camera.y, size))),
            middle);
  const Point z =
      minus(rolling_shutter_warp(camera, readout, plus(centre, scaled(grid_from_camera.z, size))),
            middle);
  const VoxelLattice lattice = {minus(middle, scaled(plus(plus(x, y), z), 3.5f)), x, y, z};
  return lattice;
}

// A block's bounding sphere, in voxels: half its diagonal, and one more for interpolation.
CONSTANT float kBlockRadius = 7.93f;

// Whether a sphere is at least partly in the half-space focal * lateral + offset * z >= 0.
DEVICE bool sphere_meets_half_space(float focal, float lateral, float offset, float z,
                                    float radius) {
  const float inside = focal * lateral + offset * z;
  return inside >= 0.0f || square(inside) <= square(radius) * (square(focal) + square(offset));
}

DEVICE bool sphere_meets_frustum(Pinhole camera, float range, Point centre, float radius) {
  const float left = camera.cx + 0.5f;
  const float top = camera.cy + 0.5f;
  return centre.z > -radius && centre.z < range + radius &&
         sphere_meets_half_space(camera.fx, centre.x, left, centre.z, radius) &&
         sphere_meets_half_space(-camera.fx, centre.x, (float)camera.width - left, centre.z,
                                 radius) &&
         sphere_meets_half_space(camera.fy, centre.y, top, centre.z, radius) &&
         sphere_meets_half_space(-camera.fy, centre.y, (float)camera.height - top, centre.z,
                                 radius);
}

DEVICE bool is_in_frustum(const GLOBAL VolumeParams* params, Rigid grid_from_camera, Block cell) {
  if (!is_inside_grid(cell, params->grid_side)) return false;
  const Point centre =
      block_point(grid_from_camera, params->voxel_size, cell, point(4.0f, 4.0f, 4.0f));
  return sphere_meets_frustum(params->camera, far_plane(params), centre,
                              kBlockRadius * params->voxel_size);
}

END_SHARED_CODE
