// The field at any point of the map, for kernels and the CPU back end. The view's grid covers only
// what a camera sees, so these find their blocks in a hash table that the host builds on demand.
#pragma once

#include "volume/kernels/blocks.h"

BEGIN_SHARED_CODE

typedef struct {
  float voxel_size;
  float metres_per_unit;  // Of a stored distance.
  int table_mask;         // The table's size is a power of two, and it is at most half full.
  int count;              // Of points.
} SampleParams;
ASSERT_SIZE(SampleParams, 16);

// The public FieldSample.
typedef struct {
  float distance;
  Point gradient;
  float weight;
} FieldValue;
ASSERT_SIZE(FieldValue, 20);

// Where the block is in the table, or else the empty entry that it would take. The primes are those
// of Teschner et al. 2003.
DEVICE int table_entry(const GLOBAL Block* table, int mask, int x, int y, int z) {
  const uint hash = (uint)x * 73856093U ^ (uint)y * 19349663U ^ (uint)z * 83492791U;
  for (int entry = (int)(hash & (uint)mask);; entry = (entry + 1) & mask) {
    const Block block = table[entry];
    if (block.slot == kEmptySlot || (block.x == x && block.y == y && block.z == z)) return entry;
  }
}

DEVICE Voxel voxel_of_world(const GLOBAL Block* table, int mask, const GLOBAL Voxel* voxels, int x,
                            int y, int z) {
  const int slot = table[table_entry(table, mask, x >> 3, y >> 3, z >> 3)].slot;
  return voxels[voxel_index(slot, x, y, z)];
}

// Beyond this many voxels from the origin, a float cannot tell one block from the next.
CONSTANT float kFarthestSample = 1e9f;

DEVICE FieldValue sample_at(SampleParams request, const GLOBAL Block* table,
                            const GLOBAL Voxel* voxels, Point place) {
  const FieldValue unseen = {0.0f, {0.0f, 0.0f, 0.0f}, 0.0f};
  const Point at = minus(scaled(place, 1.0f / request.voxel_size), point(0.5f, 0.5f, 0.5f));
  // NaN fails this too.
  const bool reachable = fabsf(at.x) + fabsf(at.y) + fabsf(at.z) < kFarthestSample;
  if (!reachable) return unseen;
  const Point low = point(floorf(at.x), floorf(at.y), floorf(at.z));
  const Point part = minus(at, low);
  float sum = 0.0f;
  Point slope = point(0.0f, 0.0f, 0.0f);
  int least_weight = 0xffff;
  UNROLL for (int corner = 0; corner < 8; ++corner) {
    const int dx = corner & 1;
    const int dy = corner >> 1 & 1;
    const int dz = corner >> 2;
    const Voxel voxel = voxel_of_world(table, request.table_mask, voxels, (int)low.x + dx,
                                       (int)low.y + dy, (int)low.z + dz);
    if (voxel == 0) return unseen;
    least_weight = min_int(least_weight, voxel_weight(voxel));
    const float distance = (float)voxel_distance(voxel) * request.metres_per_unit;
    const Point share = point(dx ? part.x : 1.0f - part.x, dy ? part.y : 1.0f - part.y,
                              dz ? part.z : 1.0f - part.z);
    sum += distance * share.x * share.y * share.z;
    slope = plus(slope, point((dx ? distance : -distance) * share.y * share.z,
                              (dy ? distance : -distance) * share.x * share.z,
                              (dz ? distance : -distance) * share.x * share.y));
  }
  const FieldValue sample = {sum, scaled(slope, 1.0f / request.voxel_size), (float)least_weight};
  return sample;
}

// A work-item owns one point at a time.
KERNEL sample_field(const GLOBAL SampleParams* request, const GLOBAL Block* table,
                    const GLOBAL Voxel* voxels, const GLOBAL Point* points,
                    GLOBAL FieldValue* samples) {
  await_earlier_launches();
  for (int index = global_id(); index < request->count; index += global_size()) {
    samples[index] = sample_at(*request, table, voxels, points[index]);
  }
}

END_SHARED_CODE
