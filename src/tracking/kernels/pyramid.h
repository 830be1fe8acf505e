// Kernels that turn a depth frame into the tracker's pyramid. By default averaging is the only
// filter: a bilateral one measured no better on real recordings, and it bends the image's borders.
#pragma once

#include "tracking/kernels/search.h"

BEGIN_SHARED_CODE

// The readings in a square of pixels.
typedef struct {
  float least, most, sum, count;
} Cell;

DEVICE Cell empty_cell(void) {
  const Cell empty = {1e30f, 0.0f, 0.0f, 0.0f};
  return empty;
}

DEVICE Cell with_reading(Cell cell, float depth) {
  if (depth == 0.0f) return cell;
  const Cell grown = {fminf(cell.least, depth), fmaxf(cell.most, depth), cell.sum + depth,
                      cell.count + 1.0f};
  return grown;
}

// A square that straddles an edge, or is mostly holes, becomes a hole.
DEVICE float cell_mean(Cell cell, int side, float max_spread) {
  const bool is_valid =
      2.0f * cell.count >= (float)(side * side) && cell.most - cell.least < max_spread * cell.least;
  return is_valid ? cell.sum / cell.count : 0.0f;
}

DEVICE bool is_in_image(Pinhole camera, int x, int y) {
  return (uint)x < (uint)camera.width && (uint)y < (uint)camera.height;
}

// The unfiltered depth at a pixel of the finest level, or 0 outside the image.
DEVICE float downsampled_reading(const GLOBAL TrackParams* params, const GLOBAL uchar* frame, int x,
                                 int y) {
  if (!is_in_image(params->levels[0].camera, x, y)) return 0.0f;
  const int ratio = params->ratio;
  Cell cell = empty_cell();
  for (int dy = 0; dy < ratio; ++dy) {
    for (int dx = 0; dx < ratio; ++dx) {
      const int pixel = (y * ratio + dy) * params->frame_width + x * ratio + dx;
      cell = with_reading(cell, read_depth(frame, params->depth, pixel));
    }
  }
  return cell_mean(cell, ratio, params->levels[0].max_spread);
}

// The side of a group's tile, in pixels of the finest level.
INT_CONSTANT(kPyramidTile, 16);

// KFusion's bilateral filter. Holes stay holes and have no weight.
INT_CONSTANT(kFilterRadius, 2);
CONSTANT float kFilterPixelSigma = 4.0f;  // In pixels.
CONSTANT float kFilterDepthSigma = 0.1f;  // In metres.
// A weight's exp(-x) is taken as (1 - x / 2^n)^(2^n), which is within 0.005 of it, costs a CPU a
// third as much, and is the same on every back end.
INT_CONSTANT(kFilterSquarings, 6);
CONSTANT float kFilterExponentScale = 0.5f / 64.0f;
// The base, 1 - x / 2^n, is clamped to this. Its power is nearly 0 but is not a denormal, which
// would stall a CPU.
CONSTANT float kMinWeightBase = 0.5f;

// The base is filter_weight_base() - filter_range_falloff() * (the difference in depth)^2.
DEVICE float filter_weight_base(int dx, int dy) {
  return 1.0f - (float)(dx * dx + dy * dy) * (kFilterExponentScale / square(kFilterPixelSigma));
}
DEVICE float filter_range_falloff(void) { return kFilterExponentScale / square(kFilterDepthSigma); }

INT_CONSTANT(kFilterTile, kPyramidTile + 2 * kFilterRadius);

