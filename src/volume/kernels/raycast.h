// Kernels that render the open view of the volume.
#pragma once

#include "volume/kernels/fusion.h"

BEGIN_SHARED_CODE

// A team owns one visible block at a time, and its lanes share the block's tiles. Widens each
// tile's depth range to take in the block.
KERNEL bound_rays(const GLOBAL VolumeParams* params, const GLOBAL GridPlacement* placement,
                  const GLOBAL BlockCounts* counts, const GLOBAL Block* visible,
                  GLOBAL RayBounds* bounds) {
  await_earlier_launches();
  const int tiles_across = divide_up(params->ray_camera.width, kBoundsTile);
  for (int index = global_id() / kTeamSize; index < counts->visible_blocks;
       index += global_size() / kTeamSize) {
    const Footprint footprint =
        block_footprint(params, placement->grid_from_camera, visible[index]);
    const int lane = item_id() % kTeamSize;
    for (int y = footprint.first_y + lane / 8; y <= footprint.last_y; y += 4) {
      for (int x = footprint.first_x + lane % 8; x <= footprint.last_x; x += 8) {
        atomic_min_int(&bounds[y * tiles_across + x].nearest, footprint.nearest);
        atomic_max_int(&bounds[y * tiles_across + x].farthest, footprint.farthest);
      }
    }
  }
}

// The open view's voxels, addressed from the grid's corner.
typedef struct {
  const GLOBAL int* grid;
  const GLOBAL Voxel* voxels;
  int side;
  float voxels_per_unit;
} Field;

DEVICE int slot_at(Field field, int x, int y, int z) {
  return field.grid[((z >> 3) * field.side + (y >> 3)) * field.side + (x >> 3)];
}

DEVICE Voxel voxel_in(Field field, int slot, int x, int y, int z) {
  return field.voxels[voxel_index(slot, x, y, z)];
}

// Stands for the distance where a voxel has never been seen.
CONSTANT float kUnseen = 1e9f;

// The trilinear distance in voxels, or kUnseen.
DEVICE float interpolate(Field field, Point at) {
  const Point centred = minus(at, point(0.5f, 0.5f, 0.5f));
  const int x = (int)centred.x;
  const int y = (int)centred.y;
  const int z = (int)centred.z;
  const Point fraction = minus(centred, point((float)x, (float)y, (float)z));
  float sum = 0.0f;
  int min_weight = 0xffff;
  UNROLL for (int corner = 0; corner < 8; ++corner) {
    const int dx = corner & 1;
    const int dy = corner >> 1 & 1;
    const int dz = corner >> 2;
    const int slot = slot_at(field, x + dx, y + dy, z + dz);
    const Voxel voxel = voxel_in(field, slot, x + dx, y + dy, z + dz);
    min_weight = min_int(min_weight, voxel_weight(voxel));
    sum += (float)voxel_distance(voxel) * (dx ? fraction.x : 1.0f - fraction.x) *
           (dy ? fraction.y : 1.0f - fraction.y) * (dz ? fraction.z : 1.0f - fraction.z);
  }
  return min_weight > 0 ? sum * field.voxels_per_unit : kUnseen;
}

// The depth that the ray gains before it leaves its block through a face across this axis.
DEVICE float depth_to_face(float at, float direction) {
  const float within = at - floorf(at * 0.125f) * 8.0f;
  return (direction > 0.0f ? 8.0f - within : within) / fmaxf(fabsf(direction), 1e-6f);
}

// A ray, in voxels of the grid. Its parameter is the depth, in voxels too.
typedef struct {
  Point origin, direction;
} Ray;

DEVICE Point along(Ray ray, float depth) { return plus(ray.origin, scaled(ray.direction, depth)); }

// Sphere tracing on nearest-voxel distances, skipping empty blocks, until the distance turns
// negative. Returns the depth of the zero crossing by linear interpolation, or 0.
DEVICE float march(Field field, Ray ray, float depth, float end) {
  float last_depth = 0.0f;
  float last_distance = 0.0f;
  while (depth < end) {
    const Point at = along(ray, depth);
    const int x = (int)at.x;
    const int y = (int)at.y;
    const int z = (int)at.z;
    const int slot = slot_at(field, x, y, z);
    if (slot == kEmptySlot) {
      last_distance = 0.0f;
      depth +=
          fminf(fminf(depth_to_face(at.x, ray.direction.x), depth_to_face(at.y, ray.direction.y)),
                depth_to_face(at.z, ray.direction.z)) +
          kBlockExitMargin;
      continue;
    }
    const Voxel voxel = voxel_in(field, slot, x, y, z);
    const float distance = (float)voxel_distance(voxel) * field.voxels_per_unit;
    if (voxel_weight(voxel) > 0 && distance <= 0.0f && last_distance > 0.0f) {
      return last_depth + (depth - last_depth) * last_distance / (last_distance - distance);
    }
    last_depth = depth;
    last_distance = distance;
    depth += voxel_weight(voxel) > 0 ? fmaxf(fabsf(distance) * kStepFraction, 1.0f) : kUnseenStep;
  }
  return 0.0f;
}

