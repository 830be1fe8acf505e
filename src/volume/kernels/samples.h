// The field at any point of the map, for kernels and the CPU back end. The view's grid covers only
// what a camera sees, so these find their blocks in a hash table that the host builds on demand.
#pragma once

#include "volume/kernels/blocks.h"

BEGIN_SHARED_CODE

typedef struct {
  float voxel_size;
  float metres_per_unit;  // The scale of a stored distance.
  int table_mask;         // The table's size is a power of two, and it is at most half full.
  int count;              // The number of points.
} SampleParams;
ASSERT_SIZE(SampleParams, 16);

// It has the layout of the public FieldSample.
typedef struct {
  float distance;
  Point gradient;
  float weight;
} FieldValue;
ASSERT_SIZE(FieldValue, 20);

// The block's entry in the spatial hash, or else the empty entry that it would take, by linear
// probing. The primes are those of Teschner et al. 2003.
DEVICE int find_hash_entry(const GLOBAL Block* table, int mask, int x, int y, int z) {
  const uint hash = (uint)x * 73856093U ^ (uint)y * 19349663U ^ (uint)z * 83492791U;
  for (int entry = (int)(hash & (uint)mask);; entry = (entry + 1) & mask) {
    const Block block = table[entry];
    if (block.slot == kEmptySlot || (block.x == x && block.y == y && block.z == z)) return entry;
  }
}

DEVICE Voxel look_up_voxel(const GLOBAL Block* table, int mask, const GLOBAL Voxel* voxels, int x,
                           int y, int z) {
  const int slot = table[find_hash_entry(table, mask, x >> 3, y >> 3, z >> 3)].slot;
  return voxels[voxel_index(slot, x, y, z)];
}

// Beyond this many voxels from the origin, a float cannot tell one block from the next.
CONSTANT float kMaxSampleDistance = 1e9f;

// The trilinear distance and its gradient, or all 0 unless all eight voxels have been seen.
DEVICE FieldValue sample_at(SampleParams params, const GLOBAL Block* table,
                            const GLOBAL Voxel* voxels, Point position) {
  const FieldValue unseen = {0.0f, {0.0f, 0.0f, 0.0f}, 0.0f};
  const Point at = minus(scaled(position, 1.0f / params.voxel_size), point(0.5f, 0.5f, 0.5f));
  // NaN fails this too.
  const bool in_range = fabsf(at.x) + fabsf(at.y) + fabsf(at.z) < kMaxSampleDistance;
  if (!in_range) return unseen;
  const Point low = point(floorf(at.x), floorf(at.y), floorf(at.z));
  const Point fraction = minus(at, low);
  float sum = 0.0f;
  Point slope = point(0.0f, 0.0f, 0.0f);
  int min_weight = 0xffff;
  UNROLL for (int corner = 0; corner < 8; ++corner) {
    const int dx = corner & 1;
    const int dy = corner >> 1 & 1;
    const int dz = corner >> 2;
    const Voxel voxel = look_up_voxel(table, params.table_mask, voxels, (int)low.x + dx,
                                      (int)low.y + dy, (int)low.z + dz);
    if (voxel == 0) return unseen;
    min_weight = min_int(min_weight, voxel_weight(voxel));
    const float distance = (float)voxel_distance(voxel) * params.metres_per_unit;
    const Point weights =
        point(dx ? fraction.x : 1.0f - fraction.x, dy ? fraction.y : 1.0f - fraction.y,
              dz ? fraction.z : 1.0f - fraction.z);
    sum += distance * weights.x * weights.y * weights.z;
    slope = plus(slope, point((dx ? distance : -distance) * weights.y * weights.z,
                              (dy ? distance : -distance) * weights.x * weights.z,
                              (dz ? distance : -distance) * weights.x * weights.y));
  }
  const FieldValue sample = {sum, scaled(slope, 1.0f / params.voxel_size), (float)min_weight};
  return sample;
}

// A work-item owns one point at a time.
KERNEL sample_field(const GLOBAL SampleParams* params, const GLOBAL Block* table,
                    const GLOBAL Voxel* voxels, const GLOBAL Point* points,
                    GLOBAL FieldValue* samples) {
  await_earlier_launches();
  for (int index = global_id(); index < params->count; index += global_size()) {
    samples[index] = sample_at(*params, table, voxels, points[index]);
  }
}

END_SHARED_CODE
