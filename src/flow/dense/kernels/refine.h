// The variational refinement on a GPU.
#pragma once

#include "flow/dense/kernels/pyramid.h"
#include "flow/dense/kernels/tile.h"

BEGIN_SHARED_CODE

// The side of the part of a tile that is solved, in pixels.
INT_CONSTANT(kSolvedSide, 32);
INT_CONSTANT(kKeptSide, kSolvedSide - 2 * kTileMargin);
INT_CONSTANT(kLoadedSide, kSolvedSide + 2 * kTileHalo);
// The row stride in floats. Rows that are two apart start 16 banks apart, so a team's two rows have
// no bank conflicts.
INT_CONSTANT(kLoadedRow, 40);
INT_CONSTANT(kLoadedPlane, kLoadedRow* kLoadedSide);

typedef float Real;
DEVICE Real real(float value) { return value; }
DEVICE Real least(Real a, Real b) { return fminf(a, b); }
DEVICE Real greatest(Real a, Real b) { return fmaxf(a, b); }
DEVICE Real inverse_root(Real value) { return rsqrtf(value); }
DEVICE Real if_positive(Real test, Real yes, Real no) { return test > 0.0f ? yes : no; }

typedef struct {
  LOCAL float* values;
  int parity;
} TilePlace;

DEVICE Real tile_value(TilePlace place, int plane, int across, int down) {
  return place.values[plane * kLoadedPlane + down * kLoadedRow +
                      split_offset(place.parity, across, kLoadedRow / 2)];
}

#include "flow/dense/kernels/energy.h"

DEVICE TilePlace tile_place(LOCAL float* tile, int pair_index, int parity, int row) {
  const TilePlace place = {tile + row * kLoadedRow + parity * (kLoadedRow / 2) + pair_index,
                           parity};
  return place;
}

// The pixels of a work-item: for each role, 2x2 of them, which are numbered row by row.
INT_CONSTANT(kOwnPixels, 4 * kRoles);

DEVICE TilePlace own_place(LOCAL float* tile, int pixel) {
  return tile_place(tile, kTileHalo / 2 + item_id() % (kSolvedSide / 2), pixel % 2,
                    kTileHalo + role_id(pixel / 4) / (kSolvedSide / 2) * 2 + pixel % 4 / 2);
}

// Such a pixel's column and row in the solved part of the tile.
DEVICE int own_column(int pixel) { return item_id() % (kSolvedSide / 2) * 2 + pixel % 2; }
DEVICE int own_row(int pixel) { return role_id(pixel / 4) / (kSolvedSide / 2) * 2 + pixel % 4 / 2; }

DEVICE float cubic_sample(LevelPair pair, float x, float y) {
  const float within_x = clamp_between(x, 0.0f, (float)(pair.width - 1));
  const float within_y = clamp_between(y, 0.0f, (float)(pair.height - 1));
  const int left = (int)within_x;
  const int top = (int)within_y;
  const CubicWeights across = cubic_weights(within_x - (float)left);
  float rows[4];
  UNROLL for (int row = 0; row < 4; ++row) {
    const GLOBAL float* line = pair.b + clamp_index(top + row - 1, pair.height) * pair.width;
    rows[row] =
        cubic_sum(across, line[max_int(left - 1, 0)], line[left],
                  line[min_int(left + 1, pair.width - 1)], line[min_int(left + 2, pair.width - 1)]);
  }
  return cubic_sum(cubic_weights(within_y - (float)top), rows[0], rows[1], rows[2], rows[3]);
}

// Fills the tile whose first pixel is (left, top). Beyond the level its border is repeated.
__attribute__((always_inline)) DEVICE void warp_tile(LevelPair pair,
                                                     const GLOBAL PixelMotion* field, int left,
                                                     int top, LOCAL float* tile) {
  for (int at = item_id(); at < kLoadedSide * kLoadedSide; at += kGroupSize) {
    const int column = at % kLoadedSide;
    const int x = clamp_index(left + column, pair.width);
    const int y = clamp_index(top + at / kLoadedSide, pair.height);
    const PixelMotion motion = field[y * pair.width + x];
    const float to_x = (float)x + motion.u;
    const float to_y = (float)y + motion.v;
    const float a = pair.a[y * pair.width + x];
    const float b = cubic_sample(pair, to_x, to_y);
    const bool in_bounds = to_x > -0.5f && to_x < (float)pair.width - 0.5f && to_y > -0.5f &&
                           to_y < (float)pair.height - 0.5f;
    LOCAL float* values = tile_place(tile, column / 2, column % 2, at / kLoadedSide).values;
    values[kUPlane * kLoadedPlane] = motion.u;
    values[kVPlane * kLoadedPlane] = motion.v;
    values[kMeanPlane * kLoadedPlane] = 0.5f * pair.gain * (a + b);
    values[kTemporalPlane * kLoadedPlane] = pair.gain * (b - a);
    values[kInBoundsPlane * kLoadedPlane] = in_bounds ? 1.0f : 0.0f;
  }
}

