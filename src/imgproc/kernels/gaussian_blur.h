// A separable 7x7 Gaussian blur of sigma 2 in fixed point: a vertical pass, then a horizontal one.
// Values between the passes are in 1/256 of a grey level. Each product keeps its high 16 bits,
// which is one instruction on a CPU, and every back end rounds in the same way.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kBlurRadius, 3);  // In pixels.
// In units of 1/65536. Weight 0 is the centre's, and weight n multiplies the mean of the two
// pixels at distance n.
INT_CONSTANT(kBlurWeight0, 14163);
INT_CONSTANT(kBlurWeight1, 24997);
INT_CONSTANT(kBlurWeight2, 17180);
INT_CONSTANT(kBlurWeight3, 9196);
// In 1/256 of a grey level: one half, plus what the eight truncated products lose on average.
INT_CONSTANT(kBlurRounding, 131);

// Takes seven grey levels, and returns 1/256 of a grey level.
DEVICE int gaussian7_vertical(const int* window) {
  return (window[3] * kBlurWeight0 >> 8) + ((window[2] + window[4]) * kBlurWeight1 >> 9) +
         ((window[1] + window[5]) * kBlurWeight2 >> 9) +
         ((window[0] + window[6]) * kBlurWeight3 >> 9);
}

// Takes seven results of gaussian7_vertical, and returns a grey level.
DEVICE int gaussian7_horizontal(const int* window) {
  return ((window[3] * kBlurWeight0 >> 16) +
          ((window[2] + window[4] + 1) / 2U * kBlurWeight1 >> 16) +
          ((window[1] + window[5] + 1) / 2U * kBlurWeight2 >> 16) +
          ((window[0] + window[6] + 1) / 2U * kBlurWeight3 >> 16) + kBlurRounding) >>
         8;
}

END_SHARED_CODE
