// Resamples two images by maps that the host has made, in integers.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kRemapBits, 8);

// Where a pixel comes from.
typedef struct {
  int first;            // It is the index of the top left of four pixels, in both images together.
  ushort across, down;  // They are the others' weights, up to 2^kRemapBits.
} RemapEntry;
ASSERT_SIZE(RemapEntry, 8);

DEVICE uchar remap_pixel(const GLOBAL uchar* images, int width, RemapEntry entry) {
  const GLOBAL uchar* at = images + entry.first;
  const int upper = (at[0] << kRemapBits) + entry.across * (at[1] - at[0]);
  const int lower = (at[width] << kRemapBits) + entry.across * (at[width + 1] - at[width]);
  const int value = (upper << kRemapBits) + entry.down * (lower - upper);
  return (uchar)((value + (1 << (2 * kRemapBits - 1))) >> 2 * kRemapBits);
}

// A work-item owns a pixel at a time.
KERNEL remap_images(const GLOBAL uchar* images, const GLOBAL RemapEntry* map, int width, int pixels,
                    GLOBAL uchar* resampled) {
  await_earlier_launches();
  for (int pixel = global_id(); pixel < pixels; pixel += global_size())
    resampled[pixel] = remap_pixel(images, width, map[pixel]);
}

END_SHARED_CODE
