// The kernels that build the frames' pyramids, and the parameters of a run.
#pragma once

#include "flow/dense/kernels/layout.h"

BEGIN_SHARED_CODE

enum { kNoGuess, kInitialGuess, kWarmGuess };

// What changes from one run to the next.
typedef struct {
  int frames;       // The number of new frames: 1 or 2.
  int pixel_bytes;  // 1 or 2 for integers, 4 for floats.
  int newer;        // Which pyramid the last frame goes to.
  int guess;
  float min_range;
  float gain;  // The kernel measure_gain fills this in, and the next.
  float darkest;
} FlowParams;
ASSERT_SIZE(FlowParams, 28);

// A level within both pyramids, and which way the flow runs.
typedef struct {
  FlowLevel level;
  int pyramid_size;
  int backward;
} FlowLevelParams;
ASSERT_SIZE(FlowLevelParams, 24);

DEVICE LevelPair pair_of(const GLOBAL FlowParams* params, FlowLevelParams level_params,
                         const GLOBAL float* pyramids) {
  const int a = level_params.backward ? params->newer : 1 - params->newer;
  const GLOBAL float* first = pyramids + level_params.level.offset;
  const LevelPair pair = {first + a * level_params.pyramid_size,
                          first + (1 - a) * level_params.pyramid_size, level_params.level.width,
                          level_params.level.height, params->gain};
  return pair;
}

// Frames lie this many bytes apart in the input, the newer first.
DEVICE int frame_bytes(FlowLevel frame, int pixel_bytes) {
  return divide_up(frame.width * frame.height * pixel_bytes, 16) * 16;
}

DEVICE float frame_grey(const GLOBAL uchar* pixels, int pixel_bytes, int index) {
  if (pixel_bytes == 1) return (float)pixels[index];
  if (pixel_bytes == 2) return (float)((const GLOBAL ushort*)pixels)[index];
  const float value = ((const GLOBAL float*)pixels)[index];
  return fabsf(value) < kMaxGreyMagnitude ? value : 0.0f;
}

DEVICE float filtered_at(const GLOBAL uchar* pixels, int pixel_bytes, FlowPyramidParams step,
                         int index) {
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
KERNEL import_frames(const GLOBAL FlowParams* params, FlowPyramidParams step, int pyramid_size,
                     const GLOBAL uchar* input, GLOBAL float* pyramids) {
  await_earlier_launches();
  if (global_id() >= step.to.width * step.to.height) return;
  for (int age = 0; age < params->frames; ++age) {
    const GLOBAL uchar* pixels = input + age * frame_bytes(step.from, params->pixel_bytes);
    // The constant sizes let the compiler specialise the filter for each pixel type.
    pyramids[(params->newer ^ age) * pyramid_size + global_id()] =
        params->pixel_bytes == 1   ? filtered_at(pixels, 1, step, global_id())
        : params->pixel_bytes == 2 ? filtered_at(pixels, 2, step, global_id())
                                   : filtered_at(pixels, 4, step, global_id());
  }
}

// Makes a later level. A work-item owns one pixel of one new frame.
KERNEL halve_frames(const GLOBAL FlowParams* params, FlowPyramidParams step, int pyramid_size,
                    GLOBAL float* pyramids) {
  await_earlier_launches();
  const int age = global_id() / (step.to.width * step.to.height);
  const int index = global_id() % (step.to.width * step.to.height);
  if (age >= params->frames) return;
  GLOBAL float* pyramid = pyramids + (params->newer ^ age) * pyramid_size;
  pyramid[step.to.offset + index] =
      filtered_at((const GLOBAL uchar*)(pyramid + step.from.offset), 4, step, index);
}

// A single group of kGroupSize work-items shares out the samples of the grey range.
KERNEL measure_gain(FlowLevel finest, FlowLevel coarsest, int pyramid_size,
                    const GLOBAL float* pyramids, GLOBAL FlowParams* params) {
  await_earlier_launches();
  LOCAL_STORAGE float darkest[kGroupSize];
  LOCAL_STORAGE float brightest[kGroupSize];
  FlowGreyRange range = {kMaxGreyMagnitude, -kMaxGreyMagnitude};
  for (int index = item_id(); index < range_sample_count(coarsest); index += kGroupSize) {
    range = range_with_sample(range, pyramids, pyramid_size, finest, coarsest, index);
  }
  darkest[item_id()] = range.darkest;
  brightest[item_id()] = range.brightest;
  group_barrier();
  if (item_id() > 0) return;
  for (int item = 1; item < kGroupSize; ++item) {
    range.darkest = fminf(range.darkest, darkest[item]);
    range.brightest = fmaxf(range.brightest, brightest[item]);
  }
  params->darkest = range.darkest;
  params->gain = gain_for(range, params->min_range);
}

END_SHARED_CODE
