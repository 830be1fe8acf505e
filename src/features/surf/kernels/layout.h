// The parameters of SURF's kernels and the records that pass between them. The CPU uses them too.
#pragma once

#include "features/common/kernels/keypoint.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kSurfMaxOctaves, 7);
INT_CONSTANT(kSurfMaxLayers, 8);
// In pixels. Up to this size, box sums fit 32 bits. No filter is larger.
INT_CONSTANT(kSurfMaxSize, 4096);

// The Haar wavelets that vote for an orientation: one at each integer point within 6 of the origin.
INT_CONSTANT(kSurfWavelets, 113);
// The side of the patch that a keypoint's window is resampled to, in pixels.
INT_CONSTANT(kSurfPatchSide, 21);
INT_CONSTANT(kSurfPatchPixels, kSurfPatchSide* kSurfPatchSide);
INT_CONSTANT(kSurfCells, 16);  // A descriptor's 4x4 subregions.

// The box filters of one size. Offsets are pixels from the top left corner.
typedef struct {
  int size;
  int lobe_length;   // The length of a lobe of Dxx or Dyy.
  int inset;         // Those lobes are `size - 2 * inset` wide.
  int outer, inner;  // The edges of Dxy's first box; the other three mirror it.
  int radius;        // In cells of its octave, from the corner to the centre.
  float inverse_lobe_area, inverse_box_area;  // One over a box's area.
} SurfFilter;

typedef struct {
  SurfFilter filters[kSurfMaxOctaves][kSurfMaxLayers + 2];
  float wavelet_x[kSurfWavelets], wavelet_y[kSurfWavelets], wavelet_weight[kSurfWavelets];
  float patch_weight[kSurfPatchSide - 1];
} SurfTables;
ASSERT_SIZE(SurfTables, 3676);

typedef struct {
  float threshold;
  int layers;
  int extended;
  int upright;
} SurfParams;
ASSERT_SIZE(SurfParams, 16);

// An image has an integral image, and a plane of quads with the same pitch and offset; see
// imgproc/kernels/integral_image.h for both. The integral may wrap, but no box's sum does.
typedef struct {
  int width, height, pitch;
  int pixels, mask_pixels;      // Offsets in the input, in bytes.
  int integral, mask_integral;  // Offsets in words. The mask's is negative if there is none.
} SurfImage;
ASSERT_SIZE(SurfImage, 28);

// A piece of work, by its first pixel or cell.
typedef struct {
  int image;
  int level;  // The octave in a search. Otherwise 1 for the mask, and 0 for the image.
  int x, y;
} SurfTile;
ASSERT_SIZE(SurfTile, 16);

// One list holds the tiles of the row pass, the column pass and the search, in that order.
typedef struct {
  int rows_end, columns_end, search_end;
} SurfBatchParams;
ASSERT_SIZE(SurfBatchParams, 12);

// The state of the queue of bands to sample.
typedef struct {
  int long_bands, short_bands, bands_taken;
} SurfCounters;
ASSERT_SIZE(SurfCounters, 12);

// Division with one Newton-Raphson correction. A GPU's own is not exact, and sizes and ties depend
// on the last bit.
DEVICE float refined_divide(float value, float divisor) {
  const float inverse = 1.0f / divisor;
  const float rough = value * inverse;
  return fmaf(fmaf(-divisor, rough, value), inverse, rough);
}

END_SHARED_CODE
