// Builds the Gaussian planes. One list holds every launch's tiles, and `stage_ends` has where each
// launch's end. A blur's launch makes one plane in each octave that is under way.
#pragma once

#include "features/common/kernels/ranking.h"
#include "features/sift/kernels/layout.h"
#include "imgproc/kernels/border.h"
#include "imgproc/kernels/sampling.h"

BEGIN_SHARED_CODE

// The tiles of the first launch come first, then those of the search, then each blur's.
enum { kSiftLoadStage, kSiftSearchStage, kSiftFirstBlurStage };

// A tile's rows, and its columns with the halo that a blur needs.
INT_CONSTANT(kSiftTileRows, 16);
INT_CONSTANT(kSiftTileColumns, 256);
INT_CONSTANT(kSiftTileQuads, kSiftTileColumns / 4);

DEVICE int blur_quads(int radius) { return radius / 2 + 1; }

// The columns that a tile of a blur gives. They start on a 32-byte sector.
DEVICE int blur_tile_width(int radius) { return (kSiftTileQuads - blur_quads(radius)) / 2 * 8; }

// Fills a plane from the image, which is doubled for octave -1, or from a seed. A group owns one
// tile at a time, and a work-item a column. It also clears the counts and the claims of the search.
KERNEL load_planes(SiftParams params, const GLOBAL SiftLevel* levels, const GLOBAL SiftTile* tiles,
                   const GLOBAL int* stage_ends, const GLOBAL uchar* input, GLOBAL float* pyramid,
                   const GLOBAL RankingParams* ranking, GLOBAL KeypointCounts* counts,
                   GLOBAL int* bins, GLOBAL int* extremum_count, const GLOBAL int* claim_words,
                   GLOBAL int* claims) {
  await_earlier_launches();
  clear_ranking(ranking, counts, bins);
  if (global_id() == 0) *extremum_count = 0;
  for (int word = global_id(); word < *claim_words; word += global_size()) claims[word] = 0;

  for (int index = group_id(); index < stage_ends[kSiftLoadStage]; index += group_count()) {
    const SiftTile tile = tiles[index];
    const SiftLevel level = levels[tile.level];
    const PackedImage image = {level.pixels, level.image_width, level.image_height};
    const float step = level.octave < 0 ? 0.5f : 1.0f;
    const float shift = level.octave < 0 && params.precise_upscale == 0 ? -0.25f : 0.0f;
    const int end_x = min_int(tile.x + kSiftTileColumns, level.width);
    const int end_y = min_int(tile.y + kSiftTileRows, level.rows);
    GLOBAL float* plane = pyramid + level.planes + tile.plane * level.plane_size;
    for (int x = tile.x + item_id(); x < end_x; x += kGroupSize) {
      for (int row = tile.y; row < end_y; ++row) {
        const int y = level.top + row;
        plane[row * level.pitch + x] =
            level.source == kSiftFromSeed
                ? pyramid[level.seed + y * level.pitch + x]
                : sample_bilinear(input, image,
                                  image_point((float)x * step + shift, (float)y * step + shift));
      }
    }
  }
}

// Blurs a column of a tile. `row_starts` has the offsets of the rows that it reads.
DEVICE void blur_down(const GLOBAL float* column, const LOCAL int* row_starts,
                      const LOCAL FloatQuad* weights, int quads, float* sums) {
  float window[kSiftTileRows + 4];
  UNROLL for (int row = 0; row < kSiftTileRows; ++row) {
    sums[row] = 0.0f;
    window[row + 4] = column[row_starts[row]];
  }
  for (int quad = 0; quad < quads; ++quad) {
    UNROLL for (int row = 0; row < kSiftTileRows; ++row) window[row] = window[row + 4];
    UNROLL for (int row = kSiftTileRows; row < kSiftTileRows + 4; ++row) {
      window[row] = column[row_starts[4 * quad + row]];
    }
    const FloatQuad weight = weights[quad];
    UNROLL for (int tap = 0; tap < 4; ++tap) {
      UNROLL for (int row = 0; row < kSiftTileRows; ++row) {
        sums[row] = fmaf(weight.at[tap], window[row + tap], sums[row]);
      }
    }
  }
}

