// The patches of the dense inverse search: where they lie, what a fit costs, and which motions each
// one tries.
#pragma once

#include "flow/dense/kernels/layout.h"

BEGIN_SHARED_CODE

// The side of a patch, in its level's pixels.
INT_CONSTANT(kFlowPatchSide, 8);
// The distance between neighbouring patches, in pixels. It also limits a Gauss-Newton step.
INT_CONSTANT(kFlowPatchStep, 4);

// A cost is a zero-mean sum of squared differences (ZSSD) per pixel, in squared grey levels. This
// is the cost of noise alone. It is added to every cost, because fits are compared by ratio.
CONSTANT float kNoiseCost = 0.7f;
// A pixel that leaves the frame costs this fraction of its patch's variance: more than in a true
// match, and less than in a false one.
CONSTANT float kOutOfFrameVarianceRatio = 0.5f;
// Such a pixel also costs this much, in squared grey levels.
CONSTANT float kOutOfFrameCost = 1.5f;
// The smoothness prior: each pixel of L1 distance from each neighbour's motion raises a cost by
// this fraction.
CONSTANT float kNeighbourPenalty = 0.3f;
// That distance is truncated at this many pixels, so that the motion may have edges.
CONSTANT float kNeighbourTruncation = 3.0f;
// This fraction of the whole distance is added too, so that a lone patch cannot stray far.
CONSTANT float kUntruncatedFraction = 0.2f;
// Motions that are closer than this, in pixels, would converge to the same minimum.
CONSTANT float kSameMotion = 0.6f;
// Gauss-Newton stops at a step no longer than this, in pixels.
CONSTANT float kMinDescentStep = 0.08f;
// A squared gradient that is added to the Hessian's diagonal for each pixel, so that a patch does
// not slide along an edge (the aperture problem).
CONSTANT float kPatchDamping = 0.1f;

// How far to each side a patch takes candidates from the coarser field, in its own level's pixels.
CONSTANT float kCoarseCandidateOffset = 8.0f;
// The least error of a pixel in densification, in squared grey levels. It keeps one pixel's chance
// match from taking all the weight.
CONSTANT float kDensifyErrorFloor = 0.125f;
// This fraction of the patch's cost is added to that floor.
CONSTANT float kDensifyCostFraction = 0.1f;
INT_CONSTANT(kMaxDescentSteps, 4);  // The most Gauss-Newton steps in a pass.

typedef struct ALIGNED_16 {
  PixelMotion motion;
  float cost;
  float bias;  // The brightness offset: the mean of B - A.
} PatchFit;
ASSERT_SIZE(PatchFit, 16);

DEVICE int patches_along(int pixels) { return max_int(divide_up(pixels, kFlowPatchStep) - 1, 1); }

// Where a patch lies in B: the pixel at its corner, the subpixel offsets from it, and which of its
// columns and rows count. Those lie in B, and have both neighbours in A.
typedef struct {
  int x, y;
  float right, down;
  int first_column, end_column, first_row, end_row;
} PatchWindow;

DEVICE PatchWindow window_in_b(LevelPair pair, int left, int top, PixelMotion motion) {
  const float whole_u = floorf(motion.u);
  const float whole_v = floorf(motion.v);
  PatchWindow window;
  window.x = left + (int)whole_u;
  window.y = top + (int)whole_v;
  window.right = motion.u - whole_u;
  window.down = motion.v - whole_v;
  window.first_column = max_int(max_int(1 - left, -window.x), 0);
  window.first_row = max_int(max_int(1 - top, -window.y), 0);
  window.end_column = min_int(pair.width - 1 - max_int(left, window.x), kFlowPatchSide);
  window.end_row = min_int(pair.height - 1 - max_int(top, window.y), kFlowPatchSide);
  return window;
}

DEVICE int pixels_in(PatchWindow window) {
  return max_int(window.end_column - window.first_column, 0) *
         max_int(window.end_row - window.first_row, 0);
}

// The sums over a patch of some value, its square, and its products with A's two gradients.
typedef struct ALIGNED_16 {
  float plain, squared, by_x, by_y;
} PatchSums;

// What the inverse compositional search precomputes for a patch of A.
typedef struct {
  float inverse_count;  // 1 over the number of pixels that count.
  float out_of_frame_cost;
  float mean_x, mean_y;                      // The mean gradient.
  float inverse_xx, inverse_xy, inverse_yy;  // The inverse of the Hessian.
} TemplateTerms;

DEVICE float out_of_frame_cost_of(float plain, float squared, float inverse_count) {
  return kOutOfFrameVarianceRatio *
             fmaxf(inverse_count * squared - square(inverse_count * plain), 0.0f) +
         kOutOfFrameCost;
}

// Takes the sums of the grey values and of each gradient.
DEVICE TemplateTerms patch_template_terms(int pixels, PatchSums grey, PatchSums x, PatchSums y) {
  TemplateTerms terms;
  terms.inverse_count = 1.0f / (float)max_int(pixels, 1);
  terms.out_of_frame_cost = out_of_frame_cost_of(grey.plain, grey.squared, terms.inverse_count);
  terms.mean_x = terms.inverse_count * x.plain;
  terms.mean_y = terms.inverse_count * y.plain;
  const float damping = kPatchDamping * (float)(kFlowPatchSide * kFlowPatchSide);
  const float xx = x.squared - terms.mean_x * x.plain + damping;
  const float xy = x.by_y - terms.mean_x * y.plain;
  const float yy = y.squared - terms.mean_y * y.plain + damping;
  const float inverse = 1.0f / fmaxf(xx * yy - xy * xy, damping * damping);
  terms.inverse_xx = inverse * yy;
  terms.inverse_xy = -inverse * xy;
  terms.inverse_yy = inverse * xx;
  return terms;
}