// A group owns one square tile of the finest level at a time, and a work-item one of its pixels.
KERNEL bilateral_filter_depth(const GLOBAL TrackParams* params, const GLOBAL uchar* frame,
                              GLOBAL float* depths) {
  await_earlier_launches();
  LOCAL_STORAGE float readings[kFilterTile * kFilterTile];
  const Pinhole camera = params->levels[0].camera;
  const int tiles_across = divide_up(camera.width, kPyramidTile);
  const int tiles = tiles_across * divide_up(camera.height, kPyramidTile);
  const int column = item_id() % kPyramidTile;
  for (int tile = group_id(); tile < tiles; tile += group_count()) {
    const int left = tile % tiles_across * kPyramidTile;
    const int top = tile / tiles_across * kPyramidTile;
    group_barrier();
    for (int at = item_id(); at < kFilterTile * kFilterTile; at += group_size()) {
      readings[at] = downsampled_reading(params, frame, left - kFilterRadius + at % kFilterTile,
                                         top - kFilterRadius + at / kFilterTile);
    }
    group_barrier();
    for (int role = 0; role < kRoles; ++role) {
      const int row = role_id(role) / kPyramidTile;
      const int centre = (row + kFilterRadius) * kFilterTile + column + kFilterRadius;
      const float depth = readings[centre];
      float sum = 0.0f;
      float weight_sum = 0.0f;
      UNROLL for (int dy = -kFilterRadius; dy <= kFilterRadius; ++dy) {
        UNROLL for (int dx = -kFilterRadius; dx <= kFilterRadius; ++dx) {
          const float other = readings[centre + dy * kFilterTile + dx];
          const float base =
              filter_weight_base(dx, dy) - filter_range_falloff() * square(other - depth);
          float weight = other > 0.0f ? fmaxf(base, kMinWeightBase) : 0.0f;
          UNROLL for (int step = 0; step < kFilterSquarings; ++step) weight *= weight;
          sum += weight * other;
          weight_sum += weight;
        }
      }
      if (is_in_image(camera, left + column, top + row)) {
        depths[(top + row) * camera.width + left + column] = depth > 0.0f ? sum / weight_sum : 0.0f;
      }
    }
  }
}

// A group owns one square tile of the finest level at a time, and a work-item one of its pixels;
// then a quarter of them own the next level's, and so on. If `filtered`, the finest level's depths
// are there already.
KERNEL build_depth_pyramid(const GLOBAL TrackParams* params, const GLOBAL uchar* frame,
                           int filtered, GLOBAL float* depths) {
  await_earlier_launches();
  LOCAL_STORAGE float finer[kPyramidTile * kPyramidTile];
  const int tiles_across = divide_up(params->levels[0].camera.width, kPyramidTile);
  const int tiles = tiles_across * divide_up(params->levels[0].camera.height, kPyramidTile);
  for (int tile = group_id(); tile < tiles; tile += group_count()) {
    UNROLL for (int index = 0; index < kMaxLevels; ++index) {
      const IcpLevelParams level = params->levels[index];
      const int side = kPyramidTile >> index;
      float own[kRoles];
      FOR_EACH_ROLE(role) {
        const int column = item_id() % side;
        const int row = role_id(role) / side;
        const int x = tile % tiles_across * side + column;
        const int y = tile / tiles_across * side + row;
        float depth = 0.0f;
        if (index < params->level_count && row < side && is_in_image(level.camera, x, y)) {
          GLOBAL float* stored = depths + (level.offset + y * level.camera.width + x);
          if (index > 0) {
            Cell cell = empty_cell();
            UNROLL for (int part = 0; part < 4; ++part) {
              cell = with_reading(cell,
                                  finer[(2 * row + part / 2) * 2 * side + 2 * column + part % 2]);
            }
            depth = cell_mean(cell, 2, level.max_spread);
          } else {
            depth = filtered ? *stored : downsampled_reading(params, frame, x, y);
          }
          *stored = depth;
        }
        own[role] = depth;
      }
      group_barrier();
      FOR_EACH_ROLE(role) { finer[role_id(role)] = own[role]; }
      group_barrier();
    }
  }
}

// A work-item owns one pixel of one level at a time, and adds a normal to its depth.
KERNEL build_surfel_pyramid(const GLOBAL TrackParams* params, const GLOBAL float* depths,
                            GLOBAL Surfel* pyramid) {
  await_earlier_launches();
  for (int index = global_id(); index < pyramid_pixels(params); index += global_size()) {
    const int level = level_holding(params, index);
    const int offset = params->levels[level].offset;
    pyramid[index] = surfel_at(depths + offset, params->levels[level].camera, index - offset);
  }
}

END_SHARED_CODE
