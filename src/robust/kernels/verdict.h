// Whether a model's support means anything, and whether the search may stop.
//
// The test is a contrario (Moisan and Stival 2004), with two changes for real keypoints, which
// cluster and repeat. Inliers that land together count once (Ivashechkin et al. 2021). And the
// chance of landing on a partner is measured, on matches whose partners are swapped.
#pragma once

#include "robust/kernels/refinement.h"

BEGIN_SHARED_CODE

// Witnesses are an even selection of the inliers, on which the costly questions are asked.
INT_CONSTANT(kMaxWitnesses, 64);
INT_CONSTANT(kMaxSwaps, 4096);
INT_CONSTANT(kOneNearMiss, 2 * kMaxSwaps);

// All in radii of the trial.
CONSTANT float kSamePlace = 3.0f;
CONSTANT float kNearMiss = 4.0f;
CONSTANT float kFarMiss = 16.0f;

// The logarithm of the number of models as good that chance may be expected to give.
CONSTANT float kMaxLogFalseAlarms = -4.6f;
// -log(1 - confidence): 99.9% to stop, and 99% to say that there is no model.
CONSTANT float kLogDoubtToStop = 6.91f;
CONSTANT float kLogDoubtToDeny = 4.61f;
// With noise, a clean sample is not always a good one, however many are clean.
INT_CONSTANT(kMinIterations, 128);

typedef struct {
  int inliers;  // Within the trial's radius.
  int witnesses;
  int repeats;  // Witnesses at the place of an earlier one.
  int is_flat;
  int misses;  // The sum of count_miss.
} Evidence;

// Errors far below the threshold are stronger evidence, so the trial is held at four sigmas.
DEVICE float trial_radius(const FitParams* request, const Refinement* state) {
  const int spare = max_int(state->best.inliers - request->sample_size, 1);
  const float sigma = sqrtf(state->best_squares / (2.0f * (float)spare));
  return fminf(fmaxf(4.0f * sigma, request->min_radius), state->best.radius);
}

// The witness that the inlier of this rank becomes, or -1.
DEVICE int witness_slot(int rank, int inliers) {
  if (inliers <= kMaxWitnesses) return rank;
  const int slot = rank * kMaxWitnesses / inliers;
  return slot != (rank + 1) * kMaxWitnesses / inliers ? slot : -1;
}

DEVICE float squared_gap(PointPair one, PointPair other) {
  return square(one.x2 - other.x2) + square(one.y2 - other.y2);
}

DEVICE bool is_same_place(float gap, float radius) { return gap < square(kSamePlace * radius); }

DEVICE bool is_repeat(const LOCAL PointPair* witnesses, int index, float radius) {
  int earlier = 0;
  for (int other = 0; other < index; ++other) {
    earlier += is_same_place(squared_gap(witnesses[index], witnesses[other]), radius);
  }
  return earlier > 0;
}

typedef struct {
  float count, x, y, xx, xy, yy;
} Scatter;

DEVICE Scatter with_point(Scatter scatter, Point place, float weight) {
  const Scatter sum = {scatter.count + weight,
                       scatter.x + weight * place.x,
                       scatter.y + weight * place.y,
                       scatter.xx + weight * place.x * place.x,
                       scatter.xy + weight * place.x * place.y,
                       scatter.yy + weight * place.y * place.y};
  return sum;
}

// The means and covariances.
DEVICE Scatter central(Scatter sum) {
  const float share = 1.0f / sum.count;
  const float x = sum.x * share;
  const float y = sum.y * share;
  const Scatter mean = {
      sum.count, x, y, sum.xx * share - x * x, sum.xy * share - x * y, sum.yy * share - y * y};
  return mean;
}

// A witness's place in the second image, in the candidate's frame.
DEVICE Point framed_place(const Candidate* candidate, PointPair pair) {
  return point((pair.x2 - candidate->centre_x) * candidate->scale,
               (pair.y2 - candidate->centre_y) * candidate->scale, 0.0f);
}

// Whether the witnesses lie on a line but for `strays` of them, which is at most 2.
DEVICE bool lie_on_a_line(const Candidate* candidate, const LOCAL PointPair* witnesses, int count,
                          int strays, float radius) {
  Scatter sum = {0, 0, 0, 0, 0, 0};
  for (int index = 0; index < count; ++index) {
    sum = with_point(sum, framed_place(candidate, witnesses[index]), 1.0f);
  }
  int dropped = -1;
  for (int stray = 0; stray < strays; ++stray) {
    const Scatter mean = central(sum);
    float most = -1e30f;
    int farthest = 0;
    for (int index = 0; index < count; ++index) {
      const Point place = framed_place(candidate, witnesses[index]);
      const float x = place.x - mean.x;
      const float y = place.y - mean.y;
      const float mahalanobis = x * x * mean.yy - 2.0f * x * y * mean.xy + y * y * mean.xx;
      if (mahalanobis > most && index != dropped) {
        most = mahalanobis;
        farthest = index;
      }
    }
    dropped = farthest;
    sum = with_point(sum, framed_place(candidate, witnesses[dropped]), -1.0f);
  }
  const Scatter rest = central(sum);
  const float length = rest.xx + rest.yy;
  const float width = square(0.5f * radius * candidate->scale) + 1e-6f * length;
  // A blob no longer than it is wide is left to the count of repeats.
  return rest.xx * rest.yy - square(rest.xy) <= width * length && length > 16.0f * width;
}

