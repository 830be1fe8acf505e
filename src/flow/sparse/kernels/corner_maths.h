// A corner's score and its rank, which all back ends share.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kMaxCornerBlock, 15);
// Corners are sorted into this many bins, 128 for each halving of the score from the strongest.
INT_CONSTANT(kCornerBins, 2048);

typedef struct {
  int width, height;
  int block;
  int is_harris;
  float harris_k;
  float quality;
  float spacing;
  int max_corners;
} CornerParams;
ASSERT_SIZE(CornerParams, 32);

// A local maximum of the score. A square of 2 x 2 pixels has at most one.
typedef struct {
  float score;
  int pixel;  // It counts row by row.
} Peak2x2;
ASSERT_SIZE(Peak2x2, 8);

// A tie goes to the later pixel, as in OpenCV.
DEVICE bool is_stronger(Peak2x2 one, Peak2x2 other) {
  return one.score > other.score || (one.score == other.score && one.pixel > other.pixel);
}

// The arguments are sums of products of Sobel's gradients. Only ratios of scores matter.
DEVICE float shi_tomasi_score(float xx, float xy, float yy) {
  return xx + yy - sqrtf(square(xx - yy) + 4.0f * square(xy));
}

DEVICE float harris_score(float xx, float xy, float yy, float k) {
  return xx * yy - square(xy) - k * square(xx + yy);
}

DEVICE int corner_bin(float score, float highest) {
  return min_int((int)((float_to_bits(highest) - float_to_bits(score)) >> 16), kCornerBins - 1);
}

END_SHARED_CODE
