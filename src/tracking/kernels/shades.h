// The images that the photometric term compares. A shade is a pixel's contrast with its
// surroundings, so exposure, vignetting and slow changes of light hardly touch it.
#pragma once

#include "rgbd/kernels/color.h"
#include "tracking/kernels/search.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kSurroundRadius, 3);
INT_CONSTANT(kSurroundPixels, (2 * kSurroundRadius + 1) * (2 * kSurroundRadius + 1));
// Nearer the border than this, so much of the surroundings is missing that the shade is not used.
INT_CONSTANT(kShadeMargin, 2);
// Added to the surroundings' grey, or noise in the dark would pass for contrast.
CONSTANT float kDarkGrey = 64.0f;
// A shade is stored in 16 bits, with this many units for a contrast of 1.
CONSTANT float kShadeUnits = 4096.0f;
CONSTANT float kBrightestShade = 2.0f;

// From 0 to 1,020.
DEVICE int grey_of(PackedColor paint) {
  return (int)((paint & 255U) + (paint >> 7 & 510U) + (paint >> 16 & 255U));
}

DEVICE short shade_of(int grey, int surroundings) {
  const float contrast = (float)(kSurroundPixels * grey - surroundings) /
                         ((float)surroundings + kDarkGrey * (float)kSurroundPixels);
  return (short)(fminf(contrast, kBrightestShade) * kShadeUnits);
}

// Gives every level's greys. A work-item owns one pixel of one level at a time.
KERNEL shrink_colors(const GLOBAL TrackParams* request, const GLOBAL PackedColor* packed_colors,
                     GLOBAL ushort* greys) {
  await_earlier_launches();
  for (int index = global_id(); index < pyramid_pixels(request); index += global_size()) {
    const int level = level_holding(request, index);
    const int pixel = index - request->levels[level].offset;
    const int width = request->levels[level].camera.width;
    const int finest_width = request->levels[0].camera.width;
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
KERNEL shade_pyramid(const GLOBAL TrackParams* request, const GLOBAL ushort* greys,
                     GLOBAL short* shades) {
  await_earlier_launches();
  for (int index = global_id(); index < pyramid_pixels(request); index += global_size()) {
    const Level level = request->levels[level_holding(request, index)];
    const int width = level.camera.width;
    const int x = (index - level.offset) % width;
    const int y = (index - level.offset) / width;
    int surroundings = 0;
    UNROLL for (int dy = -kSurroundRadius; dy <= kSurroundRadius; ++dy) {
      const int row = level.offset + min_int(max_int(y + dy, 0), level.camera.height - 1) * width;
      UNROLL for (int dx = -kSurroundRadius; dx <= kSurroundRadius; ++dx) {
        surroundings += greys[row + min_int(max_int(x + dx, 0), width - 1)];
      }
    }
    shades[index] = shade_of(greys[index], surroundings);
  }
}

END_SHARED_CODE
