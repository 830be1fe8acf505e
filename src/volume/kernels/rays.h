// The bounds and step sizes of ray marching, for kernels and the CPU back end. Depths are in
// voxels.
#pragma once

#include "volume/kernels/blocks.h"

BEGIN_SHARED_CODE

// A ray advances by this fraction of the distance that it reads, and by at least one voxel.
CONSTANT float kStepFraction = 0.9f;
// The step through unseen voxels, in voxels. It cannot jump the front half of a truncation band.
CONSTANT float kUnseenStep = 2.0f;
// A ray skips this many voxels past an empty block, so that rounding cannot hold it at the face.
CONSTANT float kBlockExitMargin = 0.05f;
// Where a frame has just been fused, a ray starts this many truncation distances in front of its
// reading.
CONSTANT float kGuidedStartMargin = 1.5f;
// The least and the greatest spacing of the secant step's two samples, in voxels.
CONSTANT float kMinSecantStep = 0.25f;
CONSTANT float kMaxSecantStep = 1.5f;
// A hit is dropped if the secant step would move it by this many voxels or more.
CONSTANT float kMaxSecantCorrection = 3.0f;

// The side, in pixels, of the squares that share bounds on their rays.
INT_CONSTANT(kBoundsTile, 8);

DEVICE int tile_count(Pinhole camera) {
  return divide_up(camera.width, kBoundsTile) * divide_up(camera.height, kBoundsTile);
}

// The tiles whose rays may cross a block, ends included, and the depths between which they do.
typedef struct {
  int first_x, last_x, first_y, last_y;
  int nearest, farthest;  // In whole voxels, so that integer atomics can merge them.
} Footprint;

DEVICE int tile_at(float coordinate, int size) {
  return (int)fminf(fmaxf(coordinate + 0.5f, 0.0f), (float)(size - 1)) / kBoundsTile;
}

DEVICE Footprint block_footprint(const GLOBAL VolumeParams* params, Rigid grid_from_camera,
                                 Block cell) {
  const Pinhole camera = params->ray_camera;
  const float voxel_size = params->voxel_size;
  const Point origin = block_point(grid_from_camera, voxel_size, cell, point(0.0f, 0.0f, 0.0f));
  Point low = point(1e9f, 1e9f, 1e9f);
  Point high = point(-1e9f, -1e9f, -1e9f);
  UNROLL for (int corner = 0; corner < 8; ++corner) {
    const Point offset = point((float)(corner & 1), (float)(corner >> 1 & 1), (float)(corner >> 2));
    const Point at =
        plus(origin, rotated_back(grid_from_camera, scaled(offset, kBlockSide * voxel_size)));
    // A corner behind the camera lands far outside the image, on its own side.
    const float inverse_z = 1.0f / fmaxf(at.z, 1e-6f);
    const float u = camera.fx * at.x * inverse_z + camera.cx;
    const float v = camera.fy * at.y * inverse_z + camera.cy;
    low = point(fminf(low.x, u), fminf(low.y, v), fminf(low.z, at.z));
    high = point(fmaxf(high.x, u), fmaxf(high.y, v), fmaxf(high.z, at.z));
  }
  const Footprint footprint = {tile_at(low.x, camera.width),    tile_at(high.x, camera.width),
                               tile_at(low.y, camera.height),   tile_at(high.y, camera.height),
                               (int)floorf(low.z / voxel_size), (int)(high.z / voxel_size) + 1};
  return footprint;
}

// The depths, in voxels, between which a tile's rays can meet a surface.
typedef struct {
  int nearest, farthest;
} RayBounds;
ASSERT_SIZE(RayBounds, 8);

// In voxels. It is beyond any block, and is the `nearest` of a tile that sees none.
INT_CONSTANT(kInfiniteDepth, 1 << 20);

// As a fraction of white.
CONSTANT float kAmbientLight = 0.1f;

// Lambert shading under one point light, as KFusion draws it. It is 0 where there is no surface.
DEVICE uchar lambert_grey(Surfel surfel, Point ray, Point light) {
  const Point to_light = minus(light, scaled(ray, surfel.depth));
  const float cosine =
      dot_product(surfel.normal, to_light) * rsqrtf(dot_product(to_light, to_light) + 1e-12f);
  const float grey = fminf(fmaxf(cosine, 0.0f) + kAmbientLight, 1.0f) * 255.0f;
  return (uchar)(surfel.depth > 0.0f ? grey : 0.0f);
}

END_SHARED_CODE
