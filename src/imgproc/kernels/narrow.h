// Turns a 16-bit image into an 8-bit one. A work-item owns one pixel at a time.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// The samples that hold a picture. If `high` is not above `low`, it reaches to the brightest.
typedef struct {
  float low, high;
} GreyRange;
ASSERT_SIZE(GreyRange, 8);

// A sample becomes the byte (sample - black) * gain, rounded down.
typedef struct {
  float black, gain;
} GreyScale;

// Samples that fit a byte stay. Others are shifted right by the fewest bits that make the brightest
// fit, unless that leaves the picture under a quarter of the levels. Then its range is stretched.
DEVICE GreyScale grey_scale(GreyRange range, float brightest) {
  GreyScale scale = {0.0f, 1.0f};
  while (brightest * scale.gain >= 256.0f) scale.gain *= 0.5f;
  const float span = (range.high > range.low ? range.high : brightest) - range.low;
  if (scale.gain < 1.0f && span > 0.0f && span * scale.gain < 64.0f) {
    scale.black = range.low;
    scale.gain = 255.5f / span;
  }
  return scale;
}

// NaN becomes 0.
DEVICE uchar to_byte(GreyScale scale, float sample) {
  const float level = (sample - scale.black) * scale.gain;
  return (uchar)(level > 0.0f ? (level < 255.0f ? level : 255.0f) : 0.0f);
}

DEVICE int brightest_of_group(int value, LOCAL int* brightest) {
  if (item_id() == 0) *brightest = 0;
  group_barrier();
  atomic_max_int(brightest, value);
  group_barrier();
  return *brightest;
}

// A work-item owns one pixel at a time, and a group writes the maximum of its pixels.
KERNEL find_brightest(const GLOBAL int* pixels, const GLOBAL ushort* wide,
                      GLOBAL int* brightest_by_group) {
  await_earlier_launches();
  LOCAL_STORAGE int brightest;
  int value = 0;
  for (int at = global_id(); at < *pixels; at += global_size()) {
    value = max_int(value, wide[at]);
  }
  value = brightest_of_group(value, &brightest);
  if (item_id() == 0) brightest_by_group[group_id()] = value;
}

// A work-item owns one pixel at a time. The launch must have as many groups as find_brightest's.
KERNEL narrow_pixels(const GLOBAL int* pixels, const GLOBAL GreyRange* range,
                     const GLOBAL ushort* wide, const GLOBAL int* brightest_by_group,
                     GLOBAL uchar* narrow) {
  await_earlier_launches();
  LOCAL_STORAGE int brightest;
  int value = 0;
  for (int group = item_id(); group < group_count(); group += group_size()) {
    value = max_int(value, brightest_by_group[group]);
  }
  const GreyScale scale = grey_scale(*range, (float)brightest_of_group(value, &brightest));
  for (int at = global_id(); at < *pixels; at += global_size()) {
    narrow[at] = to_byte(scale, (float)wide[at]);
  }
}

END_SHARED_CODE
