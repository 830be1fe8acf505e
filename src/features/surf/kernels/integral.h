// Builds the integral images and quads of a batch: first along the rows, then down the columns.
#pragma once

#include "features/surf/kernels/layout.h"
#include "imgproc/kernels/integral_image.h"

BEGIN_SHARED_CODE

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
    integrate_row(row, below, image.width, image.pitch, is_mask, start, integral, quads, scratch);
  }
}

// A group owns a strip of columns, and a work-item a part of one column.
KERNEL integrate_columns(const GLOBAL SurfBatchParams* batch, const GLOBAL SurfImage* images,
                         const GLOBAL SurfTile* tiles, GLOBAL uint* integral) {
  await_earlier_launches();
  LOCAL_STORAGE uint part_sums[kMaxGroupSize];
  const int lane = item_id() % kIntegralStripWidth;
  const int part = item_id() / kIntegralStripWidth;
  for (int index = batch->rows_end + group_id(); index < batch->columns_end;
       index += group_count()) {
    const SurfTile tile = tiles[index];
    const SurfImage image = images[tile.image];
    GLOBAL uint* column =
        integral + (tile.level != 0 ? image.mask_integral : image.integral) + tile.x + lane;
    integrate_column(column, image.height, image.pitch, lane, part, part_sums);
  }
}

END_SHARED_CODE