DEVICE NeighbourWeights edge_weights_at(TilePlace place, LevelPair pair, int x, int y,
                                        float smoothness) {
  const NeighbourWeights edge_weights = {
      edge_weight_to(place, -1, 0, x > 0 ? smoothness : 0.0f),
      edge_weight_to(place, 1, 0, x < pair.width - 1 ? smoothness : 0.0f),
      edge_weight_to(place, 0, -1, y > 0 ? smoothness : 0.0f),
      edge_weight_to(place, 0, 1, y < pair.height - 1 ? smoothness : 0.0f)};
  return edge_weights;
}

DEVICE NeighbourWeights diffusivities_at(TilePlace place, NeighbourWeights edge_weights) {
  const NeighbourWeights diffusivities = {diffusivity_to(place, -1, 0, edge_weights.left),
                                          diffusivity_to(place, 1, 0, edge_weights.right),
                                          diffusivity_to(place, 0, -1, edge_weights.up),
                                          diffusivity_to(place, 0, 1, edge_weights.down)};
  return diffusivities;
}

// Half a red-black SOR sweep. It updates each role's two pixels of one colour: `corner`, which
// is 0 or 1, and the one diagonally opposite. Unless it is inlined, PoCL gives it a tile of its
// own.
__attribute__((always_inline)) DEVICE void sor_half_sweep(LOCAL float* tile, int corner,
                                                          const PixelEquations* equations,
                                                          const NeighbourWeights* diffusivities) {
  FOR_EACH_ROLE(role) {
    const int first = 4 * role + corner;
    const int second = 4 * role + 3 - corner;
    const RealMotion one =
        sor_update(own_place(tile, first), equations[first], diffusivities[first]);
    const RealMotion other =
        sor_update(own_place(tile, second), equations[second], diffusivities[second]);
    own_place(tile, first).values[kUPlane * kLoadedPlane] = one.u;
    own_place(tile, first).values[kVPlane * kLoadedPlane] = one.v;
    own_place(tile, second).values[kUPlane * kLoadedPlane] = other.u;
    own_place(tile, second).values[kVPlane * kLoadedPlane] = other.v;
  }
  group_barrier();
}

// A group owns a tile, and a work-item 2x2 of its pixels.
KERNEL refine_tiles(const GLOBAL FlowParams* params, FlowLevelParams level_params,
                    FlowRefineParams refine_params, const GLOBAL float* pyramids,
                    const GLOBAL PixelMotion* field, GLOBAL PixelMotion* refined) {
  await_earlier_launches();
  LOCAL_STORAGE float tile[kWarpedPlanes * kLoadedPlane];
  const LevelPair pair = pair_of(params, level_params, pyramids);
  const int left = group_id() % divide_up(pair.width, kKeptSide) * kKeptSide;
  const int top = group_id() / divide_up(pair.width, kKeptSide) * kKeptSide;
  warp_tile(pair, field, left - kTileBorder, top - kTileBorder, tile);
  group_barrier();

  FlowConstraints constraints[kOwnPixels];
  NeighbourWeights edge_weights[kOwnPixels];
  UNROLL for (int pixel = 0; pixel < kOwnPixels; ++pixel) {
    constraints[pixel] = constraints_at(own_place(tile, pixel));
    edge_weights[pixel] =
        edge_weights_at(own_place(tile, pixel), pair, left - kTileMargin + own_column(pixel),
                        top - kTileMargin + own_row(pixel), refine_params.smoothness);
  }
  for (int round = 0; round < refine_params.reweightings; ++round) {
    NeighbourWeights diffusivities[kOwnPixels];
    PixelEquations equations[kOwnPixels];
    UNROLL for (int pixel = 0; pixel < kOwnPixels; ++pixel) {
      const bool movable = (uint)(left - kTileMargin + own_column(pixel)) < (uint)pair.width &&
                           (uint)(top - kTileMargin + own_row(pixel)) < (uint)pair.height;
      diffusivities[pixel] = diffusivities_at(own_place(tile, pixel), edge_weights[pixel]);
      equations[pixel] = equations_at(own_place(tile, pixel), constraints[pixel],
                                      diffusivities[pixel], movable ? 1.0f : 0.0f);
    }
    group_barrier();
    for (int sweep = 0; sweep < refine_params.sweeps; ++sweep) {
      sor_half_sweep(tile, 0, equations, diffusivities);
      sor_half_sweep(tile, 1, equations, diffusivities);
    }
  }
  UNROLL for (int pixel = 0; pixel < kOwnPixels; ++pixel) {
    const int column = own_column(pixel) - kTileMargin;
    const int row = own_row(pixel) - kTileMargin;
    if ((uint)column >= kKeptSide || (uint)row >= kKeptSide) continue;
    const int x = left + column;
    const int y = top + row;
    const TilePlace place = own_place(tile, pixel);
    const PixelMotion median = pixel_motion(median_at(place, kUPlane), median_at(place, kVPlane));
    if (x < pair.width && y < pair.height) refined[y * pair.width + x] = median;
  }
}

END_SHARED_CODE
