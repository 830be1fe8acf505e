// One pass of the inverse search over one patch: spatial propagation, and then inverse
// compositional Gauss-Newton steps. It has no include guard, because each back end and instruction
// set includes it after defining:
//   SearchedPatch   with the members pair, left, top and terms
//   PatchSums sum_differences(SearchedPatch*, PatchWindow, float bias, bool wanted)
//   bool may_skip(bool wanted)
// On a GPU, several patches reduce their sums together, so each makes every call that any of them
// wants.

// A fit, and the motion that one Gauss-Newton step from it gives.
typedef struct {
  PatchFit fit;
  PixelMotion next;
} PatchEvaluation;

DEVICE PatchEvaluation evaluate_motion(SearchedPatch* patch, PixelMotion motion, float bias,
                                       bool wanted) {
  const PatchWindow window = window_in_b(patch->pair, patch->left, patch->top, motion);
  const int pixels = pixels_in(window);
  const PatchSums sums = sum_differences(patch, window, bias, wanted && pixels > 0);
  const TemplateTerms terms = patch->terms;
  const float rhs_x = sums.by_x - terms.mean_x * sums.plain;
  const float rhs_y = sums.by_y - terms.mean_y * sums.plain;
  const float step_u = terms.inverse_xx * rhs_x + terms.inverse_xy * rhs_y;
  const float step_v = terms.inverse_xy * rhs_x + terms.inverse_yy * rhs_y;
  const float max_step = (float)kFlowPatchStep;
  const PatchEvaluation evaluated = {
      {motion,
       window_cost(sums.plain, sums.squared, pixels, terms.inverse_count, terms.out_of_frame_cost),
       bias + sums.plain / (float)max_int(pixels, 1)},
      {motion.u - clamp_between(step_u, -max_step, max_step),
       motion.v - clamp_between(step_v, -max_step, max_step)}};
  return evaluated;
}

// Takes the best of the candidates, and descends from it if it is newly evaluated.
DEVICE PatchFit improve_fit(SearchedPatch* patch, const PatchCandidates* candidates, bool first) {
  const PatchFit own = candidates->own;
  PatchEvaluation best = {own, own.motion};
  float best_score = regularised_cost(own, candidates);
  // The first pass must also evaluate the patch's own motion, which has the index -1.
  for (int index = first ? -1 : 0; index < kPatchCandidates; ++index) {
    const PixelMotion motion = index < 0 ? own.motion : candidates->others[index];
    const bool wanted = index < 0 || is_new_candidate(candidates, index);
    if (may_skip(wanted)) continue;
    const PatchEvaluation evaluated = evaluate_motion(patch, motion, own.bias, wanted);
    const float score = regularised_cost(evaluated.fit, candidates);
    if (index < 0 || (wanted && score < best_score)) {
      best = evaluated;
      best_score = score;
    }
  }
  for (int iteration = 0; iteration < kMaxDescentSteps; ++iteration) {
    const bool wanted = motion_distance(best.next, best.fit.motion) > kMinDescentStep;
    if (may_skip(wanted)) break;
    const PatchEvaluation evaluated = evaluate_motion(patch, best.next, best.fit.bias, wanted);
    if (wanted && evaluated.fit.cost < best.fit.cost) {
      best = evaluated;
    } else {
      best.next = best.fit.motion;
    }
  }
  return best.fit;
}
