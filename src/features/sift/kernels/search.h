// Finds the extrema of the difference of Gaussians (DoG) among their 26 neighbours, and places
// them.
#pragma once

#include "features/sift/kernels/extremum_maths.h"
#include "features/sift/kernels/scale_space.h"

BEGIN_SHARED_CODE

// A tile's searched pixels. Its width is a multiple of what the smallest group covers at once.
INT_CONSTANT(kSiftSearchRows, 8);
INT_CONSTANT(kSiftSearchColumns, 4 * (kMinGroupSize - 2));

// What a work-item keeps of its column from one layer of the DoG to the next.
typedef struct {
  float gaussian[kSiftSearchRows + 2];
  float value[kSiftSearchRows];
  float most[kSiftSearchRows], least[kSiftSearchRows];  // Over each sample's 3 x 3 neighbourhood.
  uint pending;  // A bit for each row that is an extremum of its own layer and the one below.
} ColumnState;

// The rows past the last that is searched repeat its lower neighbour.
DEVICE void load_column(const GLOBAL float* column, int pitch, int rows, float* values) {
  UNROLL for (int row = 0; row < kSiftSearchRows + 2; ++row) {
    values[row] = column[min_int(row, rows + 1) * pitch];
  }
}

DEVICE bool is_beyond(float value, float most, float least) {
  return value > 0.0f ? value >= most : value <= least;
}

// Takes in the next layer, whose first row has this column at `dog`. Returns a bit for each row of
// the layer before that is an extremum.
DEVICE uint advance_layer(const LOCAL float* dog, float min_extremum, ColumnState* state) {
  float most[kSiftSearchRows + 2];
  float least[kSiftSearchRows + 2];
  UNROLL for (int row = 0; row < kSiftSearchRows + 2; ++row) {
    const LOCAL float* at = dog + row * kGroupSize;
    most[row] = fmaxf(fmaxf(at[-1], at[1]), at[0]);
    least[row] = fminf(fminf(at[-1], at[1]), at[0]);
  }
  uint confirmed = 0;
  uint pending = 0;
  UNROLL for (int row = 0; row < kSiftSearchRows; ++row) {
    const float high = fmaxf(fmaxf(most[row], most[row + 1]), most[row + 2]);
    const float low = fminf(fminf(least[row], least[row + 1]), least[row + 2]);
    const float value = dog[(row + 1) * kGroupSize];
    confirmed |= is_beyond(state->value[row], high, low) ? 1U << row : 0U;
    const bool is_extremum =
        is_beyond(value, fmaxf(high, state->most[row]), fminf(low, state->least[row]));
    pending |= is_extremum && fabsf(value) > min_extremum ? 1U << row : 0U;
    state->value[row] = value;
    state->most[row] = high;
    state->least[row] = low;
  }
  confirmed &= state->pending;
  state->pending = pending;
  return confirmed;
}

// Appends the keypoint of an extremum, unless it has none, the mask forbids it or another extremum
// has claimed its sample.
DEVICE void add_extremum(SiftParams params, const GLOBAL SiftLevel* level,
                         const GLOBAL float* pyramid, const GLOBAL uchar* input, int column,
                         int row, int layer, int capacity, GLOBAL int* claims,
                         GLOBAL int* extremum_count, GLOBAL SiftExtremum* extrema) {
  SiftExtremum extremum;
  if (!place_extremum(params, level, pyramid, column, row, layer, &extremum)) return;
  const int masked =
      mask_pixel(extremum.keypoint.y) * level->image_width + mask_pixel(extremum.keypoint.x);
  if (level->mask_pixels >= 0 && input[level->mask_pixels + masked] == 0) return;
  const int sample = sift_sample(level, extremum.column, extremum.row, extremum.layer);
  const int bit = (int)(1U << sample % 32);
  if ((atomic_or_int(&claims[sample / 32], bit) & bit) != 0) return;
  const int position = atomic_add_int(extremum_count, 1);
  if (position < capacity) extrema[position] = extremum;
}

// A group owns one tile at a time, and a work-item a column. The group's outer two columns are only
// neighbours. `extrema` is filled in no fixed order.
KERNEL find_extrema(SiftParams params, const GLOBAL SiftLevel* levels, const GLOBAL SiftTile* tiles,
                    const GLOBAL int* stage_ends, const GLOBAL float* pyramid,
                    const GLOBAL uchar* input, const GLOBAL RankingParams* ranking,
                    GLOBAL int* claims, GLOBAL int* extremum_count, GLOBAL SiftExtremum* extrema) {
  await_earlier_launches();
  LOCAL_STORAGE float dog[(kSiftSearchRows + 2) * kGroupSize];
  const int first_tile = stage_ends[kSiftSearchStage - 1];
  const int parts = (stage_ends[kSiftSearchStage] - first_tile) * kRoles;
  const int part_width = kSiftSearchColumns / kRoles;
  for (int part = group_id(); part < parts; part += group_count()) {
    const SiftTile tile = tiles[first_tile + part / kRoles];
    const GLOBAL SiftLevel* level = levels + tile.level;
    const int pitch = level->pitch;
    const int plane_size = level->plane_size;
    const int x = tile.x + part % kRoles * part_width + item_id() - 1;
    const bool searches =
        item_id() > 0 && item_id() <= part_width && x < level->width - kSiftBorder;
    const int rows = min_int(end_search_row(level) - tile.y, kSiftSearchRows);
    const GLOBAL float* column =
        pyramid + sift_sample(level, min_int(x, level->width - 1), tile.y - 1, 0);
    ColumnState state;
    state.pending = 0;
    load_column(column, pitch, rows, state.gaussian);
    UNROLL for (int row = 0; row < kSiftSearchRows; ++row) {
      state.value[row] = state.most[row] = state.least[row] = 0.0f;
    }
    // Each word has a byte of rows for each of four layers.
    uint lower_found = 0;
    uint upper_found = 0;
    float above[kSiftSearchRows + 2];
    column += plane_size;
    load_column(column, pitch, rows, above);
    for (int layer = 0; layer < params.layers + 2; ++layer) {
      group_barrier();
      UNROLL for (int row = 0; row < kSiftSearchRows + 2; ++row) {
        dog[row * kGroupSize + item_id()] = above[row] - state.gaussian[row];
        state.gaussian[row] = above[row];
      }
      // The next plane arrives while this layer is searched.
      if (layer <= params.layers) {
        column += plane_size;
        load_column(column, pitch, rows, above);
      }
      group_barrier();
      if (searches) {
        const uint found =
            advance_layer(dog + item_id(), params.min_extremum, &state) & ((1U << rows) - 1U);
        if (layer >= 2 && layer < 6) lower_found |= found << 8 * (layer - 2);
        if (layer >= 6) upper_found |= found << 8 * (layer - 6);
      }
    }
    while ((lower_found | upper_found) != 0) {
      const bool is_lower = lower_found != 0;
      const uint word = is_lower ? lower_found : upper_found;
      const int bit = count_bits(~word & (word - 1U)) + (is_lower ? 0 : 32);
      lower_found = is_lower ? word & (word - 1U) : 0U;
      upper_found = is_lower ? upper_found : word & (word - 1U);
      add_extremum(params, level, pyramid, input, x, tile.y + bit % 8, 1 + bit / 8,
                   ranking->capacity, claims, extremum_count, extrema);
    }
  }
}

END_SHARED_CODE
