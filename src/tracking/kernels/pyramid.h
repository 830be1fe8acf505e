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
  const bool sound =
      2.0f * cell.count >= (float)(side * side) && cell.most - cell.least < max_spread * cell.least;
  return sound ? cell.sum / cell.count : 0.0f;
}

DEVICE bool is_in_image(Pinhole camera, int x, int y) {
  return (uint)x < (uint)camera.width && (uint)y < (uint)camera.height;
}

// A pixel of the finest level, unfiltered; 0 outside it.
DEVICE float shrunk_reading(const GLOBAL TrackParams* request, const GLOBAL uchar* frame, int x,
                            int y) {
  if (!is_in_image(request->levels[0].camera, x, y)) return 0.0f;
  const int ratio = request->ratio;
  Cell cell = empty_cell();
  for (int dy = 0; dy < ratio; ++dy) {
    for (int dx = 0; dx < ratio; ++dx) {
      const int pixel = (y * ratio + dy) * request->frame_width + x * ratio + dx;
      cell = with_reading(cell, read_depth(frame, request->depth, pixel));
    }
  }
  return cell_mean(cell, ratio, request->levels[0].max_spread);
}

INT_CONSTANT(kPyramidTile, 16);

// KFusion's bilateral filter. Holes stay holes and do not vote.
INT_CONSTANT(kFilterRadius, 2);
CONSTANT float kFilterPixelSigma = 4.0f;
CONSTANT float kFilterDepthSigma = 0.1f;
// A vote's exp(-x) is taken as (1 - x / 2^n)^(2^n), which is within 0.005 of it, costs a CPU a
// third as much, and is the same on every back end.
INT_CONSTANT(kFilterSquarings, 6);
CONSTANT float kFilterExponentScale = 0.5f / 64.0f;
// Its power is as good as 0, but no denormal, which would stall a CPU.
CONSTANT float kLeastVoteBase = 0.5f;

// That base is the first of these, less the second times the square of the difference in depth.
DEVICE float vote_base(int dx, int dy) {
  return 1.0f - (float)(dx * dx + dy * dy) * (kFilterExponentScale / square(kFilterPixelSigma));
}
DEVICE float vote_falloff(void) { return kFilterExponentScale / square(kFilterDepthSigma); }

INT_CONSTANT(kFilterTile, kPyramidTile + 2 * kFilterRadius);

// Gives the finest level's depths, filtered. A group owns one square tile at a time, and a
// work-item one of its pixels.
KERNEL filter_frame(const GLOBAL TrackParams* request, const GLOBAL uchar* frame,
                    GLOBAL float* depths) {
  await_earlier_launches();
  LOCAL_STORAGE float readings[kFilterTile * kFilterTile];
  const Pinhole camera = request->levels[0].camera;
  const int tiles_across = divide_up(camera.width, kPyramidTile);
  const int tiles = tiles_across * divide_up(camera.height, kPyramidTile);
  const int column = item_id() % kPyramidTile;
  const int row = item_id() / kPyramidTile;
  const int centre = (row + kFilterRadius) * kFilterTile + column + kFilterRadius;
  for (int tile = group_id(); tile < tiles; tile += group_count()) {
    const int left = tile % tiles_across * kPyramidTile;
    const int top = tile / tiles_across * kPyramidTile;
    group_barrier();
    for (int at = item_id(); at < kFilterTile * kFilterTile; at += group_size()) {
      readings[at] = shrunk_reading(request, frame, left - kFilterRadius + at % kFilterTile,
                                    top - kFilterRadius + at / kFilterTile);
    }
    group_barrier();
    const float depth = readings[centre];
    float sum = 0.0f;
    float votes = 0.0f;
    UNROLL for (int dy = -kFilterRadius; dy <= kFilterRadius; ++dy) {
      UNROLL for (int dx = -kFilterRadius; dx <= kFilterRadius; ++dx) {
        const float other = readings[centre + dy * kFilterTile + dx];
        const float base = vote_base(dx, dy) - vote_falloff() * square(other - depth);
        float vote = other > 0.0f ? fmaxf(base, kLeastVoteBase) : 0.0f;
        UNROLL for (int step = 0; step < kFilterSquarings; ++step) vote *= vote;
        sum += vote * other;
        votes += vote;
      }
    }
    if (is_in_image(camera, left + column, top + row)) {
      depths[(top + row) * camera.width + left + column] = depth > 0.0f ? sum / votes : 0.0f;
    }
  }
}

// Gives every level's depths; if `filtered`, the finest is there already. A group owns one square
// tile of the finest level at a time, and a work-item one of its pixels; then a quarter of them own
// the next level's, and so on.
KERNEL shrink_frame(const GLOBAL TrackParams* request, const GLOBAL uchar* frame, int filtered,
                    GLOBAL float* depths) {
  await_earlier_launches();
  LOCAL_STORAGE float finer[kPyramidTile * kPyramidTile];
  const int tiles_across = divide_up(request->levels[0].camera.width, kPyramidTile);
  const int tiles = tiles_across * divide_up(request->levels[0].camera.height, kPyramidTile);
  for (int tile = group_id(); tile < tiles; tile += group_count()) {
    UNROLL for (int index = 0; index < kMaxLevels; ++index) {
      const Level level = request->levels[index];
      const int side = kPyramidTile >> index;
      const int column = item_id() % side;
      const int row = item_id() / side;
      const int x = tile % tiles_across * side + column;
      const int y = tile / tiles_across * side + row;
      float depth = 0.0f;
      if (index < request->level_count && row < side && is_in_image(level.camera, x, y)) {
        GLOBAL float* stored = depths + (level.offset + y * level.camera.width + x);
        if (index > 0) {
          Cell cell = empty_cell();
          UNROLL for (int part = 0; part < 4; ++part) {
            cell =
                with_reading(cell, finer[(2 * row + part / 2) * 2 * side + 2 * column + part % 2]);
          }
          depth = cell_mean(cell, 2, level.max_spread);
        } else {
          depth = filtered ? *stored : shrunk_reading(request, frame, x, y);
        }
        *stored = depth;
      }
      group_barrier();
      finer[item_id()] = depth;
      group_barrier();
    }
  }
}

// Adds normals. A work-item owns one pixel of one level at a time.
KERNEL shape_pyramid(const GLOBAL TrackParams* request, const GLOBAL float* depths,
                     GLOBAL Surfel* pyramid) {
  await_earlier_launches();
  for (int index = global_id(); index < pyramid_pixels(request); index += global_size()) {
    const int level = level_holding(request, index);
    const int offset = request->levels[level].offset;
    pyramid[index] = surfel_at(depths + offset, request->levels[level].camera, index - offset);
  }
}

END_SHARED_CODE
