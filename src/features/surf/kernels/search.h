// Finds the blobs. A group owns a tile of one octave, and goes through its layers with the last
// three in local memory. A work-item owns every eighth cell of a column.
#pragma once

#include "features/common/kernels/ranking.h"
#include "features/surf/kernels/blob_maths.h"

BEGIN_SHARED_CODE

// In cells. It includes a halo of one cell, which belongs to the neighbouring tiles.
INT_CONSTANT(kSurfTileSide, 32);
INT_CONSTANT(kSurfTileCells, kSurfTileSide* kSurfTileSide);

DEVICE bool exceeds_neighbors(float value, const LOCAL float* at) {
  const float sides = fmaxf(fmaxf(at[-1], at[1]), fmaxf(at[-kSurfTileSide], at[kSurfTileSide]));
  const float corners = fmaxf(fmaxf(at[-kSurfTileSide - 1], at[-kSurfTileSide + 1]),
                              fmaxf(at[kSurfTileSide - 1], at[kSurfTileSide + 1]));
  return value > fmaxf(sides, corners);
}

// A work-item owns one bin at a time.
KERNEL clear_blobs(const GLOBAL RankingParams* ranking, GLOBAL KeypointCounts* counts,
                   GLOBAL int* bins, GLOBAL SurfCounters* counters) {
  await_earlier_launches();
  clear_ranking(ranking, counts, bins);
  if (global_id() == 0) counters->long_bands = counters->short_bands = counters->bands_taken = 0;
}

// A group owns one tile at a time, and appends its maxima to `blobs` in no fixed order.
KERNEL find_blobs(SurfParams params, const GLOBAL SurfTables* tables,
                  const GLOBAL SurfBatchParams* batch, const GLOBAL SurfImage* images,
                  const GLOBAL SurfTile* tiles, const GLOBAL uint* integral,
                  const GLOBAL RankingParams* ranking, GLOBAL KeypointCounts* counts,
                  GLOBAL int* bins, GLOBAL BatchKeypoint* blobs) {
  await_earlier_launches();
  LOCAL_STORAGE float responses[3 * kSurfTileCells];
  const int column = item_id() % kSurfTileSide;
  for (int index = batch->columns_end + group_id(); index < batch->search_end;
       index += group_count()) {
    const SurfTile tile = tiles[index];
    const SurfImage image = images[tile.image];
    const int octave = tile.level;
    const int cells_across = image.width >> octave;
    const int cells_down = image.height >> octave;
    const int x = tile.x - 1 + column;
    for (int layer = 0; layer < params.layers + 2; ++layer) {
      const SurfFilter filter = tables->filters[octave][layer];
      const int last_x = cells_across - 1 - filter.radius;
      const int last_y = cells_down - 1 - filter.radius;
      LOCAL float* larger = responses + layer % 3 * kSurfTileCells;
      group_barrier();
      for (int cell = item_id(); cell < kSurfTileCells; cell += kGroupSize) {
        const int y = tile.y - 1 + cell / kSurfTileSide;
        if (min_int(x, y) < filter.radius || x > last_x || y > last_y) continue;
        const int corner = image.integral + filter_corner(filter, octave, image.pitch, x, y);
        larger[cell] = blob_response(hessian_at(integral, corner, image.pitch, filter));
      }
      group_barrier();

      const bool searches =
          layer >= 2 && column > 0 && column < kSurfTileSide - 1 && x > filter.radius && x < last_x;
      const LOCAL float* middle = responses + (layer + 2) % 3 * kSurfTileCells;
      const LOCAL float* smaller = responses + (layer + 1) % 3 * kSurfTileCells;
      for (int cell = item_id() + kSurfTileSide; searches && cell < kSurfTileCells - kSurfTileSide;
           cell += kGroupSize) {
        const int y = tile.y - 1 + cell / kSurfTileSide;
        if (y <= filter.radius || y >= last_y) continue;
        const float value = middle[cell];
        if (value <= fmaxf(params.threshold, fmaxf(smaller[cell], larger[cell])) ||
            !exceeds_neighbors(value, middle + cell) || !exceeds_neighbors(value, smaller + cell) ||
            !exceeds_neighbors(value, larger + cell)) {
          continue;
        }
        float cube[27];
        UNROLL for (int i = 0; i < 9; ++i) {
          const int at = cell + (i / 3 - 1) * kSurfTileSide + i % 3 - 1;
          cube[i] = smaller[at];
          cube[9 + i] = middle[at];
          cube[18 + i] = larger[at];
        }
        BatchKeypoint blob;
        blob.image = tile.image;
        if (refine_blob(integral, image, tables->filters[octave][layer - 1], octave, x, y, cube,
                        &blob.keypoint)) {
          add_keypoint(blob, ranking->capacity, counts, bins, blobs);
        }
      }
    }
  }
}

END_SHARED_CODE