// One secant step on the trilinear field. Returns the surface's depth, or 0.
DEVICE float refine(Field field, Ray ray, float crossing) {
  // Any nearer, and a sample or the answer could fall behind the camera.
  if (crossing <= kMaxSecantCorrection) return 0.0f;
  const float first = interpolate(field, along(ray, crossing));
  if (first == kUnseen) return 0.0f;
  const float spacing = fminf(fmaxf(fabsf(first), kMinSecantStep), kMaxSecantStep);
  const float step = first > 0.0f ? spacing : -spacing;
  const float second = interpolate(field, along(ray, crossing + step));
  const float slope = (first - second) / step;
  if (second == kUnseen || fabsf(first) >= kMaxSecantCorrection * slope) return 0.0f;
  return crossing + first / slope;
}

// A team owns 8x4 pixels of one tile at a time, and a work-item one ray. Writes each pixel's depth
// in metres. With `guided`, each ray starts just in front of the frame's reading.
KERNEL cast_rays(const GLOBAL VolumeParams* params, const GLOBAL Motion* motion,
                 const GLOBAL GridPlacement* placement, const GLOBAL BlockCounts* counts,
                 const GLOBAL int* grid, const GLOBAL Voxel* voxels, const GLOBAL RayBounds* bounds,
                 const GLOBAL uchar* frame, int guided, GLOBAL float* depths) {
  await_earlier_launches();
  if (!motion->accepted || has_overflowed(params, counts)) return;
  const Pinhole camera = params->ray_camera;
  const Field field = {grid, voxels, params->grid_side, 1.0f / params->truncation.units_per_voxel};
  const float voxels_per_metre = 1.0f / params->voxel_size;
  const int tiles_across = divide_up(camera.width, kBoundsTile);
  const int tile_pixels = kBoundsTile * kBoundsTile;
  for (int index = global_id(); index < tile_count(camera) * tile_pixels; index += global_size()) {
    const int tile = index / tile_pixels;
    const int x = tile % tiles_across * kBoundsTile + index % kBoundsTile;
    const int y = tile / tiles_across * kBoundsTile + index % tile_pixels / kBoundsTile;
    if (x >= camera.width || y >= camera.height) continue;
    float start = fmaxf((float)bounds[tile].nearest, params->depth.nearest * voxels_per_metre);
    const float end =
        fminf((float)bounds[tile].farthest, params->depth.farthest * voxels_per_metre);
    if (guided) {
      const int ratio = (int)rintf(params->camera.fx * camera.inverse_fx);
      const float reading =
          read_depth(frame, params->depth, (y * params->camera.width + x) * ratio);
      start =
          fmaxf(start, (reading - kGuidedStartMargin * truncation_at(params->truncation, reading)) *
                           voxels_per_metre);
    }
    const Rigid grid_from_camera = placement->grid_from_camera;
    const Ray ray = {scaled(grid_from_camera.shift, voxels_per_metre),
                     rotated(grid_from_camera, ray_through(camera, (float)x, (float)y))};
    const float depth = refine(field, ray, march(field, ray, start, end));
    depths[y * camera.width + x] = depth * params->voxel_size;
  }
}

// A work-item owns one pixel at a time. Makes surfels from the depths.
KERNEL compute_normals(const GLOBAL VolumeParams* params, const GLOBAL Motion* motion,
                       const GLOBAL BlockCounts* counts, const GLOBAL float* depths,
                       GLOBAL Surfel* surface) {
  await_earlier_launches();
  if (!motion->accepted || has_overflowed(params, counts)) return;
  const Pinhole camera = params->ray_camera;
  for (int pixel = global_id(); pixel < camera.width * camera.height; pixel += global_size()) {
    surface[params->surface_offset + pixel] = surfel_at(depths, camera, pixel);
  }
}

// A work-item owns one pixel at a time. `light` is in the camera's frame.
KERNEL render_lambert(const GLOBAL VolumeParams* params, const GLOBAL Surfel* surface,
                      const GLOBAL Point* light, GLOBAL uchar* greys) {
  await_earlier_launches();
  const Pinhole camera = params->ray_camera;
  for (int pixel = global_id(); pixel < camera.width * camera.height; pixel += global_size()) {
    greys[pixel] = lambert_grey(surface[pixel], ray_of_pixel(camera, pixel), *light);
  }
}

END_SHARED_CODE
