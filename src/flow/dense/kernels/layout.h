// Dense flow's data, which lies alike on every back end, and the ways to read it.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

typedef struct __attribute__((aligned(8))) {
  float u, v;
} PixelMotion;
ASSERT_SIZE(PixelMotion, 8);

// One level of a pyramid. Its pixel x covers the frame's from x << shift on.
typedef struct {
  int width, height, shift;
  int offset;  // Of its pixels, within a frame's pyramid.
} FlowLevel;
ASSERT_SIZE(FlowLevel, 16);

// A level of both frames. Times `gain`, their values span about 255.
typedef struct {
  const GLOBAL float* a;
  const GLOBAL float* b;
  int width, height;
  float gain;
} LevelPair;

// Longer than any frame.
CONSTANT float kLongestMotion = 32768.0f;

DEVICE PixelMotion pixel_motion(float u, float v) {
  const PixelMotion motion = {u, v};
  return motion;
}

DEVICE float motion_gap(PixelMotion a, PixelMotion b) {
  return fabsf(a.u - b.u) + fabsf(a.v - b.v);
}
DEVICE int clamp_index(int index, int count) { return min_int(max_int(index, 0), count - 1); }

// It turns a NaN into `low`.
DEVICE float clamp_between(float value, float low, float high) {
  return fminf(fmaxf(value, low), high);
}

DEVICE PixelMotion mix_motions(PixelMotion a, PixelMotion b, float share) {
  return pixel_motion(a.u + share * (b.u - a.u), a.v + share * (b.v - a.v));
}

// A level's field as a grid that is `scale` times as fine sees it, at that grid's (x, y).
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
      mix_motions(mix_motions(upper[left], upper[right], at_x - (float)left),
                  mix_motions(lower[left], lower[right], at_x - (float)left), at_y - (float)top);
  return pixel_motion(scale * mixed.u, scale * mixed.v);
}

// How a level is made from the one below it, or the first from the frame. Along each axis its
// pixel x is the weighted sum of those from stride * x - 1 on.
typedef struct {
  FlowLevel from, to;
  int stride;
  float taps[4];
} PyramidStep;
ASSERT_SIZE(PyramidStep, 52);

// Float pixels beyond this, or not finite, count as 0. Sums of the rest cannot overflow.
CONSTANT float kBrightestGrey = 1e30f;

typedef struct {
  float darkest, brightest;
} GreySpan;

// A pair's span is taken from the coarsest level, to which every pixel contributes, and from as
// many pixels of the finest, which still has the texture.
DEVICE int span_samples(FlowLevel coarsest) { return 2 * coarsest.width * coarsest.height; }

DEVICE GreySpan span_with_sample(GreySpan span, const GLOBAL float* pyramids, int pyramid_size,
                                 FlowLevel finest, FlowLevel coarsest, int index) {
  const int spacing = finest.width * finest.height / (coarsest.width * coarsest.height);
  const int at = index % 2 == 0 ? coarsest.offset + index / 2 : finest.offset + index / 2 * spacing;
  const float a = pyramids[at];
  const float b = pyramids[at + pyramid_size];
  const GreySpan wider = {fminf(span.darkest, fminf(a, b)), fmaxf(span.brightest, fmaxf(a, b))};
  return wider;
}

// `least_span` keeps the noise of a dull integer frame from being taken for contrast.
DEVICE float gain_for(GreySpan span, float least_span) {
  const float rounding = 1e-4f * fmaxf(fabsf(span.darkest), fabsf(span.brightest));
  return 255.0f / fmaxf(span.brightest - span.darkest, fmaxf(least_span, rounding));
}

// Fills the part of the frame's mask that a pixel of the finest level covers. The test is that of
// Sundaram et al. 2010, in the level's pixels.
DEVICE void judge_validity(const GLOBAL PixelMotion* forward, const GLOBAL PixelMotion* backward,
                           FlowLevel level, FlowLevel frame, int x, int y, GLOBAL uchar* mask) {
  const PixelMotion there = forward[y * level.width + x];
  const PixelMotion back =
      sample_flow(backward, level, 1.0f, (float)x + there.u, (float)y + there.v);
  const float lengths = square(there.u) + square(there.v) + square(back.u) + square(back.v);
  const bool returns = square(there.u + back.u) + square(there.v + back.v) < 0.01f * lengths + 0.5f;
  const int scale = 1 << level.shift;
  for (int row = y * scale; row < min_int((y + 1) * scale, frame.height); ++row) {
    const float to_y = (float)row + (float)scale * there.v + 0.5f;
    const bool row_valid = returns && to_y >= 0.0f && to_y <= (float)frame.height;
    for (int column = x * scale; column < min_int((x + 1) * scale, frame.width); ++column) {
      const float to_x = (float)column + (float)scale * there.u + 0.5f;
      const bool valid = row_valid && to_x >= 0.0f && to_x <= (float)frame.width;
      mask[row * frame.width + column] = valid ? 255 : 0;
    }
  }
}

END_SHARED_CODE
