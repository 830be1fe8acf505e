// Iteratively reweighted least squares (IRLS), on two schedules: LO-RANSAC's local optimisation and
// the final fit. A back end calls a start_ function. Then, for each pass, it accumulates the normal
// equations under `current` and `gate`, and hands them to the matching advance_ function.
#pragma once

#include "robust/kernels/least_squares.h"
#include "robust/kernels/sample.h"

BEGIN_SHARED_CODE

// The most IRLS passes in a local optimisation.
INT_CONSTANT(kMaxLoPasses, 8);
// The most IRLS passes in the final fit.
INT_CONSTANT(kMaxFinalPasses, 8);

// The final fit's cutoff, in sigmas of the noise. With it, the weights lose under 0.5% of the
// accuracy of plain least squares.
CONSTANT float kCutoffSigmas = 7.0f;
// The upper limit of that cutoff, in inlier radii.
CONSTANT float kMaxCutoffRadii = 3.0f;
// The final fit has converged when the cutoff changes by less than this fraction, and the step is
// less than this fraction of the estimate's standard error.
CONSTANT float kConvergenceRatio = 0.01f;
// A local optimisation has settled when its next step is under this many standard errors. It then
// goes straight to its last cutoff, or ends. It is strict, because a model that straddles two
// planes drifts to one of them in small steps.
CONSTANT float kLoConvergenceRatio = 0.1f;

typedef struct {
  Hypothesis current;
  Gate gate;
  Hypothesis best;  // The best model of the local optimisation so far.
  float best_score;
  float best_squares;  // The sum of its inliers' squared errors.
  int is_done;         // Whether the optimisation or the final fit has ended.
} IrlsState;

// Whether the next step, judged by the gradient, would be under `ratio` times the estimate's
// standard error.
DEVICE bool has_converged(const Hypothesis* hypothesis, int sample_size, const float* sums,
                          float ratio) {
  float squared_gradient = square(sums[kX]) + square(sums[kY]);
  if (sample_size >= kSimilaritySample) {
    squared_gradient += square(sums[kXU] + sums[kYV]) + square(sums[kYU] - sums[kXV]);
  }
  if (sample_size >= kAffineSample) {
    squared_gradient += square(sums[kXU] - sums[kYV]) + square(sums[kYU] + sums[kXV]);
  }
  if (sample_size == kHomographySample)
    squared_gradient += square(sums[kRadialU]) + square(sums[kRadialV]);
  return squared_gradient < square(ratio * hypothesis->scale) * sums[kWeightedSquares];
}

// The cutoff of local optimisation (Lebeda et al. 2012) starts wide and shrinks, because a model
// from a noisy minimal sample is accurate only near that sample.
DEVICE float lo_cutoff(float radius, int pass) {
  return radius * fmaxf(4.0f - 0.5f * (float)pass, 1.5f);
}

DEVICE IrlsState start_lo(Hypothesis sample) {
  const IrlsState start = {sample, circular_gate(lo_cutoff(sample.radius, 0)), sample, -1.0f, 0.0f,
                           0};
  return start;
}

DEVICE void advance_lo(const FitParams* params, int pass, const float* sums, IrlsState* state) {
  // In the MSAC score, an inlier earns 1 - (error / radius)^2.
  const float msac_score =
      sums[kInlierCount] - sums[kInlierSquares] / square(state->current.radius);
  const float score = params->method == kMethodRansac ? sums[kInlierCount] : msac_score;
  if (score >= state->best_score) {
    state->best = state->current;
    state->best.inliers = (int)sums[kInlierCount];
    if (params->method != kMethodLmeds) state->best.score = score;
    state->best_score = score;
    state->best_squares = sums[kInlierSquares];
  }
  const bool is_settled =
      has_converged(&state->current, params->sample_size, sums, kLoConvergenceRatio);
  const float last_cutoff = lo_cutoff(state->current.radius, kMaxLoPasses);
  state->is_done = pass == kMaxLoPasses - 1 || (is_settled && state->gate.cutoff <= last_cutoff);
  if (state->is_done) return;
  apply_gauss_newton_step(&state->current, params->sample_size, sums);
  state->gate.cutoff = is_settled
                           ? last_cutoff
                           : fminf(lo_cutoff(state->current.radius, pass + 1), state->gate.cutoff);
}

DEVICE void start_final(const FitParams* params, const Hypothesis* best, IrlsState* state) {
  state->current = *best;
  state->best = *best;
  state->is_done = 0;
  // An MSAC score tells the inliers' noise, so the first pass can have about the last one's cutoff.
  const float mean_square =
      fmaxf((float)best->inliers - best->score, 0.0f) / (float)max_int(best->inliers, 1);
  const float radii =
      params->method == kMethodMsac ? kCutoffSigmas * sqrtf(0.5f * mean_square) : 1.0f;
  state->gate = final_gate(params, best, best->radius * fminf(fmaxf(radii, 1.0f), kMaxCutoffRadii));
}

// The final fit takes its cutoff from the estimated noise, so the threshold hardly matters.
DEVICE float final_cutoff(const FitParams* params, const float* sums, const IrlsState* state) {
  const float redundancy = sums[kWeight] - (float)params->sample_size;
  if (!(redundancy > 1.0f)) return state->gate.cutoff;
  // Sigma is the lesser of two estimates. A second motion just beyond the threshold would inflate
  // the first, and with it the gate. A lone outlier within the threshold inflates the second.
  const float gated_mean_square = sums[kWeightedSquares] / redundancy;
  const float inlier_mean_square =
      sums[kInlierSquares] / fmaxf(sums[kInlierCount] - (float)params->sample_size, 1.0f);
  const float sigma = sqrtf(0.5f * fminf(gated_mean_square, inlier_mean_square));
  return fmaxf(fminf(kCutoffSigmas * sigma, kMaxCutoffRadii * state->current.radius),
               params->min_radius);
}

// The last pass leaves the model unchanged, so that its sums describe the result.
DEVICE void advance_final(const FitParams* params, int pass, const float* sums, IrlsState* state) {
  const float cutoff = final_cutoff(params, sums, state);
  state->is_done = pass == kMaxFinalPasses - 1 ||
                   (fabsf(cutoff - state->gate.cutoff) < kConvergenceRatio * cutoff &&
                    has_converged(&state->current, params->sample_size, sums, kConvergenceRatio));
  if (state->is_done) return;
  apply_gauss_newton_step(&state->current, params->sample_size, sums);
  state->gate.cutoff = cutoff;
}

END_SHARED_CODE