// The cost of a window of `pixels` pixels whose differences have these sums.
DEVICE float window_cost(float plain, float squared, int pixels, float inverse_count,
                         float out_of_frame_cost) {
  const float spread = fmaxf(squared - square(plain) / (float)max_int(pixels, 1), 0.0f);
  return inverse_count * spread + (1.0f - inverse_count * (float)pixels) * out_of_frame_cost +
         kNoiseCost;
}

// One pass of the search over a level's patches.
typedef struct {
  FlowLevel level;
  FlowLevel coarser;  // Its size is 0 at the top of the pyramid.
  int reach;          // How many patches away the neighbours are; 0 takes them from `coarser`.
} SearchPassParams;
ASSERT_SIZE(SearchPassParams, 36);

// An initial estimate: the caller's field, or the last result for a warm start.
typedef struct {
  const GLOBAL float* vectors;  // u and v in turn.
  FlowLevel level;              // Its size is 0 if there is no guess.
  int stride;                   // In floats.
  float sign;
} FlowGuess;

INT_CONSTANT(kPatchNeighbours, 4);
INT_CONSTANT(kPatchCandidates, kPatchNeighbours + 1);

// What a patch starts from, and what else it tries: its neighbours' motions, and the guess.
typedef struct {
  PatchFit own;
  PixelMotion others[kPatchCandidates];
} PatchCandidates;

DEVICE float patch_centre(int index) {
  return (float)(index * kFlowPatchStep) + 0.5f * (float)(kFlowPatchSide - 1);
}

DEVICE PixelMotion inherited_motion(SearchPassParams pass, const GLOBAL PixelMotion* coarser,
                                    float x, float y) {
  if (pass.coarser.width == 0) return pixel_motion(0.0f, 0.0f);
  return sample_flow(coarser, pass.coarser, 2.0f, x, y);
}

DEVICE PixelMotion guessed_motion(FlowGuess guess, FlowLevel level, float x, float y,
                                  PixelMotion otherwise) {
  if (guess.level.width == 0) return otherwise;
  const float scale = (float)(1 << level.shift) / (float)(1 << guess.level.shift);
  const GLOBAL float* vector =
      guess.vectors + (size_t)clamp_index((int)(y * scale), guess.level.height) * guess.stride +
      2 * clamp_index((int)(x * scale), guess.level.width);
  const PixelMotion motion =
      pixel_motion(guess.sign * vector[0] / scale, guess.sign * vector[1] / scale);
  const bool sane = fabsf(motion.u) < (float)level.width && fabsf(motion.v) < (float)level.height;
  return sane ? motion : otherwise;
}

DEVICE PatchCandidates candidates_of(SearchPassParams pass, int column, int row,
                                     const GLOBAL PatchFit* fits, const GLOBAL PixelMotion* coarser,
                                     FlowGuess guess) {
  const int columns = patches_along(pass.level.width);
  const int rows = patches_along(pass.level.height);
  const float x = patch_centre(column);
  const float y = patch_centre(row);
  PatchCandidates candidates;
  if (pass.reach == 0) {
    const PatchFit untried = {inherited_motion(pass, coarser, x, y), 0.0f, 0.0f};
    candidates.own = untried;
  } else {
    candidates.own = fits[row * columns + column];
  }
  UNROLL for (int side = 0; side < kPatchNeighbours; ++side) {
    const int across = (side == 1) - (side == 0);
    const int down = (side == 3) - (side == 2);
    candidates.others[side] =
        pass.reach == 0
            ? inherited_motion(pass, coarser, x + kCoarseCandidateOffset * (float)across,
                               y + kCoarseCandidateOffset * (float)down)
            : fits[clamp_index(row + down * pass.reach, rows) * columns +
                   clamp_index(column + across * pass.reach, columns)]
                  .motion;
  }
  const PixelMotion own = candidates.own.motion;
  candidates.others[kPatchNeighbours] =
      pass.reach == 0 ? guessed_motion(guess, pass.level, x, y, own) : own;
  return candidates;
}

DEVICE bool is_new_candidate(const PatchCandidates* candidates, int index) {
  const PixelMotion motion = candidates->others[index];
  float nearest = motion_distance(motion, candidates->own.motion);
  for (int earlier = 0; earlier < index; ++earlier) {
    nearest = fminf(nearest, motion_distance(motion, candidates->others[earlier]));
  }
  return nearest > kSameMotion;
}

// A fit's cost with the smoothness prior, which raises it by the distance to the neighbours'
// motions.
DEVICE float regularised_cost(PatchFit fit, const PatchCandidates* candidates) {
  float disagreement = 0.0f;
  UNROLL for (int side = 0; side < kPatchNeighbours; ++side) {
    const float gap = motion_distance(fit.motion, candidates->others[side]);
    disagreement += fminf(gap, kNeighbourTruncation) + kUntruncatedFraction * gap;
  }
  return fit.cost * (1.0f + kNeighbourPenalty * disagreement);
}

// In densification, a pixel takes the weighted mean of its four patches' motions. A weight is 1 /
// (floor + d^2), where d is the pixel's own difference under that motion. This returns the floor.
DEVICE float densify_error_floor(PatchFit fit) {
  return kDensifyErrorFloor + kDensifyCostFraction * fit.cost;
}

END_SHARED_CODE