// A line fixes all of a homography but what one more point gives, and among outliers chance
// supplies a second.
DEVICE bool is_flat(const FitParams* request, const Candidate* candidate,
                    const LOCAL PointPair* witnesses, Evidence evidence, int pool, float radius) {
  const int size = request->sample_size;
  if (size == kSimilaritySample || evidence.witnesses < size) return false;
  const int strays =
      min_int(size - kAffineSample + (evidence.inliers < pool ? 1 : 0), evidence.witnesses - size);
  const int among_witnesses =
      (strays * evidence.witnesses + evidence.inliers / 2) / evidence.inliers;
  return lie_on_a_line(candidate, witnesses, evidence.witnesses, among_witnesses, radius);
}

DEVICE int swap_count(int pool) { return min_int(pool * (pool - 1), kMaxSwaps); }

// One match with another's partner.
typedef struct {
  PointPair pair;
  float gap;  // Between the two partners, squared.
} Swap;

DEVICE Swap draw_swap(const GLOBAL PointPair* pool, int pool_count, int number) {
  const uint bits = scrambled(number + 1);
  const PointPair own = pool[random_below(bits, pool_count)];
  const PointPair other = pool[random_below(bits >> 16, pool_count)];
  const Swap swap = {{own.x1, own.y1, other.x2, other.y2}, squared_gap(own, other)};
  return swap;
}

// Two counts in one number: 1 for a swap that lands within kFarMiss, plus kOneNearMiss if within
// kNearMiss.
DEVICE int count_miss(float squared_miss, float gap, float radius) {
  const int counts = (squared_miss < square(kFarMiss * radius) ? 1 : 0) +
                     (squared_miss < square(kNearMiss * radius) ? kOneNearMiss : 0);
  return counts * (is_same_place(gap, radius) ? 0 : 1);
}

// An upper bound, from the mean factor and Stirling's formula.
DEVICE float log_choices(float among, float chosen) {
  return chosen * (logf((among - 0.5f * (chosen - 1.0f)) / chosen) + 1.0f) -
         0.5f * logf(6.2832f * chosen);
}

DEVICE int find_flaw(const FitParams* request, Evidence evidence, int pool, float radius) {
  const int size = request->sample_size;
  if (evidence.inliers < size) return kChanceSupport;
  const bool fits_all = evidence.inliers == pool;
  // A few chance inliers are often near a line too.
  if (evidence.is_flat) {
    return fits_all || evidence.inliers > 2 * size ? kDegenerateFit : kChanceSupport;
  }
  // A minimal set, perhaps listed twice, is what the caller asked to have solved.
  if (fits_all && (pool == size || radius <= request->min_radius)) return kFitIsSound;

  const int support =
      evidence.inliers * (evidence.witnesses - evidence.repeats) / evidence.witnesses;
  if (support <= size) return kChanceSupport;
  const int near_misses = evidence.misses / kOneNearMiss;
  const int far_misses = evidence.misses % kOneNearMiss;
  const float hits = fmaxf((float)(near_misses - 1) / square(kNearMiss),
                           (float)(far_misses + 1) / square(kFarMiss));
  const float spare = (float)(support - size);
  const float log_false_alarms = log_choices((float)pool, (float)size) +
                                 log_choices((float)(pool - size), spare) +
                                 spare * logf(hits / (float)swap_count(pool));
  return log_false_alarms < kMaxLogFalseAlarms ? kFitIsSound : kChanceSupport;
}

// The clean samples to expect among those drawn, if a model has this many inliers.
DEVICE float clean_samples(const FitParams* request, int inliers, int pool, int iterations) {
  float clean = (float)iterations * (1.0f - 1.0f / (float)kGuidedPeriod);
  for (int index = 0; index < request->sample_size; ++index) {
    clean *= (float)(min_int(inliers, pool) - index) / (float)(pool - index);
  }
  return clean;
}

// Everything but the final fit.
DEVICE void conclude(const FitParams* request, const Candidate* best, int pool, int iterations,
                     FitReport* report) {
  const FitReport blank = {no_candidate().map, kFitNoModel, kTooFewMatches, 0, 0, 0, 0, 0, *best};
  *report = blank;
  const int size = request->sample_size;
  if (pool < size) return;
  const bool is_found = best->flaw == kFitIsSound;
  int sought = is_found ? best->inliers : size + 1;
  int deniable = max_int(pool / 10, 2 * size);
  if (request->method == kByMedian) sought = deniable = median_rank(size, pool);
  const bool is_sure = iterations >= kMinIterations &&
                       clean_samples(request, sought, pool, iterations) >= kLogDoubtToStop;
  const bool can_deny = clean_samples(request, deniable, pool, iterations) >= kLogDoubtToDeny;
  report->status = is_found ? kFitFound : can_deny ? kFitNoModel : kFitOutOfIterations;
  report->reason = best->flaw;
  report->iterations = iterations;
  report->is_unsure = !is_sure && iterations < request->max_iterations;
}

// `sums` are those of the last final pass.
DEVICE void report_final_fit(const Refinement* state, const float* sums, FitReport* report) {
  report->map = state->now.map;
  report->inliers = (int)sums[kInlierCount];
  report->residual = sqrtf(sums[kInlierSquares] / fmaxf(sums[kInlierCount], 1.0f));
  report->cutoff = state->gate.cutoff;
}

END_SHARED_CODE
