// What RANSAC needs whatever the model: random samples, the stopping rule and the significance
// test.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// Samples are drawn from, and scored on, a subset of at most this many matches.
INT_CONSTANT(kMaxSubsetSize, 8192);
INT_CONSTANT(kMaxSampleSize, 7);

// A hypothesis is locally optimised only if it scores at least this fraction of the best one's
// score.
CONSTANT float kMinLoScoreRatio = 0.5f;
// A model is significant if its NFA, the expected number of equally good models among random
// matches, is below 0.01. This is the natural logarithm of that.
CONSTANT float kMaxLogNfa = -4.6f;
// The search stops when it expects this many all-inlier samples: -log(1 - confidence) for 99.9%.
CONSTANT float kAllInlierSamplesToStop = 6.91f;
// The same for the 99% confidence that it takes to report that there is no model.
CONSTANT float kAllInlierSamplesToRuleOut = 4.61f;
// The fewest samples before stopping. With noise, an all-inlier sample need not give a good model,
// however high the inlier ratio is.
INT_CONSTANT(kMinIterations, 128);

// Wellons' lowbias32 integer hash.
DEVICE uint hash32(uint bits) {
  bits = (bits ^ (bits >> 16)) * 0x7feb352dU;
  bits = (bits ^ (bits >> 15)) * 0x846ca68bU;
  return bits ^ (bits >> 16);
}

// A number below `limit`, from 16 random bits.
DEVICE int random_below(uint bits, int limit) { return (int)(((bits & 0xffffU) * limit) >> 16); }

// Draws `size` distinct indices below `count`, by Floyd's algorithm. They depend only on the seed
// and the sample's number.
DEVICE void draw_indices(uint seed, int number, int size, int count, int* indices) {
  const uint first = hash32(hash32(seed + 0x9e3779b9U) + (uint)number);
  UNROLL for (int drawn = 0; drawn < kMaxSampleSize; ++drawn) {
    if (drawn >= size) break;
    const int last = count - size + drawn;
    int index = random_below(hash32(first + 0x85ebca6bU * (uint)drawn), last + 1);
    UNROLL for (int other = 0; other < drawn; ++other) index =
        indices[other] == index ? last : index;
    indices[drawn] = index;
  }
}

// The probability that a sample holds only inliers.
DEVICE float all_inlier_chance(int sample_size, int inliers, int count) {
  float chance = 1.0f;
  for (int index = 0; index < sample_size; ++index)
    chance *= (float)max_int(min_int(inliers, count) - index, 0) / (float)(count - index);
  return chance;
}

// An upper bound on log C(n, k), from the mean of its factors and Stirling's formula.
DEVICE float log_binomial(float n, float k) {
  return k * (logf((n - 0.5f * (k - 1.0f)) / k) + 1.0f) - 0.5f * logf(6.2832f * k);
}

// The logarithm of the number of false alarms (Moisan and Stival 2004). With n matches, a minimal
// sample of s, k > s independent inliers and a probability p of a chance inlier:
//   NFA = C(n, s) C(n - s, k - s) p^(k - s)
DEVICE float log_nfa(int count, int sample_size, int inliers, float chance) {
  const float redundancy = (float)(inliers - sample_size);
  return log_binomial((float)count, (float)sample_size) +
         log_binomial((float)(count - sample_size), redundancy) + redundancy * logf(chance);
}

END_SHARED_CODE
