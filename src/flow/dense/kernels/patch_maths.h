// The inverse search's patches: where they lie, what a fit costs, and which motions each one tries.
#pragma once

#include "flow/dense/kernels/layout.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kFlowPatchSide, 8);
INT_CONSTANT(kFlowPatchStep, 4);

// Costs are mean squares in grey levels, once the mean difference is taken out.
// What noise alone may cost. Fits are compared by ratio, after adding this.
CONSTANT float kNoiseCost = 0.7f;
// A pixel that leaves the frame costs this share of its patch's variance: more than in a true
// match, and less than in a false one.
CONSTANT float kLeavingShare = 0.5f;
CONSTANT float kLeavingCost = 1.5f;
// Each pixel of disagreement with each neighbour raises a cost by this share. Past the limit it
// counts only in part, so that motion may have edges but a lone patch cannot fly off.
CONSTANT float kDisagreementShare = 0.3f;
CONSTANT float kMostDisagreement = 3.0f;
CONSTANT float kFarShare = 0.2f;
// Motions that are closer than this, in pixels, would descend to the same place.
CONSTANT float kSameMotion = 0.6f;
CONSTANT float kSettledStep = 0.08f;
// A squared slope added to the Hessian, so that a patch does not slide along an edge.
CONSTANT float kPatchDamping = 0.1f;

// How far to each side a patch looks in the coarser field, in its own level's pixels.
CONSTANT float kSeedReach = 8.0f;
// These keep one pixel's chance match from deciding the blend.
CONSTANT float kBlendFloor = 0.125f;
CONSTANT float kBlendCost = 0.1f;
INT_CONSTANT(kDescents, 4);  // The most steps of Gauss-Newton in a pass.

typedef struct ALIGNED_16 {
  PixelMotion motion;
  float cost;
  float brightening;  // The mean of B - A.
} PatchFit;
ASSERT_SIZE(PatchFit, 16);

DEVICE int patches_along(int pixels) { return max_int(divide_up(pixels, kFlowPatchStep) - 1, 1); }

// Where a patch lies in B: the pixel at its corner, the fractions beyond it, and which of its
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

// Sums over a patch of some value, its square, and its products with A's two slopes.
typedef struct ALIGNED_16 {
  float plain, squared, by_x, by_y;
} PatchSums;

// What the search needs to know of a patch of A.
typedef struct {
  float share;  // Of one pixel.
  float leaving_cost;
  float mean_x, mean_y;                      // Of the slopes.
  float inverse_xx, inverse_xy, inverse_yy;  // Of the Hessian.
} PatchTraits;

DEVICE float leaving_cost_of(float plain, float squared, float share) {
  return kLeavingShare * fmaxf(share * squared - square(share * plain), 0.0f) + kLeavingCost;
}

// From the sums of the grey values and of each slope.
DEVICE PatchTraits traits_of(int pixels, PatchSums grey, PatchSums x, PatchSums y) {
  PatchTraits traits;
  traits.share = 1.0f / (float)max_int(pixels, 1);
  traits.leaving_cost = leaving_cost_of(grey.plain, grey.squared, traits.share);
  traits.mean_x = traits.share * x.plain;
  traits.mean_y = traits.share * y.plain;
  const float damping = kPatchDamping * (float)(kFlowPatchSide * kFlowPatchSide);
  const float xx = x.squared - traits.mean_x * x.plain + damping;
  const float xy = x.by_y - traits.mean_x * y.plain;
  const float yy = y.squared - traits.mean_y * y.plain + damping;
  const float inverse = 1.0f / fmaxf(xx * yy - xy * xy, damping * damping);
  traits.inverse_xx = inverse * yy;
  traits.inverse_xy = -inverse * xy;
  traits.inverse_yy = inverse * xx;
  return traits;
}

// The cost of a window of `pixels` whose differences have these sums.
DEVICE float window_cost(float plain, float squared, int pixels, float share, float leaving_cost) {
  const float spread = fmaxf(squared - square(plain) / (float)max_int(pixels, 1), 0.0f);
  return share * spread + (1.0f - share * (float)pixels) * leaving_cost + kNoiseCost;
}

// A pass over a level's patches.
typedef struct {
  FlowLevel level;
  FlowLevel coarser;  // Of no size at the top.
  int reach;          // How many patches away the neighbours are; 0 takes them from `coarser`.

} SearchPass;
ASSERT_SIZE(SearchPass, 36);

// The caller's field, or the last one.
typedef struct {
  const GLOBAL float* vectors;  // u and v in turn.
  FlowLevel level;              // Of no size if there is none.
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

DEVICE PixelMotion inherited_motion(SearchPass pass, const GLOBAL PixelMotion* coarser, float x,
                                    float y) {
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

DEVICE PatchCandidates candidates_of(SearchPass pass, int column, int row,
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
    candidates.others[side] = pass.reach == 0
                                  ? inherited_motion(pass, coarser, x + kSeedReach * (float)across,
                                                     y + kSeedReach * (float)down)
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
  float nearest = motion_gap(motion, candidates->own.motion);
  for (int earlier = 0; earlier < index; ++earlier) {
    nearest = fminf(nearest, motion_gap(motion, candidates->others[earlier]));
  }
  return nearest > kSameMotion;
}

// A fit's cost, raised by how far it is from the neighbours' motions.
DEVICE float fit_score(PatchFit fit, const PatchCandidates* candidates) {
  float disagreement = 0.0f;
  UNROLL for (int side = 0; side < kPatchNeighbours; ++side) {
    const float gap = motion_gap(fit.motion, candidates->others[side]);
    disagreement += fminf(gap, kMostDisagreement) + kFarShare * gap;
  }
  return fit.cost * (1.0f + kDisagreementShare * disagreement);
}

// A pixel takes the weighted mean of its four patches' motions. A weight is the inverse of this
// plus the square of the pixel's own difference under that motion.
DEVICE float blend_floor(PatchFit fit) { return kBlendFloor + kBlendCost * fit.cost; }

END_SHARED_CODE
