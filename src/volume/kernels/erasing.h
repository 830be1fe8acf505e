// Takes the surface out of the parts of blocks that are known to be empty.
#pragma once

#include "rgbd/kernels/color.h"
#include "volume/kernels/blocks.h"

BEGIN_SHARED_CODE

// Bit x + 2 y + 4 z of `octants` stands for that eighth of the block.
typedef struct {
  int slot;
  int octants;
} Erasure;
ASSERT_SIZE(Erasure, 8);

// Only what is inside a solid becomes unseen. The rest may be the front of a surface next door.
DEVICE void erase_voxel(GLOBAL Voxel* voxels, GLOBAL PackedColor* colors, int has_color,
                        Erasure erasure, int voxel) {
  const int octant = (voxel >> 2 & 1) | (voxel >> 4 & 2) | (voxel >> 6 & 4);
  const size_t at = (size_t)erasure.slot * kBlockVoxels + voxel;
  if ((erasure.octants >> octant & 1) == 0 || voxel_distance(voxels[at]) >= 0) return;
  voxels[at] = 0;
  if (has_color) colors[at] = 0;
}

typedef struct {
  int count;
  int has_color;
} EraseParams;
ASSERT_SIZE(EraseParams, 8);

// A group owns a block at a time.
KERNEL erase_blocks(const GLOBAL EraseParams* params, const GLOBAL Erasure* erasures,
                    GLOBAL Voxel* voxels, GLOBAL PackedColor* colors) {
  await_earlier_launches();
  for (int index = group_id(); index < params->count; index += group_count()) {
    for (int voxel = item_id(); voxel < kBlockVoxels; voxel += group_size())
      erase_voxel(voxels, colors, params->has_color, erasures[index], voxel);
  }
}

END_SHARED_CODE
