// The validation of a model, by a degeneracy test and a significance test, and RANSAC's stopping
// rule.
//
// The significance test is a contrario (Moisan and Stival 2004): it bounds the number of false
// alarms (NFA). It has two changes for real keypoints, which cluster and repeat. Only independent
// inliers count (Ivashechkin et al. 2021), so those that lie together count once. And the
// probability of a chance inlier is measured, on null pairs: matches whose partners are swapped.
#pragma once

#include "robust/kernels/refinement.h"

BEGIN_SHARED_CODE

// The costly tests run on an evenly spaced sample of at most this many inliers.
INT_CONSTANT(kMaxSampledInliers, 64);
// The most null pairs that are drawn.
INT_CONSTANT(kMaxNullPairs, 4096);
// The value of one near hit in a packed count. It exceeds any number of far hits.
INT_CONSTANT(kNearHitUnit, 2 * kMaxNullPairs);

// Points of the second image that are within this many NFA radii of each other are duplicates.
CONSTANT float kDuplicateRadii = 3.0f;
// Null pairs seldom fall within the NFA radius itself. So they are counted within this many radii,
// and the count is scaled down by the ratio of the areas.
CONSTANT float kNearHitRadii = 4.0f;
// A second, wider radius for the same count, in NFA radii. The higher estimate is used.
CONSTANT float kFarHitRadii = 16.0f;

typedef struct {
  int inliers;  // The count within the NFA radius.
  int sampled_inliers;
  int duplicates;  // The sampled inliers that duplicate an earlier one.
  int is_collinear;
  int chance_hits;  // The sum of packed_hits over the null pairs.
} SupportStats;

// The NFA test uses a radius of 4 sigma, up to the inlier radius, because errors far below the
// threshold are stronger evidence.
DEVICE float nfa_radius(const FitParams* params, const IrlsState* state) {
  const int redundancy = max_int(state->best.inliers - params->sample_size, 1);
  const float sigma = sqrtf(state->best_squares / (2.0f * (float)redundancy));
  return fminf(fmaxf(4.0f * sigma, params->min_radius), state->best.radius);
}

// Returns the index in the inlier sample of the inlier of this rank, or -1 if it is not sampled.
DEVICE int inlier_sample_slot(int rank, int inliers) {
  if (inliers <= kMaxSampledInliers) return rank;
  const int slot = rank * kMaxSampledInliers / inliers;
  return slot != (rank + 1) * kMaxSampledInliers / inliers ? slot : -1;
}

DEVICE float squared_gap(PointPair one, PointPair other) {
  return square(one.x2 - other.x2) + square(one.y2 - other.y2);
}

DEVICE bool is_duplicate_gap(float gap, float radius) {
  return gap < square(kDuplicateRadii * radius);
}

DEVICE bool is_duplicate_inlier(const LOCAL PointPair* inlier_sample, int index, float radius) {
  int earlier = 0;
  for (int other = 0; other < index; ++other) {
    earlier += is_duplicate_gap(squared_gap(inlier_sample[index], inlier_sample[other]), radius);
  }
  return earlier > 0;
}

typedef struct {
  float count, x, y, xx, xy, yy;
} PointMoments;

DEVICE PointMoments with_point(PointMoments moments, Point position, float weight) {
  const PointMoments sum = {moments.count + weight,
                            moments.x + weight * position.x,
                            moments.y + weight * position.y,
                            moments.xx + weight * position.x * position.x,
                            moments.xy + weight * position.x * position.y,
                            moments.yy + weight * position.y * position.y};
  return sum;
}

// Turns raw moments into means and covariances.
DEVICE PointMoments central_moments(PointMoments sum) {
  const float share = 1.0f / sum.count;
  const float x = sum.x * share;
  const float y = sum.y * share;
  const PointMoments mean = {
      sum.count, x, y, sum.xx * share - x * x, sum.xy * share - x * y, sum.yy * share - y * y};
  return mean;
}

