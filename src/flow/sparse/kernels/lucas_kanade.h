// Pyramidal Lucas-Kanade (Bouguet 2000) for one point. It has no include guard, as each back end
// includes it after track_layout.h and its own:
//
//   Patch                                        the frames, and the template that it last loaded
//   load_template(patch, frame, level, place)    returns the TemplateSums
//   sum_window(patch, frame, level, left, top)   returns the WindowSums, read bilinearly

// The most steps on a coarse level and on the finest, and the step that ends each, in its pixels.
INT_CONSTANT(kCoarseSteps, 6);
INT_CONSTANT(kFineSteps, 10);
CONSTANT float kCoarseTolerance = 0.3f;
CONSTANT float kFineTolerance = 0.03f;
// The gradients say nothing of what lies further off, in pixels.
CONSTANT float kMaxTrackStep = 3.0f;
// The least mean squared gradient along a patch's weakest direction, in grey levels per pixel.
CONSTANT float kMinTrackTexture = 0.05f;
// This share of the trace is added to the Hessian's diagonal, which keeps an edge from sliding.
CONSTANT float kTrackDamping = 0.005f;
CONSTANT float kMinTrackCorrelation = 0.5f;
// The most that the exposure may change by.
CONSTANT float kMaxTrackGain = 4.0f;

typedef struct {
  float x, y;
  float correlation;
  float error;
  bool has_texture;
} PatchMotion;

DEVICE float clamp_float(float value, float least, float most) {
  return fminf(fmaxf(value, least), most);
}

// The template lies on whole pixels, so that it needs no interpolation. Only the part counts that
// is in both frames at the start.
DEVICE PatchPlace place_patch(float x, float y, PatchMotion motion, int width, int height) {
  const int left = (int)floorf(x) + 1 - kTrackSide / 2;
  const int top = (int)floorf(y) + 1 - kTrackSide / 2;
  const int moved_left = left + (int)rintf(motion.x);
  const int moved_top = top + (int)rintf(motion.y);
  const PatchPlace place = {left,
                            top,
                            -min_int(left, moved_left),
                            width - max_int(left, moved_left),
                            -min_int(top, moved_top),
                            height - max_int(top, moved_top)};
  return place;
}

// Inverse-compositional Gauss-Newton (Baker and Matthews 2004). Both patches have their means
// removed, and the second is scaled to the first's contrast.
DEVICE PatchMotion align_on_level(Patch* patch, int from, int level, int width, int height, float x,
                                  float y, PatchMotion motion) {
  const float reach = (float)kTrackOverhang;
  motion.x = clamp_float(motion.x, -reach - x, (float)width + reach - x);
  motion.y = clamp_float(motion.y, -reach - y, (float)height + reach - y);
  const PatchPlace place = place_patch(x, y, motion, width, height);
  const TemplateSums own = load_template(patch, from, level, place);
  const float share = 1.0f / fmaxf(own.one, 1.0f);
  const float tt = fmaxf(own.tt - own.t * own.t * share, 1e-3f);
  const float tx = own.tx - own.t * own.x * share;
  const float ty = own.ty - own.t * own.y * share;
  float xx = own.xx - own.x * own.x * share;
  float yy = own.yy - own.y * own.y * share;
  const float xy = own.xy - own.x * own.y * share;
  const float weakest = 0.5f * (xx + yy - sqrtf(square(xx - yy) + 4.0f * square(xy)));
  motion.has_texture = weakest * share > kMinTrackTexture;
  const float damping = kTrackDamping * (xx + yy) + 0.1f * kMinTrackTexture / share;
  xx += damping;
  yy += damping;
  const float inverse = 1.0f / (xx * yy - xy * xy);
  const float tolerance = level > 0 ? kCoarseTolerance : kFineTolerance;
  bool is_done = false;
  for (int step = 0; step < (level > 0 ? kCoarseSteps : kFineSteps) && !is_done; ++step) {
    const WindowSums other = sum_window(patch, 1 - from, level, (float)place.left + motion.x,
                                        (float)place.top + motion.y);
    const float mean = other.j * share;
    const float exact_gain = sqrtf(tt / fmaxf(other.jj - other.j * mean, 1e-3f));
    const float gain = clamp_float(exact_gain, 1.0f / kMaxTrackGain, kMaxTrackGain);
    const float along_x = gain * (other.jx - own.x * mean) - tx;
    const float along_y = gain * (other.jy - own.y * mean) - ty;
    const float step_x = (xy * along_y - yy * along_x) * inverse;
    const float step_y = (xy * along_x - xx * along_y) * inverse;
    motion.x = clamp_float(motion.x + clamp_float(step_x, -kMaxTrackStep, kMaxTrackStep),
                           -reach - x, (float)width + reach - x);
    motion.y = clamp_float(motion.y + clamp_float(step_y, -kMaxTrackStep, kMaxTrackStep),
                           -reach - y, (float)height + reach - y);
    motion.correlation = gain * (other.jt - own.t * mean) / tt;
    is_done = square(step_x) + square(step_y) < square(tolerance);
  }
  motion.error = sqrtf(2.0f * tt * share * fmaxf(1.0f - motion.correlation, 0.0f));
  return motion;
}

DEVICE PatchMotion follow_one_way(Patch* patch, const PointTrackParams* params, int from, float x,
                                  float y, float guess_x, float guess_y) {
  float scale = 1.0f / (float)(1 << params->levels);
  PatchMotion motion = {guess_x * scale, guess_y * scale, 0.0f, 0.0f, false};
  for (int level = params->levels - 1; level >= 0; --level) {
    scale *= 2.0f;
    motion.x *= 2.0f;
    motion.y *= 2.0f;
    motion = align_on_level(patch, from, level, params->width >> level, params->height >> level,
                            (x + 0.5f) * scale - 0.5f, (y + 0.5f) * scale - 0.5f, motion);
  }
  return motion;
}

DEVICE bool is_in_frame(const PointTrackParams* params, float x, float y) {
  return x >= -0.5f && y >= -0.5f && x <= (float)params->width - 0.5f &&
         y <= (float)params->height - 0.5f;
}

// The way back (Kalal et al. 2010) gets the caller's guess, but nothing of the way there.
DEVICE TrackEnd follow_point(Patch* patch, const PointTrackParams* params, TrackStart start) {
  TrackEnd end = {start.x, start.y, 0.0f, 0};
  const bool has_guess = fabsf(start.guess_x) + fabsf(start.guess_y) < 1e6f;
  const float guess_x = has_guess ? start.guess_x - start.x : 0.0f;
  const float guess_y = has_guess ? start.guess_y - start.y : 0.0f;
  const int ways = params->max_backward_error > 0.0f ? 2 : 1;
  end.is_tracked = is_in_frame(params, start.x, start.y);
  for (int from = 0; from < ways && end.is_tracked; ++from) {
    const float sign = from == 0 ? 1.0f : -1.0f;
    const PatchMotion motion =
        follow_one_way(patch, params, from, end.x, end.y, sign * guess_x, sign * guess_y);
    const float x = end.x + motion.x;
    const float y = end.y + motion.y;
    if (from == 0) {
      const TrackEnd there = {x, y, motion.error,
                              motion.has_texture && motion.correlation > kMinTrackCorrelation &&
                                  is_in_frame(params, x, y)};
      end = there;
    } else {
      end.is_tracked =
          square(x - start.x) + square(y - start.y) < square(params->max_backward_error);
    }
  }
  return end;
}
