// What the host and the kernels of the robust fit tell each other. All lengths are in pixels.
#pragma once

#include "runtime/dialect/geometry.h"

BEGIN_SHARED_CODE

typedef struct ALIGNED_16 {
  float x1, y1, x2, y2;
} PointPair;
ASSERT_SIZE(PointPair, 16);

// A 3x3 matrix by its rows: nine floats.
typedef struct {
  Point x, y, w;
} PlaneMap;
ASSERT_SIZE(PlaneMap, 36);

// The values of the public FitMethod, FitStatus and FitReason.
enum { kByCloseness, kByCount, kByMedian };
enum { kFitFound, kFitOutOfIterations, kFitNoModel };
enum { kFitIsSound, kTooFewMatches, kDegenerateFit, kChanceSupport };

// A model is known by the size of its minimal sample.
enum { kSimilaritySample = 2, kAffineSample = 3, kHomographySample = 4 };

// One problem, and the wave of samples that this run draws for it.
typedef struct {
  int problem_count;  // Of the whole batch.
  int first;          // Where its matches and distances start.
  int has_distances;
  int sample_size;
  int method;
  uint seed;
  int max_iterations;
  int drawn;  // By earlier runs.
  int wave;   // 0 leaves the problem and its report alone.
  float threshold;
  float min_height;  // A sample with a flatter triangle counts as collinear.
  float min_radius;  // Errors below this are rounding.
} FitParams;
ASSERT_SIZE(FitParams, 48);

typedef struct {
  PlaneMap map;
  // Where its inliers lie in the second image, and 1 over their spread: least squares is well
  // conditioned in that frame.
  float centre_x, centre_y, scale;
  float merit;   // Higher is better, and 0 is no candidate.
  float radius;  // Of its inliers.
  int inliers;   // Within the pool.
  int flaw;      // kFitIsSound, or why it is no answer.
} Candidate;
ASSERT_SIZE(Candidate, 64);

typedef struct {
  PlaneMap map;  // From the first image to the second, with w near 1 at the inliers; or zeros.
  int status;
  int reason;
  int inliers;
  float residual;
  float cutoff;  // Of the last weights.
  int iterations;
  int is_unsure;  // Whether another wave is called for, and allowed.
  Candidate best;
} FitReport;
ASSERT_SIZE(FitReport, 128);

// Samples are drawn from, and scored on, a pool: this many of the matches at most, best first.
INT_CONSTANT(kMaxPool, 8192);

DEVICE int pool_stride(int matches) { return max_int(divide_up(matches, kMaxPool), 1); }
DEVICE int pool_size(int matches) { return matches / pool_stride(matches); }

// Wellons' lowbias32.
DEVICE uint scrambled(uint bits) {
  bits = (bits ^ (bits >> 16)) * 0x7feb352dU;
  bits = (bits ^ (bits >> 15)) * 0x846ca68bU;
  return bits ^ (bits >> 16);
}

// One match out of each run of `stride`, at random, since input may have a period.
DEVICE int pooled_match(int index, int stride) {
  return stride == 1 ? index : index * stride + (int)(scrambled(index) % (uint)stride);
}

// Puts NaN last.
DEVICE float sortable_distance(float distance) { return fminf(distance, 3e38f); }

// Where the first point lands, as (x, y, 1 / w).
DEVICE Point landing(PlaneMap map, PointPair pair) {
  const float inverse_w = 1.0f / (map.w.x * pair.x1 + (map.w.y * pair.y1 + map.w.z));
  return point((map.x.x * pair.x1 + (map.x.y * pair.y1 + map.x.z)) * inverse_w,
               (map.y.x * pair.x1 + (map.y.y * pair.y1 + map.y.z)) * inverse_w, inverse_w);
}

DEVICE float squared_error(PlaneMap map, PointPair pair) {
  const Point landed = landing(map, pair);
  return square(pair.x2 - landed.x) + square(pair.y2 - landed.y);
}

DEVICE Candidate no_candidate(void) {
  const Candidate none = {{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, 0, 0, 0, 0, 0, 0, kDegenerateFit};
  return none;
}

// A sound model beats a flawed one whatever their merits.
DEVICE bool is_better(Candidate one, Candidate other) {
  const bool is_sound = one.flaw == kFitIsSound;
  return is_sound != (other.flaw == kFitIsSound) ? is_sound : one.merit > other.merit;
}

END_SHARED_CODE
