// Why screening with quantised copies loses no L2 match, on any back end.
//
// Each row has a centre subtracted, and is scaled by a power of two, clamped and rounded. A matrix
// product of these copies then screens the pairs, and only those under screen_limit are measured
// exactly. Centring and scaling keep the order of distances, and clamping can only shorten one. So
// any centre and scale give the right answer, and good ones are merely faster.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// Rows of opposite signs, such as those of SURF's Laplacian, never match. A sign of 0 matches both.
DEVICE bool signs_clash(float sign, float other_sign) { return sign * other_sign < 0.0f; }

// The power of two that takes `spread` to between half of 2^bits and 2^bits.
DEVICE float scale_for(float spread, int bits) {
  if (!(spread > 0.0f && spread < INFINITY)) return 1.0f;
  const int exponent = (int)(float_to_bits(spread) >> 23) - 126;
  return bits_to_float((uint)(127 + max_int(min_int(bits - exponent, 100), -100)) << 23);
}

// A NaN becomes -most. Whatever its row's copy holds, the exact measure rejects the row.
DEVICE float screened_value(float value, float centre, float scale, float most) {
  return fminf(fmaxf((value - centre) * scale, -most), most);
}

// A pair whose squared distance in floats is at most `squared_distance` has a screened squared
// distance of at most this. `squared_norm` is of either copy, a; the other is b.
//
// Rounding moves a value by at most 2^-11 of itself plus `step` / 2, and |b| <= |a| + |a - b|. So
// the copies are at most `reach` apart: 2^-124 covers squares that underflow, and the last factor
// covers the share of |a - b| and the rounding of sums of up to 1,024 floats. The product's own
// sums lose under 2^-22 of (|a| + |b|)^2 for each term, even on tensor cores, which truncate.
DEVICE float screen_limit(float squared_distance, float squared_norm, float scale, float step,
                          int length) {
  const float terms = (float)length;
  const float norm = sqrtf(squared_norm);
  const float reach = (sqrtf(squared_distance + terms * 0x1p-124f) * scale + 0x1p-10f * norm +
                       step * sqrtf(terms)) *
                      (1.0f + 0x1p-10f);
  return square(reach) + (terms + 8.0f) * 0x1p-22f * square(2.0f * norm + reach);
}

END_SHARED_CODE
