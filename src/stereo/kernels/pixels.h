// From the blocks' disparities to each pixel's.
#pragma once

#include "runtime/dialect/group.h"
#include "stereo/kernels/block_maths.h"

BEGIN_SHARED_CODE

// A block as a pixel sees it, packed so that the least is the one to take: 8 bits for how unlike
// the pixel it is, and below them two for which it is.
DEVICE int likeness_key(int pixel, int grey, bool is_eligible, int which) {
  return is_eligible ? abs_int(pixel - grey) << 2 | which : kNoVote;
}

DEVICE int pull_towards(int chosen, int other, int weight) {
  const int tolerance = kSurfaceTolerance * (kFineUnits / kCoarseUnits);
  return abs_int(other - chosen) <= tolerance ? weight * (other - chosen) : 0;
}

// A pixel lies among four blocks: its own, and those beside, above or below, and across from it. It
// takes the surface of the one that looks most like it, and interpolates on that surface.
// Returns which block that is, in this order.
DEVICE int choose_block(int pixel, const int* greys, const int* fines) {
  const int own = likeness_key(pixel, greys[0], true, 0);
  const int beside = likeness_key(pixel, greys[1], fines[1] != kNoDisparity, 1);
  const int stacked = likeness_key(pixel, greys[2], fines[2] != kNoDisparity, 2);
  const int across = likeness_key(pixel, greys[3], fines[3] != kNoDisparity, 3);
  return min_int(min_int(own, beside), min_int(stacked, across)) & 3;
}

DEVICE int pick(const int* values, int which) {
  const int first = which == 0 ? values[0] : values[1];
  const int second = which == 2 ? values[2] : values[3];
  return which < 2 ? first : second;
}

DEVICE int interpolate_disparity(int chosen, const int* fines) {
  const int pulls = pull_towards(chosen, fines[0], 9) + pull_towards(chosen, fines[1], 3) +
                    pull_towards(chosen, fines[2], 3) + pull_towards(chosen, fines[3], 1);
  return (16 * chosen + pulls + 8) >> 4;
}

// It gives the output's value for a pixel: its disparity or its depth.
DEVICE float output_value(int fine, float focal_baseline, float disparity_offset) {
  const float disparity = (float)fine * (1.0f / (float)kFineUnits);
  const float total = disparity + disparity_offset;
  const float depth = fine >= 0 && total > 0.0f ? focal_baseline / total : 0.0f;
  return focal_baseline != 0.0f ? depth : fine >= 0 ? disparity : INFINITY;
}

// A work-item owns a pixel at a time. `matched` counts those that are not holes.
KERNEL write_pixels(const GLOBAL StereoParams* params, const GLOBAL uchar* images,
                    const GLOBAL uchar* greys, const GLOBAL BlockDepth* blocks,
                    GLOBAL float* values, GLOBAL uchar* confidences, GLOBAL int* matched) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int width = params->width;
  int count = 0;
  for (int pixel = global_id(); pixel < width * params->height; pixel += global_size()) {
    const int x = pixel % width;
    const int y = pixel / width;
    int looks[4];
    int fines[4];
    int trusts[4];
    UNROLL for (int which = 0; which < 4; ++which) {
      const int index = block_index(params->pitch, x / 2 + which % 2 * (x % 2 * 2 - 1),
                                    y / 2 + which / 2 * (y % 2 * 2 - 1));
      const BlockDepth block = blocks[index];
      looks[which] = greys[index];
      fines[which] = block.fine;
      trusts[which] = block.confidence;
    }
    const int chosen = choose_block(images[pixel], looks, fines);
    const int fine = interpolate_disparity(pick(fines, chosen), fines);
    values[pixel] = output_value(fine, params->focal_baseline, params->disparity_offset);
    confidences[pixel] = (uchar)pick(trusts, chosen);
    count += fine >= 0 ? 1 : 0;
  }
  int total = 0;
  group_exclusive_scan(count, scratch, &total);
  if (item_id() == 0) atomic_add_int(matched, total);
}

END_SHARED_CODE
