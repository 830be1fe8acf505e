// The inverse search on a GPU, and the densification of its patches into a field.
#pragma once

#include "flow/dense/kernels/patch_maths.h"
#include "flow/dense/kernels/pyramid.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kSearchGroupSize, 64);

// One work-item's column of a patch.
typedef struct {
  LevelPair pair;
  int left, top;
  TemplateTerms terms;
  // These are multiplied by the gain, and are zero outside the patch's own window.
  float grey[kFlowPatchSide], gradient_x[kFlowPatchSide], gradient_y[kFlowPatchSide];
  float base;  // This is subtracted from both frames' values, so that their squares stay small.
  LOCAL PatchSums* scratch;  // Two for each work-item, used in turn to save a barrier.
  int turn;
} SearchedPatch;

DEVICE PatchSums sums_with(PatchSums sums, float value, float gradient_x, float gradient_y) {
  const PatchSums more = {sums.plain + value, sums.squared + value * value,
                          sums.by_x + value * gradient_x, sums.by_y + value * gradient_y};
  return more;
}

#ifdef __CUDA_ARCH__
// A warp's four patches reduce by shuffles, with no barrier, and together skip what none of them
// wants.
DEVICE PatchSums sum_over_columns(SearchedPatch* /*patch*/, PatchSums own) {
  UNROLL for (int distance = 1; distance < kFlowPatchSide; distance *= 2) {
    own.plain += __shfl_xor_sync(~0U, own.plain, distance);
    own.squared += __shfl_xor_sync(~0U, own.squared, distance);
    own.by_x += __shfl_xor_sync(~0U, own.by_x, distance);
    own.by_y += __shfl_xor_sync(~0U, own.by_y, distance);
  }
  return own;
}

DEVICE bool may_skip(bool wanted) { return !__any_sync(~0U, wanted); }
#else
DEVICE PatchSums sum_over_columns(SearchedPatch* patch, PatchSums own) {
  patch->turn = 1 - patch->turn;
  LOCAL PatchSums* shared = patch->scratch + patch->turn * kSearchGroupSize;
  shared[item_id()] = own;
  group_barrier();
  PatchSums total = {0.0f, 0.0f, 0.0f, 0.0f};
  UNROLL for (int column = 0; column < kFlowPatchSide; ++column) {
    const PatchSums part = shared[item_id() / kFlowPatchSide * kFlowPatchSide + column];
    total.plain += part.plain;
    total.squared += part.squared;
    total.by_x += part.by_x;
    total.by_y += part.by_y;
  }
  return total;
}

DEVICE bool may_skip(bool wanted) {
  (void)wanted;
  return false;
}
#endif

DEVICE bool in_window(PatchWindow window, int column, int row) {
  return column >= window.first_column && column < window.end_column && row >= window.first_row &&
         row < window.end_row;
}

DEVICE void load_patch(SearchedPatch* patch) {
  const LevelPair pair = patch->pair;
  const PatchWindow window = window_in_b(pair, patch->left, patch->top, pixel_motion(0.0f, 0.0f));
  const int column = item_id() % kFlowPatchSide;
  const int x = clamp_index(patch->left + column, pair.width);
  patch->base = pair.gain * pair.a[patch->top * pair.width + patch->left];
  PatchSums greys = {0.0f, 0.0f, 0.0f, 0.0f};
  PatchSums across = greys;
  PatchSums down = greys;
  // No load depends on a branch, so that all are in flight together.
  UNROLL for (int row = 0; row < kFlowPatchSide; ++row) {
    const int y = patch->top + row;
    const GLOBAL float* line = pair.a + clamp_index(y, pair.height) * pair.width;
    const float counts = in_window(window, column, row) ? 1.0f : 0.0f;
    const float grey = counts * (pair.gain * line[x] - patch->base);
    const float gradient_x = counts * 0.5f * pair.gain *
                             (line[min_int(x + 1, pair.width - 1)] - line[max_int(x - 1, 0)]);
    const float gradient_y = counts * 0.5f * pair.gain *
                             (pair.a[clamp_index(y + 1, pair.height) * pair.width + x] -
                              pair.a[clamp_index(y - 1, pair.height) * pair.width + x]);
    patch->grey[row] = grey;
    patch->gradient_x[row] = gradient_x;
    patch->gradient_y[row] = gradient_y;
    greys = sums_with(greys, grey, gradient_x, gradient_y);
    across = sums_with(across, gradient_x, gradient_x, gradient_y);
    down = sums_with(down, gradient_y, gradient_x, gradient_y);
  }
  greys = sum_over_columns(patch, greys);
  across = sum_over_columns(patch, across);
  down = sum_over_columns(patch, down);
  patch->terms = patch_template_terms(pixels_in(window), greys, across, down);
}