// Blurs four columns of four rows of a tile, of which `first` is the first row's leftmost input.
DEVICE void blur_across(const LOCAL FloatQuad* first, const LOCAL FloatQuad* weights, int quads,
                        FloatQuad* sums) {
  FloatQuad left[4];
  UNROLL for (int row = 0; row < 4; ++row) {
    const FloatQuad zeros = {{0.0f, 0.0f, 0.0f, 0.0f}};
    sums[row] = zeros;
    left[row] = first[row * kSiftTileQuads];
  }
  for (int quad = 0; quad < quads; ++quad) {
    const FloatQuad weight = weights[quad];
    UNROLL for (int row = 0; row < 4; ++row) {
      const FloatQuad right = first[row * kSiftTileQuads + quad + 1];
      UNROLL for (int term = 0; term < 16; ++term) {
        const int tap = term / 4;
        const int from = tap + term % 4;
        sums[row].at[term % 4] =
            fmaf(weight.at[tap], from < 4 ? left[row].at[from % 4] : right.at[from % 4],
                 sums[row].at[term % 4]);
      }
      left[row] = right;
    }
  }
}

// Stores four pixels of a plane, and two of them in the next octave if they start it.
DEVICE void store_blurred(const SiftLevel* level, int plane, bool starts_next, int x, int y,
                          FloatQuad values, GLOBAL float* pyramid) {
  *(GLOBAL FloatQuad*)(pyramid +
                       (level->planes + plane * level->plane_size + y * level->pitch + x)) = values;
  const int row = level->top + y;
  if (starts_next && row % 2 == 0 && row / 2 < level->next_rows && y >= level->first_row &&
      y < level->end_row && x / 2 < level->next_pitch) {
    GLOBAL float* next = pyramid + (level->next + row / 2 * level->next_pitch + x / 2);
    next[0] = values.at[0];
    next[1] = values.at[2];
  }
}

// A separable Gaussian blur. A group owns one tile at a time. A work-item blurs a column of it, and
// then a block of 4 x 4 pixels along the rows.
KERNEL blur_planes(SiftParams params, int stage, const GLOBAL SiftBlur* blurs,
                   const GLOBAL SiftLevel* levels, const GLOBAL SiftTile* tiles,
                   const GLOBAL int* stage_ends, GLOBAL float* pyramid) {
  await_earlier_launches();
  LOCAL_STORAGE FloatQuad columns[kSiftTileRows * kSiftTileQuads];
  LOCAL_STORAGE FloatQuad weights[(kSiftMaxBlurRadius + 1) / 2];
  LOCAL_STORAGE int row_starts[kMaxGroupSize];
  for (int index = stage_ends[stage - 1] + group_id(); index < stage_ends[stage];
       index += group_count()) {
    const SiftTile tile = tiles[index];
    const SiftLevel level = levels[tile.level];
    const GLOBAL SiftBlur* blur =
        blurs + sift_blur_index(tile.level % kSiftMaxOctaves - 1, tile.plane);
    const int radius = blur->radius;
    const int quads = blur_quads(radius);
    const int from = level.planes + sift_plane_before(tile.plane, params.layers) * level.plane_size;
    group_barrier();
    for (int row = item_id(); row < kSiftTileRows + 4 * quads; row += kGroupSize) {
      row_starts[row] = from + reflect_101(tile.y - radius + row, level.rows) * level.pitch;
      if (row < quads) weights[row] = blur->weights[row];
    }
    group_barrier();
    const int width = min_int(blur_tile_width(radius), level.width - tile.x);
    for (int x = item_id(); x < 4 * (divide_up(width, 4) + quads); x += kGroupSize) {
      float sums[kSiftTileRows];
      blur_down(pyramid + reflect_101(tile.x - radius + x, level.width), row_starts, weights, quads,
                sums);
      UNROLL for (int row = 0; row < kSiftTileRows; ++row) {
        columns[row * kSiftTileQuads + x / 4].at[x % 4] = sums[row];
      }
    }
    group_barrier();
    for (int block = item_id(); block < kMaxGroupSize; block += kGroupSize) {
      const int quad = block % kSiftTileQuads;
      const int first_row = block / kSiftTileQuads * 4;
      if (4 * quad >= width) continue;
      FloatQuad sums[4];
      blur_across(columns + first_row * kSiftTileQuads + quad, weights, quads, sums);
      UNROLL for (int row = 0; row < 4; ++row) {
        const int y = tile.y + first_row + row;
        if (y < level.rows) {
          store_blurred(&level, tile.plane, tile.plane == params.layers && level.next >= 0,
                        tile.x + 4 * quad, y, sums[row], pyramid);
        }
      }
    }
  }
}

END_SHARED_CODE
