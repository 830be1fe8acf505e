// The FAST test, the Harris response, and the ranking and position of corners, for all back ends.
//
// The back ends must agree to the bit, and compilers differ in when they fuse a product and a sum.
// So sums of floats are explicit fmaf calls, and everything else is done in integers.
#pragma once

#include "features/orb/kernels/layout.h"
#include "imgproc/kernels/border.h"

BEGIN_SHARED_CODE

ASSERT_SIZE(long, 8);

DEVICE bool is_inside(const GLOBAL OrbLevel* level, int x, int y, int margin) {
  return min_int(x, y) >= margin && x < level->width - margin && y < level->height - margin;
}

// The offset of each of FAST's 16 pixels, clockwise from the top.
DEVICE int ring_offset(int index, int pitch) {
  const int across[16] = {0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
  return across[(index + 12) % 16] * pitch + across[index];
}

// The darkest pixel of the brightest arc of nine. Two neighbouring arcs share eight pixels.
DEVICE int brightest_arc(const int* ring) {
  int two[8];
  int four[8];
  UNROLL for (int at = 0; at < 8; ++at) two[at] = min_int(ring[2 * at], ring[2 * at + 1]);
  UNROLL for (int at = 0; at < 8; ++at) four[at] = min_int(two[at], two[(at + 1) % 8]);
  int best = 0;
  UNROLL for (int at = 0; at < 8; ++at) {
    const int ninth = max_int(ring[(2 * at + 15) % 16], ring[(2 * at + 8) % 16]);
    best = max_int(best, min_int(min_int(four[at], four[(at + 2) % 8]), ninth));
  }
  return best;
}

// Returns the FAST score plus one. It is defined for any pixel, corner or not.
DEVICE int fast_contrast(const GLOBAL uchar* centre, int pitch) {
  int ring[16];
  UNROLL for (int at = 0; at < 16; ++at) ring[at] = centre[ring_offset(at, pitch)];
  const int bright = brightest_arc(ring) - centre[0];
  UNROLL for (int at = 0; at < 16; ++at) ring[at] = 255 - ring[at];
  return max_int(bright, brightest_arc(ring) - (255 - centre[0]));
}

INT_CONSTANT(kHarrisRadius, 4);  // In pixels: 3 for the 7x7 block, and 1 for the Sobel filter.

// Returns 25 times the Harris response det - 0.04 trace^2, from the structure tensor's sums.
DEVICE float harris_from_sums(long xx, long yy, long xy) {
  return (float)(25 * (xx * yy - xy * xy) - (xx + yy) * (xx + yy));
}

// The corner is at least kFastRadius from the border, so at most one pixel is mirrored.
DEVICE float harris_response(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level, int x,
                             int y) {
  const int left = x == kFastRadius ? 1 : x - kHarrisRadius;
  const int right = x + kHarrisRadius == level->width ? level->width - 2 : x + kHarrisRadius;
  const int top = y == kFastRadius ? 1 : y - kHarrisRadius;
  const int bottom = y + kHarrisRadius == level->height ? level->height - 2 : y + kHarrisRadius;
  int block[9][9];
  UNROLL for (int j = 0; j < 9; ++j) {
    const int row = j == 0 ? top : j == 8 ? bottom : y + j - kHarrisRadius;
    const GLOBAL uchar* pixels = pyramid + level->pixels + row * level->pitch;
    UNROLL for (int i = 0; i < 9; ++i) {
      block[j][i] = pixels[i == 0 ? left : i == 8 ? right : x + i - kHarrisRadius];
    }
  }
  int xx = 0;
  int yy = 0;
  int xy = 0;
  UNROLL for (int j = 1; j < 8; ++j) {
    UNROLL for (int i = 1; i < 8; ++i) {
      const int diagonal = block[j + 1][i + 1] - block[j - 1][i - 1];
      const int antidiagonal = block[j - 1][i + 1] - block[j + 1][i - 1];
      const int gx = 2 * (block[j][i + 1] - block[j][i - 1]) + diagonal + antidiagonal;
      const int gy = 2 * (block[j + 1][i] - block[j - 1][i]) + diagonal - antidiagonal;
      xx += gx * gx;
      yy += gy * gy;
      xy += gx * gy;
    }
  }
  return harris_from_sums(xx, yy, xy);
}

// The `spread` option divides a level into square cells, and each cell into four quadrants. Every
// quadrant keeps the largest key of its corners. A key is the FAST score, followed by the corner's
// offset within the cell, which breaks ties.
INT_CONSTANT(kCellOffsetBits, 11);
INT_CONSTANT(kMaxCellSide, 1 << kCellOffsetBits);

DEVICE int quadrant_index(const GLOBAL OrbLevel* level, int border, OrbCorner corner) {
  const int column = (corner_x(corner) - border) / (level->cell_side / 2);
  const int row = (corner_y(corner) - border) / (level->cell_side / 2);
  return level->cells + 4 * (row / 2 * level->cells_across + column / 2) + row % 2 * 2 + column % 2;
}

DEVICE int quadrant_key(const GLOBAL OrbLevel* level, int border, OrbCorner corner) {
  const int right = kMaxCellSide - 1 - (corner_x(corner) - border) % level->cell_side;
  const int below = kMaxCellSide - 1 - (corner_y(corner) - border) % level->cell_side;
  return ((int)corner.rank << kCellOffsetBits | below) << kCellOffsetBits | right;
}

// Returns 2 for the best corner of a cell, 1 for the best of another quadrant, and otherwise 0.
DEVICE int spread_tier(const GLOBAL int* quadrants, const GLOBAL OrbLevel* level, int border,
                       OrbCorner corner) {
  const int index = quadrant_index(level, border, corner);
  const int key = quadrant_key(level, border, corner);
  if (quadrants[index] != key) return 0;
  const GLOBAL int* cell = quadrants + (index - index % 4);
  return max_int(max_int(cell[0], cell[1]), max_int(cell[2], cell[3])) == key ? 2 : 1;
}

// A rank orders corners by tier and then by response. It is lossless: a response is an integer
// below 2^63, so six bits of exponent are enough.
INT_CONSTANT(kRankOfZero, 1 << 29);
INT_CONSTANT(kBitsOfHalf, 126 << 23);

DEVICE uint corner_rank(int tier, float response) {
  const int size = response == 0.0f ? 0 : (int)float_to_bits(fabsf(response)) - kBitsOfHalf;
  return (uint)tier << 30 | (uint)(kRankOfZero + (response < 0.0f ? -size : size));
}

DEVICE float response_of_rank(uint rank) {
  const int size = (int)(rank & 0x3fffffff) - kRankOfZero;
  if (size == 0) return 0.0f;
  return size > 0 ? bits_to_float(kBitsOfHalf + size) : -bits_to_float(kBitsOfHalf - size);
}

// A total order: the larger key is the better corner, and of equal ranks the earlier position.
DEVICE unsigned long corner_key(OrbCorner corner) {
  return (unsigned long)corner.rank << 32 | (uint)~corner.position;
}

// How many corners are preselected by FAST score, not counting ties. As in OpenCV, twice the quota
// go on to Harris scoring.
DEVICE int preselection_count(OrbParams params, int quota) {
  return params.harris ? 2 * quota : quota;
}

// The vertex of the parabola through three values of which the middle is strictly the largest, in
// 1/256 of a pixel. It stays under half a pixel, so rounding gives the corner's pixel back.
DEVICE int peak_offset(int before, int middle, int after) {
  return 128 * (after - before) / (2 * middle - before - after) * 127 / 128;
}

// Maps a level's pixel, plus `offset` / 256, to image coordinates along one axis.
DEVICE float image_coordinate(int pixel, int offset, float step) {
  return fmaf((float)(pixel * 256 + 128 + offset), step * (1.0f / 256), -0.5f);
}

DEVICE bool passes_image_mask(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* base_level,
                              float x, float y) {
  const int column = min_int((int)rintf(x), base_level->width - 1);
  const int row = min_int((int)rintf(y), base_level->height - 1);
  return base_level->mask == kOrbAbsent ||
         pyramid[base_level->mask + row * base_level->pitch + column] != 0;
}

// This tests the image's mask as well as the level's. OpenCV tests only the level's, which can
// leave a keypoint on a masked-out pixel.
DEVICE bool passes_mask(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* levels,
                        const GLOBAL OrbLevel* level, OrbParams params, int x, int y) {
  if (level->mask == kOrbAbsent) return true;
  if (pyramid[level->mask + y * level->pitch + x] == 0) return false;
  return passes_image_mask(
      pyramid, levels + level->base_level,
      params.subpixel ? image_coordinate(x, 0, level->step_x) : (float)x * level->scale,
      params.subpixel ? image_coordinate(y, 0, level->step_y) : (float)y * level->scale);
}

// The sub-pixel fit uses the FAST contrast at the corner and to its left, right, top and bottom.
INT_CONSTANT(kCrossPixels, 5);

DEVICE bool has_subpixel_fit(OrbParams params, const GLOBAL OrbLevel* level, OrbCorner corner) {
  return params.subpixel && is_inside(level, corner_x(corner), corner_y(corner), kFastRadius + 1);
}

DEVICE int cross_contrast(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level,
                          OrbCorner corner, int index) {
  const int x = corner_x(corner) + (index == 2) - (index == 1);
  const int y = corner_y(corner) + (index == 4) - (index == 3);
  return fast_contrast(pyramid + level->pixels + y * level->pitch + x, level->pitch);
}

// `cross` is read only if has_subpixel_fit is true for the corner.
DEVICE OrbKeypoint make_keypoint(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* levels,
                                 const GLOBAL OrbLevel* level, OrbParams params, OrbCorner corner,
                                 const LOCAL int* cross, float angle) {
  const float harris_unit = 1.53910108e-17f;  // 1 / (25 (4 * 7 * 255)^4)
  const int x = corner_x(corner);
  const int y = corner_y(corner);
  OrbKeypoint keypoint;
  keypoint.x = params.subpixel ? image_coordinate(x, 0, level->step_x) : (float)x * level->scale;
  keypoint.y = params.subpixel ? image_coordinate(y, 0, level->step_y) : (float)y * level->scale;
  if (has_subpixel_fit(params, level, corner)) {
    const float fine_x =
        image_coordinate(x, peak_offset(cross[1], cross[0], cross[2]), level->step_x);
    const float fine_y =
        image_coordinate(y, peak_offset(cross[3], cross[0], cross[4]), level->step_y);
    if (passes_image_mask(pyramid, levels + level->base_level, fine_x, fine_y)) {
      keypoint.x = fine_x;
      keypoint.y = fine_y;
    }
  }
  keypoint.size = (float)params.patch_size * level->scale;
  keypoint.angle = angle;
  keypoint.response = response_of_rank(corner.rank) * (params.harris ? harris_unit : 1.0f);
  keypoint.octave = level->octave;
  keypoint.sign = 0;
  return keypoint;
}

END_SHARED_CODE