// Interpolates B, times the gain, between a column of the window and the next.
DEVICE float between_columns(LevelPair pair, PatchWindow window, int column, int row) {
  const GLOBAL float* line = pair.b + clamp_index(window.y + row, pair.height) * pair.width;
  return pair.gain * (1.0f - window.right) * line[clamp_index(window.x + column, pair.width)] +
         pair.gain * window.right * line[clamp_index(window.x + column + 1, pair.width)];
}

DEVICE PatchSums sum_differences(SearchedPatch* patch, PatchWindow window, float bias,
                                 bool wanted) {
  const int column = item_id() % kFlowPatchSide;
  PatchSums sums = {0.0f, 0.0f, 0.0f, 0.0f};
  if (wanted) {
    float above = between_columns(patch->pair, window, column, 0);
    UNROLL for (int row = 0; row < kFlowPatchSide; ++row) {
      const float below = between_columns(patch->pair, window, column, row + 1);
      const float difference =
          above + window.down * (below - above) - (patch->base + bias) - patch->grey[row];
      sums = sums_with(sums, (in_window(window, column, row) ? 1.0f : 0.0f) * difference,
                       patch->gradient_x[row], patch->gradient_y[row]);
      above = below;
    }
  }
  return sum_over_columns(patch, sums);
}

#include "flow/dense/kernels/inverse_search.h"

// The sizes of the two fields that a guess may come from.
typedef struct {
  FlowLevel frame, finest;
} GuessParams;
ASSERT_SIZE(GuessParams, 32);

// Eight work-items own a patch, a column each, and a group owns eight patches.
KERNEL search_patches(const GLOBAL FlowParams* params, FlowLevelParams level_params,
                      SearchPassParams pass, GuessParams levels, const GLOBAL float* pyramids,
                      const GLOBAL PixelMotion* coarser, const GLOBAL float* initial,
                      const GLOBAL PixelMotion* last, const GLOBAL PatchFit* fits,
                      GLOBAL PatchFit* improved) {
  await_earlier_launches();
  LOCAL_STORAGE PatchSums scratch[2 * kSearchGroupSize];
  const int columns = patches_along(pass.level.width);
  const int count = columns * patches_along(pass.level.height);
  const int index = min_int(global_id() / kFlowPatchSide, count - 1);

  FlowGuess guess = {initial, levels.frame, 0, level_params.backward ? -1.0f : 1.0f};
  if (params->guess == kWarmGuess) {
    guess.vectors = (const GLOBAL float*)last;
    guess.level = levels.finest;
  }
  if (params->guess == kNoGuess) guess.level.width = 0;
  guess.stride = 2 * guess.level.width;
  const PatchCandidates candidates =
      candidates_of(pass, index % columns, index / columns, fits, coarser, guess);

  SearchedPatch patch;
  patch.pair = pair_of(params, level_params, pyramids);
  patch.left = index % columns * kFlowPatchStep;
  patch.top = index / columns * kFlowPatchStep;
  patch.scratch = scratch;
  patch.turn = 0;
  load_patch(&patch);
  const PatchFit fit = improve_fit(&patch, &candidates, pass.reach == 0);
  if (global_id() == index * kFlowPatchSide) improved[index] = fit;
}

// A work-item owns a pixel.
KERNEL densify_patches(const GLOBAL FlowParams* params, FlowLevelParams level_params,
                       const GLOBAL float* pyramids, const GLOBAL PatchFit* fits,
                       GLOBAL PixelMotion* field) {
  await_earlier_launches();
  const LevelPair pair = pair_of(params, level_params, pyramids);
  if (global_id() >= pair.width * pair.height) return;
  const int x = global_id() % pair.width;
  const int y = global_id() / pair.width;
  const int columns = patches_along(pair.width);
  const float a = pair.gain * pair.a[global_id()];
  PixelMotion sum = {0.0f, 0.0f};
  float weights = 0.0f;
  UNROLL for (int corner = 0; corner < 4; ++corner) {
    const int column = clamp_index(x / kFlowPatchStep - 1 + corner % 2, columns);
    const int row = clamp_index(y / kFlowPatchStep - 1 + corner / 2, patches_along(pair.height));
    const PatchFit fit = fits[row * columns + column];
    const PatchWindow window = window_in_b(pair, x, y, fit.motion);
    const float above = between_columns(pair, window, 0, 0);
    const float b = above + window.down * (between_columns(pair, window, 0, 1) - above);
    const float cost = in_window(window, 0, 0) ? square(b - fit.bias - a) : fit.cost;
    const float weight = 1.0f / (cost + densify_error_floor(fit));
    sum = pixel_motion(sum.u + weight * fit.motion.u, sum.v + weight * fit.motion.v);
    weights += weight;
  }
  field[global_id()] = pixel_motion(sum.u / weights, sum.v / weights);
}

END_SHARED_CODE
