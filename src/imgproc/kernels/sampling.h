// Bilinear and box-filtered sampling of 8-bit images. Integer coordinates are pixel centres.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// An image whose rows lie end to end in a buffer that it shares with others.
typedef struct {
  int first_byte, width, height;
} PackedImage;

typedef struct {
  float x, y;
} ImagePoint;

// An affine grid of samples: sample (u, v) is at origin + u * across + v * down, in pixels.
typedef struct {
  ImagePoint origin, across, down;
} SampleGrid;

// The CPU gathers pixels as words, so this many bytes must be readable after an image.
INT_CONSTANT(kSamplingSlack, 3);

CONSTANT float kMaxFootprintTaps = 8.0f;  // Per axis of a footprint.

DEVICE ImagePoint image_point(float x, float y) {
  const ImagePoint made = {x, y};
  return made;
}

DEVICE ImagePoint grid_point(SampleGrid grid, float u, float v) {
  return image_point(grid.origin.x + u * grid.across.x + v * grid.down.x,
                     grid.origin.y + u * grid.across.y + v * grid.down.y);
}

// Whether the point is at least `margin` inside the outermost pixels' centres.
DEVICE bool is_inside(PackedImage image, ImagePoint at, ImagePoint margin) {
  return at.x >= margin.x && at.x <= (float)(image.width - 1) - margin.x && at.y >= margin.y &&
         at.y <= (float)(image.height - 1) - margin.y;
}

// Coordinates are clamped to the image, which replicates its border.
DEVICE float sample_bilinear(const GLOBAL uchar* pixels, PackedImage image, ImagePoint at) {
  const float x = fminf(fmaxf(at.x, 0.0f), (float)(image.width - 1));
  const float y = fminf(fmaxf(at.y, 0.0f), (float)(image.height - 1));
  const int left = (int)x;
  const int top = (int)y;
  const int right = min_int(left + 1, image.width - 1);
  const GLOBAL uchar* upper = pixels + (image.first_byte + top * image.width);
  const GLOBAL uchar* lower = top + 1 < image.height ? upper + image.width : upper;
  const float along = x - (float)left;
  const float above = (float)upper[left] + along * (float)(upper[right] - upper[left]);
  const float below = (float)lower[left] + along * (float)(lower[right] - lower[left]);
  return above + (y - (float)top) * (below - above);
}

// The taps that a box filter needs along one axis of a grid, given the step between its samples.
DEVICE int taps_along(ImagePoint step) {
  return (int)fminf(0.75f * sqrtf(square(step.x) + square(step.y)) + 1.0f, kMaxFootprintTaps);
}

// A box filter over one cell of a SampleGrid. It supersamples, so that a coarse grid does not
// alias.
typedef struct {
  SampleGrid taps;   // The taps' positions, relative to the sample.
  int across, down;  // The number of taps along each axis.
  float weight;      // 1 / (across * down).
} SampleFootprint;

DEVICE SampleFootprint footprint_of(SampleGrid grid) {
  const int across = taps_along(grid.across);
  const int down = taps_along(grid.down);
  const float u = 1.0f / (float)across;
  const float v = 1.0f / (float)down;
  grid.origin = image_point(0.0f, 0.0f);
  const SampleFootprint footprint = {{grid_point(grid, 0.5f * u - 0.5f, 0.5f * v - 0.5f),
                                      grid_point(grid, u, 0.0f), grid_point(grid, 0.0f, v)},
                                     across,
                                     down,
                                     u * v};
  return footprint;
}

DEVICE float sample_box_filtered(const GLOBAL uchar* pixels, PackedImage image,
                                 SampleFootprint footprint, ImagePoint sample) {
  footprint.taps.origin.x += sample.x;
  footprint.taps.origin.y += sample.y;
  float sum = 0.0f;
  for (int v = 0; v < footprint.down; ++v) {
    for (int u = 0; u < footprint.across; ++u) {
      sum += sample_bilinear(pixels, image, grid_point(footprint.taps, (float)u, (float)v));
    }
  }
  return sum * footprint.weight;
}

// Rounds halves up. It avoids rintf, which is a library call on some hosts.
DEVICE uchar round_to_grey(float grey) { return (uchar)(((int)(2.0f * grey) + 1) / 2); }

END_SHARED_CODE
