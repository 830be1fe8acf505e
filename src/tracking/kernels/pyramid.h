// Kernels that turn a depth frame into the tracker's pyramid. Averaging is the only filter:
// a bilateral one measured no better on real recordings, and it bends the image's borders.
#pragma once

#include "tracking/kernels/search.h"

BEGIN_SHARED_CODE

// The readings in a square of pixels.
typedef struct {
  float least, most, sum, count;
} Cell;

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

INT_CONSTANT(kPyramidTile, 16);

// Gives every level's depths. A group owns one square tile of the finest level at a time, and a
// work-item one of its pixels; then a quarter of them own the next level's, and so on.
KERNEL shrink_frame(const GLOBAL TrackRequest* request, const GLOBAL uchar* frame,
                    GLOBAL float* depths) {
  LOCAL_STORAGE float finer[kPyramidTile * kPyramidTile];
  const Cell empty = {1e30f, 0.0f, 0.0f, 0.0f};
  const int tiles_across = divide_up(request->levels[0].camera.width, kPyramidTile);
  const int tiles = tiles_across * divide_up(request->levels[0].camera.height, kPyramidTile);
  for (int tile = group_id(); tile < tiles; tile += group_count()) {
    UNROLL for (int index = 0; index < kLevels; ++index) {
      const Level level = request->levels[index];
      const int side = kPyramidTile >> index;
      const int column = item_id() % side;
      const int row = item_id() / side;
      const int x = tile % tiles_across * side + column;
      const int y = tile / tiles_across * side + row;
      const int ratio = index == 0 ? request->ratio : 2;
      float depth = 0.0f;
      if (row < side && x < level.camera.width && y < level.camera.height) {
        Cell cell = empty;
        for (int dy = 0; dy < ratio; ++dy) {
          for (int dx = 0; dx < ratio; ++dx) {
            const int in_frame = (y * ratio + dy) * request->frame_width + x * ratio + dx;
            cell =
                with_reading(cell, index == 0 ? read_depth(frame, request->depth, in_frame)
                                              : finer[(2 * row + dy) * 2 * side + 2 * column + dx]);
          }
        }
        depth = cell_mean(cell, ratio, level.max_spread);
        depths[level.offset + y * level.camera.width + x] = depth;
      }
      group_barrier();
      finer[item_id()] = depth;
      group_barrier();
    }
  }
}

// Adds normals. A work-item owns one pixel of one level at a time.
KERNEL shape_pyramid(const GLOBAL TrackRequest* request, const GLOBAL float* depths,
                     GLOBAL Surfel* pyramid) {
  const Level last = request->levels[kCoarsestLevel];
  const int size = last.offset + last.camera.width * last.camera.height;
  for (int index = global_id(); index < size; index += global_size()) {
    int level = 0;
    while (level < kCoarsestLevel && index >= request->levels[level + 1].offset) ++level;
    const int offset = request->levels[level].offset;
    pyramid[index] = surfel_at(depths + offset, request->levels[level].camera, index - offset);
  }
}

END_SHARED_CODE
