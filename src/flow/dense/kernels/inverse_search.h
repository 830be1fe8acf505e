// One pass of the inverse search over one patch. It has no guard, because each back end and
// instruction set includes it after defining:
//   SearchedPatch   with the members pair, left, top and traits
//   PatchSums sum_differences(SearchedPatch*, PatchWindow, float brightening, bool wanted)
//   bool may_skip(bool wanted)
// On a GPU, patches add up together, so each makes the calls that its neighbours want.

// A fit, and where Gauss-Newton would go from it.
typedef struct {
  PatchFit fit;
  PixelMotion next;
} PatchTrial;

DEVICE PatchTrial try_motion(SearchedPatch* patch, PixelMotion motion, float brightening,
                             bool wanted) {
  const PatchWindow window = window_in_b(patch->pair, patch->left, patch->top, motion);
  const int pixels = pixels_in(window);
  const PatchSums sums = sum_differences(patch, window, brightening, wanted && pixels > 0);
  const PatchTraits traits = patch->traits;
  const float pull_x = sums.by_x - traits.mean_x * sums.plain;
  const float pull_y = sums.by_y - traits.mean_y * sums.plain;
  const float step_u = traits.inverse_xx * pull_x + traits.inverse_xy * pull_y;
  const float step_v = traits.inverse_xy * pull_x + traits.inverse_yy * pull_y;
  const float longest = (float)kFlowPatchStep;
  const PatchTrial trial = {
      {motion, window_cost(sums.plain, sums.squared, pixels, traits.share, traits.leaving_cost),
       brightening + sums.plain / (float)max_int(pixels, 1)},
      {motion.u - clamp_between(step_u, -longest, longest),
       motion.v - clamp_between(step_v, -longest, longest)}};
  return trial;
}

// Takes the best of the candidates, and descends from it if it is new.
DEVICE PatchFit improve_fit(SearchedPatch* patch, const PatchCandidates* candidates, bool first) {
  const PatchFit own = candidates->own;
  PatchTrial best = {own, own.motion};
  float best_score = fit_score(own, candidates);
  // The first pass has yet to measure the patch's own motion, which is number -1.
  for (int index = first ? -1 : 0; index < kPatchCandidates; ++index) {
    const PixelMotion motion = index < 0 ? own.motion : candidates->others[index];
    const bool wanted = index < 0 || is_new_candidate(candidates, index);
    if (may_skip(wanted)) continue;
    const PatchTrial trial = try_motion(patch, motion, own.brightening, wanted);
    const float score = fit_score(trial.fit, candidates);
    if (index < 0 || (wanted && score < best_score)) {
      best = trial;
      best_score = score;
    }
  }
  for (int descent = 0; descent < kDescents; ++descent) {
    const bool wanted = motion_gap(best.next, best.fit.motion) > kSettledStep;
    if (may_skip(wanted)) break;
    const PatchTrial trial = try_motion(patch, best.next, best.fit.brightening, wanted);
    if (wanted && trial.fit.cost < best.fit.cost) {
      best = trial;
    } else {
      best.next = best.fit.motion;
    }
  }
  return best.fit;
}
