// The frames' pyramids, and what a run knows about them.
#pragma once

#include "flow/dense/kernels/layout.h"

BEGIN_SHARED_CODE

enum { kNoGuess, kInitialGuess, kWarmGuess };

// What changes from one run to the next.
typedef struct {
  int frames;       // How many are new: 1 or 2.
  int pixel_bytes;  // 1 or 2 for integers, 4 for floats.
  int newer;        // Which pyramid the last frame goes to.
  int guess;
  float least_span;
  float gain;  // Filled in on the device.
} FlowParams;
ASSERT_SIZE(FlowParams, 24);

// A level within both pyramids, and which way the flow runs.
typedef struct {
  FlowLevel level;
  int pyramid_size;
  int backward;
} LevelChoice;
ASSERT_SIZE(LevelChoice, 24);

DEVICE LevelPair pair_of(const GLOBAL FlowParams* order, LevelChoice choice,
                         const GLOBAL float* pyramids) {
  const int a = choice.backward ? order->newer : 1 - order->newer;
  const GLOBAL float* first = pyramids + choice.level.offset;
  const LevelPair pair = {first + a * choice.pyramid_size, first + (1 - a) * choice.pyramid_size,
                          choice.level.width, choice.level.height, order->gain};
  return pair;
}

// Frames lie this far apart in the input, the newer first.
DEVICE int frame_bytes(FlowLevel frame, int pixel_bytes) {
  return divide_up(frame.width * frame.height * pixel_bytes, 16) * 16;
}

DEVICE float frame_grey(const GLOBAL uchar* pixels, int pixel_bytes, int index) {
  if (pixel_bytes == 1) return (float)pixels[index];
  if (pixel_bytes == 2) return (float)((const GLOBAL ushort*)pixels)[index];
  const float value = ((const GLOBAL float*)pixels)[index];
  return fabsf(value) < kBrightestGrey ? value : 0.0f;
}

DEVICE float filtered_at(const GLOBAL uchar* pixels, int pixel_bytes, PyramidStep step, int index) {
  const int left = index % step.to.width * step.stride - 1;
  const int top = index / step.to.width * step.stride - 1;
  float sum = 0.0f;
  UNROLL for (int row = 0; row < 4; ++row) {
    const int start = clamp_index(top + row, step.from.height) * step.from.width;
    float along = 0.0f;
    UNROLL for (int column = 0; column < 4; ++column) {
      along += step.taps[column] *
               frame_grey(pixels, pixel_bytes, start + clamp_index(left + column, step.from.width));
    }
    sum += step.taps[row] * along;
  }
  return sum;
}

// Makes the first level. A work-item owns one of its pixels in each new frame.
KERNEL import_frames(const GLOBAL FlowParams* order, PyramidStep step, int pyramid_size,
                     const GLOBAL uchar* input, GLOBAL float* pyramids) {
  await_earlier_launches();
  if (global_id() >= step.to.width * step.to.height) return;
  for (int age = 0; age < order->frames; ++age) {
    const GLOBAL uchar* pixels = input + age * frame_bytes(step.from, order->pixel_bytes);
    // Each type gets code of its own.
    pyramids[(order->newer ^ age) * pyramid_size + global_id()] =
        order->pixel_bytes == 1   ? filtered_at(pixels, 1, step, global_id())
        : order->pixel_bytes == 2 ? filtered_at(pixels, 2, step, global_id())
                                  : filtered_at(pixels, 4, step, global_id());
  }
}

// Makes a later level. A work-item owns one pixel of one new frame.
KERNEL halve_frames(const GLOBAL FlowParams* order, PyramidStep step, int pyramid_size,
                    GLOBAL float* pyramids) {
  await_earlier_launches();
  const int age = global_id() / (step.to.width * step.to.height);
  const int index = global_id() % (step.to.width * step.to.height);
  if (age >= order->frames) return;
  GLOBAL float* pyramid = pyramids + (order->newer ^ age) * pyramid_size;
  pyramid[step.to.offset + index] =
      filtered_at((const GLOBAL uchar*)(pyramid + step.from.offset), 4, step, index);
}

// One group, of kMaxGroupSize.
KERNEL measure_gain(FlowLevel finest, FlowLevel coarsest, int pyramid_size,
                    const GLOBAL float* pyramids, GLOBAL FlowParams* order) {
  await_earlier_launches();
  LOCAL_STORAGE float darkest[kMaxGroupSize];
  LOCAL_STORAGE float brightest[kMaxGroupSize];
  GreySpan span = {kBrightestGrey, -kBrightestGrey};
  for (int index = item_id(); index < span_samples(coarsest); index += kMaxGroupSize) {
    span = span_with_sample(span, pyramids, pyramid_size, finest, coarsest, index);
  }
  darkest[item_id()] = span.darkest;
  brightest[item_id()] = span.brightest;
  group_barrier();
  if (item_id() > 0) return;
  for (int item = 1; item < kMaxGroupSize; ++item) {
    span.darkest = fminf(span.darkest, darkest[item]);
    span.brightest = fmaxf(span.brightest, brightest[item]);
  }
  order->gain = gain_for(span, order->least_span);
}

END_SHARED_CODE
