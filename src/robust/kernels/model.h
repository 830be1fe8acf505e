// The data that the host and the kernels of the RANSAC estimator share. Lengths are in pixels.
#pragma once

#include "robust/kernels/ransac.h"
#include "runtime/dialect/geometry.h"

BEGIN_SHARED_CODE

typedef struct ALIGNED_16 {
  float x1, y1, x2, y2;
} PointPair;
ASSERT_SIZE(PointPair, 16);

// A homography or a simpler map, as the rows of its 3x3 matrix.
typedef struct {
  Point x, y, w;
} PlanarTransform;
ASSERT_SIZE(PlanarTransform, 36);

// These have the values of the public FitMethod, FitStatus and FitReason.
enum { kMethodMsac, kMethodRansac, kMethodLmeds };
enum { kFitFound, kFitOutOfIterations, kFitNoModel };
enum { kFitAccepted, kTooFewMatches, kDegenerateFit, kChanceSupport };

// The size of a minimal sample, which also identifies the motion model.
enum { kTranslationSample = 1, kSimilaritySample = 2, kAffineSample = 3, kHomographySample = 4 };

// One problem, and the round of samples that one run of the plan draws for it.
typedef struct {
  int problem_count;  // The number of problems in the batch.
  int first;          // The index of its first match and first distance.
  int has_distances;
  int sample_size;
  int method;
  uint seed;
  int max_iterations;
  int samples_drawn;  // The samples that earlier rounds drew.
  int round_size;     // The samples to draw now. With 0, the problem's report is left alone.
  float threshold;
  float min_height;  // A sample with a triangle lower than this counts as collinear.
  float min_radius;  // The least inlier radius. Smaller errors are rounding.
} FitParams;
ASSERT_SIZE(FitParams, 48);

// A model and how well the matches support it.
typedef struct {
  PlanarTransform map;
  // The centroid of its inliers in the second image, and 1 over their spread. This normalisation
  // (Hartley's) keeps least squares well conditioned.
  float centre_x, centre_y, scale;
  float score;    // The MSAC score, the inlier count or 1 / median error. 0 means no model.
  float radius;   // An inlier's transfer error is below this.
  int inliers;    // The count within the subset.
  int rejection;  // kFitAccepted, or the FitReason for which validation rejected it.
} Hypothesis;
ASSERT_SIZE(Hypothesis, 64);

typedef struct {
  PlanarTransform
      map;  // From the first image to the second, with w near 1 at the inliers; or zeros.
  int status;
  int reason;
  int inliers;
  float residual;
  float cutoff;  // The robust kernel's cutoff in the last IRLS pass.
  int iterations;
  int needs_more_samples;  // The stopping rule is not met, and max_iterations is not reached.
  Hypothesis best;
} FitReport;
ASSERT_SIZE(FitReport, 128);

// If there are descriptor distances, the subset is sorted by them, least first.
DEVICE int subset_stride(int matches) { return max_int(divide_up(matches, kMaxSubsetSize), 1); }
DEVICE int subset_size(int matches) { return matches / subset_stride(matches); }

// Stratified sampling: one random match out of each run of `stride`, because a regular step could
// alias with a period in the input.
DEVICE int subset_match(int index, int stride) {
  return stride == 1 ? index : index * stride + (int)(hash32(index) % (uint)stride);
}

// Makes NaN sort last.
DEVICE float sortable_distance(float distance) { return fminf(distance, 3e38f); }

// Transfers the pair's first point to the second image, and returns (x, y, 1 / w).
DEVICE Point transfer_point(PlanarTransform map, PointPair pair) {
  const float inverse_w = 1.0f / (map.w.x * pair.x1 + (map.w.y * pair.y1 + map.w.z));
  return point((map.x.x * pair.x1 + (map.x.y * pair.y1 + map.x.z)) * inverse_w,
               (map.y.x * pair.x1 + (map.y.y * pair.y1 + map.y.z)) * inverse_w, inverse_w);
}

DEVICE float squared_error(PlanarTransform map, PointPair pair) {
  const Point transferred = transfer_point(map, pair);
  return square(pair.x2 - transferred.x) + square(pair.y2 - transferred.y);
}

DEVICE Hypothesis no_hypothesis(void) {
  const Hypothesis none = {{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, 0, 0, 0, 0, 0, 0, kDegenerateFit};
  return none;
}

// An accepted model beats a rejected one whatever their scores.
DEVICE bool is_better(Hypothesis one, Hypothesis other) {
  const bool is_accepted = one.rejection == kFitAccepted;
  return is_accepted != (other.rejection == kFitAccepted) ? is_accepted : one.score > other.score;
}

END_SHARED_CODE