// A pair's point in the second image, in the hypothesis's normalised coordinates.
DEVICE Point normalised_point(const Hypothesis* hypothesis, PointPair pair) {
  return point((pair.x2 - hypothesis->centre_x) * hypothesis->scale,
               (pair.y2 - hypothesis->centre_y) * hypothesis->scale, 0.0f);
}

// Whether the sampled inliers are collinear once the `off_line` points of greatest Mahalanobis
// distance are dropped. `off_line` is at most 2.
DEVICE bool are_collinear(const Hypothesis* hypothesis, const LOCAL PointPair* inlier_sample,
                          int count, int off_line, float radius) {
  PointMoments sum = {0, 0, 0, 0, 0, 0};
  for (int index = 0; index < count; ++index) {
    sum = with_point(sum, normalised_point(hypothesis, inlier_sample[index]), 1.0f);
  }
  int dropped = -1;
  for (int drop = 0; drop < off_line; ++drop) {
    const PointMoments mean = central_moments(sum);
    float most = -1e30f;
    int farthest = 0;
    for (int index = 0; index < count; ++index) {
      const Point position = normalised_point(hypothesis, inlier_sample[index]);
      const float x = position.x - mean.x;
      const float y = position.y - mean.y;
      const float mahalanobis = x * x * mean.yy - 2.0f * x * y * mean.xy + y * y * mean.xx;
      if (mahalanobis > most && index != dropped) {
        most = mahalanobis;
        farthest = index;
      }
    }
    dropped = farthest;
    sum = with_point(sum, normalised_point(hypothesis, inlier_sample[dropped]), -1.0f);
  }
  const PointMoments rest = central_moments(sum);
  const float length = rest.xx + rest.yy;
  const float width = square(0.5f * radius * hypothesis->scale) + 1e-6f * length;
  // A cluster that is not elongated is left to the count of duplicates.
  return rest.xx * rest.yy - square(rest.xy) <= width * length && length > 16.0f * width;
}

// The degeneracy test. Collinear points and one more do not determine a homography. If there are
// outliers, a second point off the line is discounted too, since chance supplies one.
DEVICE bool is_support_collinear(const FitParams* params, const Hypothesis* hypothesis,
                                 const LOCAL PointPair* inlier_sample, SupportStats stats,
                                 int subset_count, float radius) {
  const int size = params->sample_size;
  if (size <= kSimilaritySample || stats.sampled_inliers < size) return false;
  const int off_line = min_int(size - kAffineSample + (stats.inliers < subset_count ? 1 : 0),
                               stats.sampled_inliers - size);
  const int off_line_in_sample =
      (off_line * stats.sampled_inliers + stats.inliers / 2) / stats.inliers;
  return are_collinear(hypothesis, inlier_sample, stats.sampled_inliers, off_line_in_sample,
                       radius);
}

DEVICE int null_pair_count(int subset_count) {
  return min_int(subset_count * (subset_count - 1), kMaxNullPairs);
}

// A draw from the null hypothesis: one match's first point with another match's second.
typedef struct {
  PointPair pair;
  float gap;  // The squared distance between the true partner and the swapped one.
} NullPair;

// Each half picks one of a null pair's two matches.
DEVICE uint null_pair_bits(int number) { return hash32(number + 1); }

DEVICE NullPair draw_null_pair(const GLOBAL PointPair* subset, int subset_count, int number) {
  const uint bits = null_pair_bits(number);
  const PointPair own = subset[random_below(bits, subset_count)];
  const PointPair other = subset[random_below(bits >> 16, subset_count)];
  const NullPair null_pair = {{own.x1, own.y1, other.x2, other.y2}, squared_gap(own, other)};
  return null_pair;
}

