// The two schedules of reweighted least squares. A back end sums the matches under `now` and
// `gate`, hands the sums to an advance_ function, and repeats.
#pragma once

#include "robust/kernels/least_squares.h"
#include "robust/kernels/sample.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kLocalPasses, 8);
INT_CONSTANT(kMostFinalPasses, 8);

// A sample with less than this share of the best one's merit is not worth optimising.
CONSTANT float kPromisingShare = 0.5f;

// At this cutoff, in sigmas, the weights lose under 0.5% of least squares' accuracy.
CONSTANT float kCutoffSigmas = 7.0f;
CONSTANT float kMaxCutoffRadii = 3.0f;
CONSTANT float kSettledShare = 0.01f;

typedef struct {
  Candidate now;
  Gate gate;
  Candidate best;  // Of the local passes.
  float best_score;
  float best_squares;  // Its inliers' squared errors.
  int is_done;         // Of the final fit.
} Refinement;

// Local optimisation (Lebeda et al. 2012) starts wide, since a noisy sample's model is right only
// near the sample.
DEVICE float local_cutoff(float radius, int pass) {
  return radius * fmaxf(4.0f - 0.5f * (float)pass, 1.5f);
}

DEVICE Refinement start_local(Candidate sample) {
  const Refinement start = {sample, round_gate(local_cutoff(sample.radius, 0)), sample, -1.0f, 0.0f,
                            0};
  return start;
}

DEVICE void advance_local(const FitParams* request, int pass, const float* sums,
                          Refinement* state) {
  // MSAC: an inlier earns 1 - (error / radius)^2.
  const float closeness = sums[kInlierCount] - sums[kInlierSquares] / square(state->now.radius);
  const float score = request->method == kByCount ? sums[kInlierCount] : closeness;
  if (score >= state->best_score) {
    state->best = state->now;
    state->best.inliers = (int)sums[kInlierCount];
    if (request->method != kByMedian) state->best.merit = score;
    state->best_score = score;
    state->best_squares = sums[kInlierSquares];
  }
  improve(&state->now, request->sample_size, sums);
  state->gate.cutoff = local_cutoff(state->now.radius, pass + 1);
}

DEVICE void start_final(const FitParams* request, const Candidate* best, Refinement* state) {
  state->now = *best;
  state->best = *best;
  state->is_done = 0;
  state->gate = final_gate(request, best, best->radius);
}

// The final fit takes its cutoff from the noise that it finds, so the threshold hardly matters.
DEVICE float final_cutoff(const FitParams* request, const float* sums, const Refinement* state) {
  const float spare = sums[kWeight] - (float)request->sample_size;
  if (!(spare > 1.0f)) return state->gate.cutoff;
  // A second motion just beyond the threshold would inflate the first estimate, and with it the
  // gate. A lone outlier within the threshold inflates the second.
  const float at_gate = sums[kWeightedSquares] / spare;
  const float of_inliers =
      sums[kInlierSquares] / fmaxf(sums[kInlierCount] - (float)request->sample_size, 1.0f);
  const float sigma = sqrtf(0.5f * fminf(at_gate, of_inliers));
  return fmaxf(fminf(kCutoffSigmas * sigma, kMaxCutoffRadii * state->now.radius),
               request->min_radius);
}

// Whether the next step would be under kSettledShare of the error that the noise leaves anyway.
DEVICE bool is_settled(const Candidate* candidate, int sample_size, const float* sums) {
  float pull = square(sums[kX]) + square(sums[kY]) + square(sums[kXU] + sums[kYV]) +
               square(sums[kYU] - sums[kXV]);
  if (sample_size != kSimilaritySample) {
    pull += square(sums[kXU] - sums[kYV]) + square(sums[kYU] + sums[kXV]);
  }
  if (sample_size == kHomographySample) pull += square(sums[kRadialU]) + square(sums[kRadialV]);
  return pull < square(kSettledShare * candidate->scale) * sums[kWeightedSquares];
}

// The last pass only measures.
DEVICE void advance_final(const FitParams* request, int pass, const float* sums,
                          Refinement* state) {
  const float cutoff = final_cutoff(request, sums, state);
  state->is_done = pass == kMostFinalPasses - 1 ||
                   (fabsf(cutoff - state->gate.cutoff) < kSettledShare * cutoff &&
                    is_settled(&state->now, request->sample_size, sums));
  if (state->is_done) return;
  improve(&state->now, request->sample_size, sums);
  state->gate.cutoff = cutoff;
}

END_SHARED_CODE
