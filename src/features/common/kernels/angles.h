// Angles in degrees. Every multiplication that feeds a sum is fused, so all back ends agree.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// The polynomial's coefficients, by their powers.
CONSTANT float kFastAtan1 = 57.2836266f;
CONSTANT float kFastAtan3 = -18.6674461f;
CONSTANT float kFastAtan5 = 8.91400051f;
CONSTANT float kFastAtan7 = -2.53972459f;

// OpenCV's fastAtan2: a polynomial for atan2(y, x), from 0 to 360 degrees. Descriptors depend on
// its error of up to 0.01 degrees. `ratio` is the smaller of |x| and |y| over the larger, and
// `steep` is |y| > |x|.
DEVICE float fast_atan2_of_ratio(float ratio, bool steep, bool negative_x, bool negative_y) {
  const float r2 = ratio * ratio;
  const float slope = fmaf(fmaf(fmaf(kFastAtan7, r2, kFastAtan5), r2, kFastAtan3), r2, kFastAtan1);
  int base = steep ? 90 : 0;
  if (negative_x) base = 180 - base;
  if (negative_y) base = 360 - base;
  const bool backwards = (steep != negative_x) != negative_y;
  return fmaf(backwards ? -slope : slope, ratio, (float)base);
}

INT_CONSTANT(kRotationBits, 22);

// A cosine and a sine with kRotationBits bits of fraction.
typedef struct {
  int cosine, sine;
} FixedRotation;

// Uses Taylor series about the nearest multiple of 90 degrees. The angle is from -360 to 360.
DEVICE FixedRotation fixed_rotation(float degrees) {
  const float quarter_turns = rintf(degrees * (1.0f / 90));
  const float r = fmaf(quarter_turns, -90.0f, degrees) * 0.0174532925f;
  const float r2 = r * r;
  const float odd =
      fmaf(fmaf(fmaf(1.0f / 362880, r2, -1.0f / 5040), r2, 1.0f / 120), r2, -1.0f / 6);
  const float even = fmaf(fmaf(fmaf(1.0f / 40320, r2, -1.0f / 720), r2, 1.0f / 24), r2, -0.5f);
  const int sine = (int)rintf(fmaf(odd * r2, r, r) * (1 << kRotationBits));
  const int cosine = (int)rintf(fmaf(even, r2, 1.0f) * (1 << kRotationBits));
  const int sign = ((int)quarter_turns & 2) != 0 ? -1 : 1;
  FixedRotation rotation;
  rotation.cosine = sign * (((int)quarter_turns & 1) != 0 ? -sine : cosine);
  rotation.sine = sign * (((int)quarter_turns & 1) != 0 ? cosine : sine);
  return rotation;
}

END_SHARED_CODE
