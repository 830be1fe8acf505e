// The images that the photometric term compares. With the mean grey of a square window around it,
// a pixel's local contrast is (grey - mean) / (mean + kContrastGreyOffset). So exposure, vignetting
// and slow changes of light hardly touch it.
#pragma once

#include "rgbd/kernels/color.h"
#include "tracking/kernels/search.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kContrastRadius, 3);
INT_CONSTANT(kContrastWindowPixels, (2 * kContrastRadius + 1) * (2 * kContrastRadius + 1));
// In pixels. Nearer the border, so much of the window is missing that the contrast is not used.
INT_CONSTANT(kContrastMargin, 2);
// In grey_of()'s units. Without it, noise in the dark would look like contrast.
CONSTANT float kContrastGreyOffset = 64.0f;
// A local contrast is stored in 16 bits, with this many units for a contrast of 1.
CONSTANT float kContrastUnits = 4096.0f;
// Highlights are clamped to this contrast.
CONSTANT float kMaxContrast = 2.0f;

// Red + 2 green + blue, from 0 to 1,020.
DEVICE int grey_of(PackedColor color) {
  return (int)((color & 255U) + (color >> 7 & 510U) + (color >> 16 & 255U));
}

DEVICE short local_contrast(int grey, int window_sum) {
  const float contrast = (float)(kContrastWindowPixels * grey - window_sum) /
                         ((float)window_sum + kContrastGreyOffset * (float)kContrastWindowPixels);
  return (short)(fminf(contrast, kMaxContrast) * kContrastUnits);
}

// A work-item owns one pixel of one level at a time, and averages the finest level's under it.
KERNEL build_grey_pyramid(const GLOBAL TrackParams* params, const GLOBAL PackedColor* packed_colors,
                          GLOBAL ushort* greys) {
  await_earlier_launches();
  for (int index = global_id(); index < pyramid_pixels(params); index += global_size()) {
    const int level = level_holding(params, index);
    const int pixel = index - params->levels[level].offset;
    const int width = params->levels[level].camera.width;
    const int finest_width = params->levels[0].camera.width;
    const GLOBAL PackedColor* square =
        packed_colors + ((pixel / width * finest_width + pixel % width) << level);
    int sum = 0;
    for (int y = 0; y < 1 << level; ++y) {
      for (int x = 0; x < 1 << level; ++x) sum += grey_of(square[y * finest_width + x]);
    }
    greys[index] = (ushort)(sum >> 2 * level);
  }
}

// A work-item owns one pixel of one level at a time.
KERNEL build_contrast_pyramid(const GLOBAL TrackParams* params, const GLOBAL ushort* greys,
                              GLOBAL short* contrasts) {
  await_earlier_launches();
  for (int index = global_id(); index < pyramid_pixels(params); index += global_size()) {
    const IcpLevelParams level = params->levels[level_holding(params, index)];
    const int width = level.camera.width;
    const int x = (index - level.offset) % width;
    const int y = (index - level.offset) / width;
    int window_sum = 0;
    UNROLL for (int dy = -kContrastRadius; dy <= kContrastRadius; ++dy) {
      const int row = level.offset + min_int(max_int(y + dy, 0), level.camera.height - 1) * width;
      UNROLL for (int dx = -kContrastRadius; dx <= kContrastRadius; ++dx) {
        window_sum += greys[row + min_int(max_int(x + dx, 0), width - 1)];
      }
    }
    contrasts[index] = local_contrast(greys[index], window_sum);
  }
}

END_SHARED_CODE
