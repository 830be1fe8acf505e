// Turns a 16-bit image into an 8-bit one. A work-item owns one pixel at a time.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// The smallest right shift that makes `brightest` fit a byte.
DEVICE int narrowing_shift(int brightest) {
  int shift = 0;
  while (brightest >> shift > 255) ++shift;
  return shift;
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
KERNEL narrow_pixels(const GLOBAL int* pixels, const GLOBAL ushort* wide,
                     const GLOBAL int* brightest_by_group, GLOBAL uchar* narrow) {
  await_earlier_launches();
  LOCAL_STORAGE int brightest;
  int value = 0;
  for (int group = item_id(); group < group_count(); group += group_size()) {
    value = max_int(value, brightest_by_group[group]);
  }
  const int shift = narrowing_shift(brightest_of_group(value, &brightest));
  for (int at = global_id(); at < *pixels; at += global_size()) {
    narrow[at] = (uchar)(wide[at] >> shift);
  }
}

END_SHARED_CODE
