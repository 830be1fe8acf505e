// What the back ends of Lucas-Kanade share with the host.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kTrackSide, 16);  // The side of a point's patch, on every level.
INT_CONSTANT(kMaxTrackLevels, 8);
// A patch's centre stays within this many pixels of its level.
INT_CONSTANT(kTrackOverhang, 4);

// Each level is half as wide and high as the last, rounded down, by the filter (1, 3, 3, 1) / 8.
typedef struct {
  int width, height;
  int levels;
  float max_backward_error;
} PointTrackParams;
ASSERT_SIZE(PointTrackParams, 16);

typedef struct ALIGNED_16 {
  float x, y, guess_x, guess_y;
} TrackStart;
ASSERT_SIZE(TrackStart, 16);

typedef struct ALIGNED_16 {
  float x, y, error;
  int is_tracked;
} TrackEnd;
ASSERT_SIZE(TrackEnd, 16);

// The weighted sums over the patch of the first frame, which is the template: of 1, its values t,
// its gradients x and y, and their products.
typedef struct {
  float one, t, x, y, tt, tx, ty, xx, xy, yy;
} TemplateSums;

// The same for the values j of the second frame's patch.
typedef struct {
  float j, jj, jt, jx, jy;
} WindowSums;

// The columns and rows of a patch that count, as half-open ranges.
typedef struct {
  int left, top;  // The patch's first pixel in its level.
  int first_column, end_column, first_row, end_row;
} PatchPlace;

// A pixel's weight is the product of this for its row and its column. Falling towards the edge, it
// lets the centre's motion win where there are two.
DEVICE float patch_weight(int index, int first, int end) {
  return index >= first && index < end ? 1.0f - square(((float)index - 7.5f) / 9.0f) : 0.0f;
}

END_SHARED_CODE
