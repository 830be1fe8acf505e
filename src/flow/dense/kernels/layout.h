// Dense flow's data, whose layout is the same on every back end, and the functions that read it.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

typedef struct __attribute__((aligned(8))) {
  float u, v;
} PixelMotion;
ASSERT_SIZE(PixelMotion, 8);

// One level of a pyramid. Its pixel x covers the frame's pixels from x << shift on.
typedef struct {
  int width, height, shift;
  int offset;  // The index of its first pixel within a frame's pyramid.
} FlowLevel;
ASSERT_SIZE(FlowLevel, 16);

// One level of both frames, A and B. Multiplied by `gain`, their values span about 255.
typedef struct {
  const GLOBAL float* a;
  const GLOBAL float* b;
  int width, height;
  float gain;
} LevelPair;

// The limit on each component of the flow, in pixels. It exceeds any frame's side.
CONSTANT float kMaxMotion = 32768.0f;

DEVICE PixelMotion pixel_motion(float u, float v) {
  const PixelMotion motion = {u, v};
  return motion;
}

DEVICE float motion_distance(PixelMotion a, PixelMotion b) {
  return fabsf(a.u - b.u) + fabsf(a.v - b.v);
}
DEVICE int clamp_index(int index, int count) { return min_int(max_int(index, 0), count - 1); }

// A NaN becomes `low`.
DEVICE float clamp_between(float value, float low, float high) {
  return fminf(fmaxf(value, low), high);
}

DEVICE PixelMotion lerp_motion(PixelMotion a, PixelMotion b, float share) {
  return pixel_motion(a.u + share * (b.u - a.u), a.v + share * (b.v - a.v));
}

// Samples a level's field bilinearly at (x, y) of a grid that is `scale` times as fine, and returns
// the motion in that grid's pixels.
DEVICE PixelMotion sample_flow(const GLOBAL PixelMotion* field, FlowLevel level, float scale,
                               float x, float y) {
  const float at_x = clamp_between((x + 0.5f) / scale - 0.5f, 0.0f, (float)(level.width - 1));
  const float at_y = clamp_between((y + 0.5f) / scale - 0.5f, 0.0f, (float)(level.height - 1));
  const int left = (int)at_x;
  const int top = (int)at_y;
  const int right = min_int(left + 1, level.width - 1);
  const GLOBAL PixelMotion* upper = field + top * level.width;
  const GLOBAL PixelMotion* lower = field + min_int(top + 1, level.height - 1) * level.width;
  const PixelMotion mixed =
      lerp_motion(lerp_motion(upper[left], upper[right], at_x - (float)left),
                  lerp_motion(lower[left], lower[right], at_x - (float)left), at_y - (float)top);
  return pixel_motion(scale * mixed.u, scale * mixed.v);
}

// The separable filter that makes a level from the one below it, or the first from the frame. Along
// each axis, pixel x is the weighted sum of four source pixels from stride * x - 1 on.
typedef struct {
  FlowLevel from, to;
  int stride;
  float taps[4];
} FlowPyramidParams;
ASSERT_SIZE(FlowPyramidParams, 52);

// Float pixels beyond this, or not finite, count as 0. Sums of the rest cannot overflow.
CONSTANT float kMaxGreyMagnitude = 1e30f;

typedef struct {
  float darkest, brightest;
} FlowGreyRange;

// A pair's grey range is sampled from the coarsest level, to which every pixel contributes, and
// from as many pixels of the finest, which still has the texture.
DEVICE int range_sample_count(FlowLevel coarsest) { return 2 * coarsest.width * coarsest.height; }

DEVICE FlowGreyRange range_with_sample(FlowGreyRange range, const GLOBAL float* pyramids,
                                       int pyramid_size, FlowLevel finest, FlowLevel coarsest,
                                       int index) {
  const int spacing = finest.width * finest.height / (coarsest.width * coarsest.height);
  const int at = index % 2 == 0 ? coarsest.offset + index / 2 : finest.offset + index / 2 * spacing;
  const float a = pyramids[at];
  const float b = pyramids[at + pyramid_size];
  const FlowGreyRange wider = {fminf(range.darkest, fminf(a, b)),
                               fmaxf(range.brightest, fmaxf(a, b))};
  return wider;
}

// `min_range` keeps the noise of a low-contrast integer frame from being amplified into texture.
DEVICE float gain_for(FlowGreyRange range, float min_range) {
  const float rounding = 1e-4f * fmaxf(fabsf(range.darkest), fabsf(range.brightest));
  return 255.0f / fmaxf(range.brightest - range.darkest, fmaxf(min_range, rounding));
}

// The forward-backward consistency check of Sundaram et al. 2010, in the level's pixels. It fills
// the part of the frame's mask that one pixel of the finest level covers.
DEVICE void check_consistency(const GLOBAL PixelMotion* forward, const GLOBAL PixelMotion* backward,
                              FlowLevel level, FlowLevel frame, int x, int y, GLOBAL uchar* mask) {
  const PixelMotion ahead = forward[y * level.width + x];
  const PixelMotion back =
      sample_flow(backward, level, 1.0f, (float)x + ahead.u, (float)y + ahead.v);
  const float lengths = square(ahead.u) + square(ahead.v) + square(back.u) + square(back.v);
  const bool is_consistent =
      square(ahead.u + back.u) + square(ahead.v + back.v) < 0.01f * lengths + 0.5f;
  const int scale = 1 << level.shift;
  for (int row = y * scale; row < min_int((y + 1) * scale, frame.height); ++row) {
    const float to_y = (float)row + (float)scale * ahead.v + 0.5f;
    const bool row_valid = is_consistent && to_y >= 0.0f && to_y <= (float)frame.height;
    for (int column = x * scale; column < min_int((x + 1) * scale, frame.width); ++column) {
      const float to_x = (float)column + (float)scale * ahead.u + 0.5f;
      const bool valid = row_valid && to_x >= 0.0f && to_x <= (float)frame.width;
      mask[row * frame.width + column] = valid ? 255 : 0;
    }
  }
}

END_SHARED_CODE