// Packs two counts in one number: 1 for a null pair whose error is within kFarHitRadii, plus
// kNearHitUnit if it is within kNearHitRadii. A pair whose swapped partner duplicates the true one
// counts for nothing.
DEVICE int packed_hits(float squared_residual, float gap, float radius) {
  const int counts = (squared_residual < square(kFarHitRadii * radius) ? 1 : 0) +
                     (squared_residual < square(kNearHitRadii * radius) ? kNearHitUnit : 0);
  return counts * (is_duplicate_gap(gap, radius) ? 0 : 1);
}

// Returns kFitAccepted or the reason for rejection.
DEVICE int rejection_reason(const FitParams* params, SupportStats stats, int subset_count,
                            float radius) {
  const int size = params->sample_size;
  if (stats.inliers < size) return kChanceSupport;
  const bool fits_all = stats.inliers == subset_count;
  // A few chance inliers are often near a line too.
  if (stats.is_collinear) {
    return fits_all || stats.inliers > 2 * size ? kDegenerateFit : kChanceSupport;
  }
  // A minimal set, perhaps listed twice, cannot be tested, and the caller wants it solved.
  if (fits_all && (subset_count == size || radius <= params->min_radius)) return kFitAccepted;

  const int independent_inliers =
      stats.inliers * (stats.sampled_inliers - stats.duplicates) / stats.sampled_inliers;
  if (stats.sampled_inliers - stats.duplicates <= size) return kChanceSupport;
  const int near_hits = stats.chance_hits / kNearHitUnit;
  const int far_hits = stats.chance_hits % kNearHitUnit;
  const float hits = fmaxf((float)(near_hits - 1) / square(kNearHitRadii),
                           (float)(far_hits + 1) / square(kFarHitRadii));
  const float chance = hits / (float)null_pair_count(subset_count);
  return log_nfa(subset_count, size, independent_inliers, chance) < kMaxLogNfa ? kFitAccepted
                                                                               : kChanceSupport;
}

// The expected number of all-inlier samples among the uniform ones drawn, for a model with this
// many inliers.
DEVICE float expected_all_inlier_samples(const FitParams* params, int inliers, int subset_count,
                                         int iterations) {
  return (float)iterations * (1.0f - 1.0f / (float)kProsacPeriod) *
         all_inlier_chance(params->sample_size, inliers, subset_count);
}

// Applies the stopping rule, and fills in all of the report but the final fit's results.
DEVICE void apply_stopping_rule(const FitParams* params, const Hypothesis* best, int subset_count,
                                int iterations, FitReport* report) {
  const FitReport blank = {no_hypothesis().map, kFitNoModel, kTooFewMatches, 0, 0, 0, 0, 0, *best};
  *report = blank;
  const int size = params->sample_size;
  if (subset_count < size) return;
  const bool is_found = best->rejection == kFitAccepted;
  int inliers_to_stop = is_found ? best->inliers : size + 1;
  int inliers_to_rule_out = max_int(subset_count / 10, 2 * size);
  if (params->method == kMethodLmeds) {
    inliers_to_stop = inliers_to_rule_out = median_rank(size, subset_count);
  }
  const bool is_confident = iterations >= kMinIterations &&
                            expected_all_inlier_samples(params, inliers_to_stop, subset_count,
                                                        iterations) >= kAllInlierSamplesToStop;
  const bool can_rule_out = expected_all_inlier_samples(params, inliers_to_rule_out, subset_count,
                                                        iterations) >= kAllInlierSamplesToRuleOut;
  report->status = is_found ? kFitFound : can_rule_out ? kFitNoModel : kFitOutOfIterations;
  report->reason = best->rejection;
  report->iterations = iterations;
  report->needs_more_samples = !is_confident && iterations < params->max_iterations;
}

// `sums` come from the final fit's last pass.
DEVICE void report_final_fit(const IrlsState* state, const float* sums, FitReport* report) {
  report->map = state->current.map;
  report->inliers = (int)sums[kInlierCount];
  report->residual = sqrtf(sums[kInlierSquares] / fmaxf(sums[kInlierCount], 1.0f));
  report->cutoff = state->gate.cutoff;
}

END_SHARED_CODE
