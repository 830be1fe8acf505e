// The integral image (summed-area table), by prefix sums along the rows and then down the columns.
//
// Entry (x, y) is the sum of all pixels above and to the left of it, so there is one more row and
// column than in the image. Sums wrap modulo 2^32, which leaves a box's sum right if that fits.
//
// The row pass also writes a plane of quads, with which bilinear sampling takes one load. Quad
// (x, y) packs the pixels (x, y), (x + 1, y), (x, y + 1) and (x + 1, y + 1), low byte first.
//
// Both passes contain barriers, so all kGroupSize work-items of a group must call them. They
// are always inlined, because PoCL can give an outlined function its own copy of a local array.
#pragma once

#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

// The columns that a group sums at once. The pitch is a multiple of it.
INT_CONSTANT(kIntegralStripWidth, 8);
// Each column is cut into this many parts, one for each work-item.
INT_CONSTANT(kIntegralStripParts, kGroupSize / kIntegralStripWidth);

typedef struct ALIGNED_16 {
  uint words[4];
} FourWords;

// The row pass for one image row, of which a work-item owns four pixels at a time. `below` is the
// next row, or the same one at the bottom. The quads go to index `start`, and the sums one row
// further on. A mask has no quads, and its pixels count as 0 or 1.
__attribute__((always_inline)) DEVICE void integrate_row(const GLOBAL uchar* row,
                                                         const GLOBAL uchar* below, int width,
                                                         int pitch, bool is_mask, int start,
                                                         GLOBAL uint* integral, GLOBAL uint* quads,
                                                         LOCAL int* scratch) {
  int carried = 0;
  for (int first = 0; first < pitch; first += 4 * kGroupSize) {
    const int x = first + 4 * item_id();
    uint pairs[5];
    UNROLL for (int i = 0; i < 5; ++i) {
      const int column = min_int(x + i, width - 1);
      pairs[i] = row[column] | (uint)below[column] << 16;
    }
    FourWords four_quads;
    FourWords four_sums;
    int own = 0;
    UNROLL for (int i = 0; i < 4; ++i) {
      four_quads.words[i] = pairs[i] | pairs[i + 1] << 8;
      four_sums.words[i] = own;
      own += min_int(pairs[i] & 255, is_mask ? 1 : 255);
    }
    int total;
    const int before = carried + group_exclusive_scan(own, scratch, &total);
    carried += total;
    UNROLL for (int i = 0; i < 4; ++i) four_sums.words[i] += before;
    if (x < pitch) {
      ((GLOBAL FourWords*)integral)[(start + pitch + x) / 4] = four_sums;
      if (!is_mask) ((GLOBAL FourWords*)quads)[(start + x) / 4] = four_quads;
    }
  }
}

// The column pass for one strip. Work-item `part * kIntegralStripWidth + lane` owns that part of
// the strip's column `lane`, whose top is `column`. `part_sums` holds a word for each work-item.
__attribute__((always_inline)) DEVICE void integrate_column(GLOBAL uint* column, int height,
                                                            int pitch, int lane, int part,
                                                            LOCAL uint* part_sums) {
  const int rows = divide_up(height, kIntegralStripParts);
  const int first = 1 + part * rows;
  const int end = min_int(first + rows, height + 1);
  uint sum = 0;
  for (int y = first; y < end; ++y) sum += column[y * pitch];
  group_barrier();
  part_sums[item_id()] = sum;
  group_barrier();
  sum = 0;
  for (int above = 0; above < part; ++above) sum += part_sums[above * kIntegralStripWidth + lane];
  if (first == 1) column[0] = 0;
  // Loads are issued eight at a time, since each would otherwise wait for the store before it.
  for (int y = first; y < end; y += 8) {
    uint run[8];
    UNROLL for (int i = 0; i < 8; ++i) run[i] = y + i < end ? column[(y + i) * pitch] : 0;
    UNROLL for (int i = 0; i < 8; ++i) {
      sum += run[i];
      if (y + i < end) column[(y + i) * pitch] = sum;
    }
  }
}

END_SHARED_CODE
