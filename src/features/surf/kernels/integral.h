// The planes of sums and of quads: first along the rows, then down the columns.
#pragma once

#include "features/surf/kernels/layout.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kSurfStripWidth, 8);
INT_CONSTANT(kSurfStripParts, kMaxGroupSize / kSurfStripWidth);

typedef struct ALIGNED_16 {
  uint words[4];
} SurfWords;

// A group owns a row, and a work-item four pixels of it at a time.
KERNEL integrate_rows(const GLOBAL SurfBatchParams* batch, const GLOBAL SurfImage* images,
                      const GLOBAL SurfTile* tiles, const GLOBAL uchar* input,
                      GLOBAL uint* integral, GLOBAL uint* quads) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  for (int index = group_id(); index < batch->rows_end; index += group_count()) {
    const SurfTile tile = tiles[index];
    const SurfImage image = images[tile.image];
    const bool is_mask = tile.level != 0;
    const GLOBAL uchar* row =
        input + (is_mask ? image.mask_pixels : image.pixels) + tile.y * image.width;
    const GLOBAL uchar* below = row + (tile.y + 1 < image.height ? image.width : 0);
    const int start = (is_mask ? image.mask_integral : image.integral) + tile.y * image.pitch;
    int carried = 0;
    for (int first = 0; first < image.pitch; first += 4 * kMaxGroupSize) {
      const int x = first + 4 * item_id();
      uint pairs[5];
      UNROLL for (int i = 0; i < 5; ++i) {
        const int column = min_int(x + i, image.width - 1);
        pairs[i] = row[column] | (uint)below[column] << 16;
      }
      SurfWords four_quads;
      SurfWords four_sums;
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
      if (x < image.pitch) {
        ((GLOBAL SurfWords*)integral)[(start + image.pitch + x) / 4] = four_sums;
        if (!is_mask) ((GLOBAL SurfWords*)quads)[(start + x) / 4] = four_quads;
      }
    }
  }
}

// A group owns a strip of columns, and a work-item a part of one column.
KERNEL integrate_columns(const GLOBAL SurfBatchParams* batch, const GLOBAL SurfImage* images,
                         const GLOBAL SurfTile* tiles, GLOBAL uint* integral) {
  await_earlier_launches();
  LOCAL_STORAGE uint part_sums[kMaxGroupSize];
  const int lane = item_id() % kSurfStripWidth;
  const int part = item_id() / kSurfStripWidth;
  for (int index = batch->rows_end + group_id(); index < batch->columns_end;
       index += group_count()) {
    const SurfTile tile = tiles[index];
    const SurfImage image = images[tile.image];
    GLOBAL uint* column =
        integral + (tile.level != 0 ? image.mask_integral : image.integral) + tile.x + lane;
    const int rows = divide_up(image.height, kSurfStripParts);
    const int first = 1 + part * rows;
    const int end = min_int(first + rows, image.height + 1);
    uint sum = 0;
    for (int y = first; y < end; ++y) sum += column[y * image.pitch];
    group_barrier();
    part_sums[item_id()] = sum;
    group_barrier();
    sum = 0;
    for (int above = 0; above < part; ++above) sum += part_sums[above * kSurfStripWidth + lane];
    if (first == 1) column[0] = 0;
    // Loads come in runs, or each would wait for the store before it.
    for (int y = first; y < end; y += 8) {
      uint run[8];
      UNROLL for (int i = 0; i < 8; ++i) run[i] = y + i < end ? column[(y + i) * image.pitch] : 0;
      UNROLL for (int i = 0; i < 8; ++i) {
        sum += run[i];
        if (y + i < end) column[(y + i) * image.pitch] = sum;
      }
    }
  }
}

END_SHARED_CODE
