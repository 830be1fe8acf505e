// Bilinear resizing of 8-bit images in fixed point, bit for bit as OpenCV's INTER_LINEAR_EXACT.
// The host computes a tap for each column and each row of the result: see append_resize_taps.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// Along one axis, a resized pixel is source pixel `index` plus `weight` / 256 of the difference to
// the next one.
typedef struct {
  ushort index, weight;
} ResizeTap;
ASSERT_SIZE(ResizeTap, 4);

// The taps of four consecutive columns or rows, which a GPU reads in one load.
typedef struct ALIGNED_16 {
  ResizeTap taps[4];
} FourResizeTaps;

// `upper` and `lower` are the two source rows. The pixel after `across.index` is read even if its
// weight is 0, so a source's pitch must exceed its width.
DEVICE uint bilinear_resize_pixel(const GLOBAL uchar* upper, const GLOBAL uchar* lower,
                                  ResizeTap across, ResizeTap down) {
  const int left = across.index;
  const int top = upper[left] * (256 - across.weight) + upper[left + 1] * across.weight;
  const int bottom = lower[left] * (256 - across.weight) + lower[left + 1] * across.weight;
  return (uint)(top * (256 - down.weight) + bottom * down.weight + 32768) >> 16;
}

// Four neighbouring pixels as one word, with the leftmost in the low byte. `erodes` is for masks:
// it sets every result below 255 to 0.
DEVICE uint bilinear_resize_word(const GLOBAL uchar* upper, const GLOBAL uchar* lower,
                                 FourResizeTaps across, ResizeTap down, bool erodes) {
  uint word = 0;
  UNROLL for (int byte = 0; byte < 4; ++byte) {
    const uint value = bilinear_resize_pixel(upper, lower, across.taps[byte], down);
    word |= (erodes && value != 255 ? 0 : value) << 8 * byte;
  }
  return word;
}

END_SHARED_CODE
