// A keypoint's orientation, window and patch, for all back ends. See blob_maths.h on fusing.
#pragma once

#include "features/common/kernels/angles.h"
#include "features/surf/kernels/layout.h"

BEGIN_SHARED_CODE

// Adding it leaves the nearest integer in the low bits, which is faster than a conversion.
CONSTANT float kSurfRoundingBias = 0x1p23f;
CONSTANT float kSurfUprightAngle = 270.0f;  // In degrees, as in OpenCV.

// The orientation is that of the 60-degree sector whose Haar responses have the longest sum. A
// sector holds the whole degrees within 29 of a multiple of 5. Each multiple has a bin, and so has
// each run of four between them, so a sector is a run of bins.
INT_CONSTANT(kSurfSectors, 72);
INT_CONSTANT(kSurfAngleBins, 2 * kSurfSectors);
INT_CONSTANT(kSurfSectorRadius, 11);  // In bins.

DEVICE float surf_scale(float size) { return refined_divide(size * 1.2f, 9.0f); }
DEVICE int wavelet_side(float scale) { return 2 * (int)rintf(2.0f * scale); }

DEVICE float direction_of(int x, int y) {
  const int across = max_int(x, -x);
  const int down = max_int(y, -y);
  const float ratio =
      refined_divide((float)min_int(across, down), (float)max_int(max_int(across, down), 1));
  return fast_atan2_of_ratio(ratio, down > across, x < 0, y < 0);
}

// The index of a wavelet's top left corner in an integral image, or -1 if it is not wholly inside
// the image.
DEVICE int wavelet_corner(const GLOBAL SurfTables* tables, int index, SurfImage image,
                          KernelKeypoint keypoint, float scale, int side) {
  const float back = (float)(side - 1) * 0.5f;
  const int x = (int)rintf(fmaf(tables->wavelet_x[index], scale, keypoint.x) - back);
  const int y = (int)rintf(fmaf(tables->wavelet_y[index], scale, keypoint.y) - back);
  const bool fits = x >= 0 && y >= 0 && x + side <= image.width && y + side <= image.height;
  return fits ? y * image.pitch + x : -1;
}

// x is the right half's sum less the left's, and y is the top half's less the bottom's.
typedef struct {
  int x, y;
} HaarResponse;

DEVICE HaarResponse haar_response(const GLOBAL uint* integral, uint top, int pitch, int side) {
  const int middle = side / 2;
  const uint centre = top + middle * pitch;
  const uint bottom = top + side * pitch;
  HaarResponse haar;
  haar.x =
      (int)((integral[bottom + side] - integral[top + side]) + (integral[bottom] - integral[top]) -
            2 * (integral[bottom + middle] - integral[top + middle]));
  haar.y =
      (int)(2 * (integral[centre + side] - integral[centre]) -
            (integral[bottom + side] - integral[bottom]) - (integral[top + side] - integral[top]));
  return haar;
}

DEVICE int orientation_bin(HaarResponse haar) {
  const int degrees = (int)rintf(direction_of(haar.x, haar.y));
  return degrees == 360 ? 0 : degrees / 5 + (degrees + 4) / 5;
}

// Votes are in fixed point, so that the order of adding does not matter. With the weights scaled by
// this, their sum just fits an int.
DEVICE float vote_scale(int side) { return refined_divide((float)(1 << 23), (float)(side * side)); }
DEVICE int weighted_vote(int haar, float weight) { return (int)rintf((float)haar * weight); }

DEVICE float vote_strength(int x, int y) { return fmaf((float)x, (float)x, square((float)y)); }

// The rotated square of samples, a pixel apart, that a patch is resampled from. It is transposed if
// that makes its rows closer to horizontal, which keeps neighbouring samples together in memory.
typedef struct {
  float x, y;  // The first sample.
  float across_x, across_y, down_x, down_y;
  int side;
  int patch_across, patch_down;  // The index steps in the patch along those two axes.
} SurfWindow;

DEVICE int window_side(float size) { return (int)((float)kSurfPatchSide * surf_scale(size)); }

DEVICE SurfWindow window_of(KernelKeypoint keypoint, int upright) {
  SurfWindow window;
  window.side = window_side(keypoint.size);
  const float radius = (float)(window.side - 1) * 0.5f;
  const FixedRotation rotation = fixed_rotation(keypoint.angle);
  const float cosine = (float)rotation.cosine * (1.0f / (1 << kRotationBits));
  const float sine = (float)rotation.sine * (1.0f / (1 << kRotationBits));
  window.x = fmaf(radius, sine - cosine, keypoint.x);
  window.y = fmaf(-radius, sine + cosine, keypoint.y);
  if (upright != 0) {
    window.x = rintf(window.x);
    window.y = rintf(window.y);
  }
  const bool steep = fabsf(sine) > fabsf(cosine);
  window.across_x = steep ? -sine : cosine;
  window.across_y = steep ? cosine : sine;
  window.down_x = steep ? cosine : -sine;
  window.down_y = steep ? sine : cosine;
  window.patch_across = steep ? kSurfPatchSide : 1;
  window.patch_down = steep ? 1 : kSurfPatchSide;
  return window;
}

// Whether rows `first` to `last`, of `columns` samples each, keep clear of the image's border.
DEVICE bool rows_are_inside(SurfWindow window, SurfImage image, int first, int last, int columns) {
  const float across = (float)(columns - 1) * 0.5f;
  const float down = (float)(last - first) * 0.5f;
  const float x = window.x + across * window.across_x + ((float)first + down) * window.down_x;
  const float y = window.y + across * window.across_y + ((float)first + down) * window.down_y;
  const float radius_x = across * fabsf(window.across_x) + down * fabsf(window.down_x) + 0.5f;
  const float radius_y = across * fabsf(window.across_y) + down * fabsf(window.down_y) + 0.5f;
  return x > radius_x && x + radius_x < (float)(image.width - 1) && y > radius_y &&
         y + radius_y < (float)(image.height - 1);
}

// A patch's pixel is the area-weighted mean of the samples that it covers. Lengths are in 1/21 of a
// sample, so a pixel is `side` long and weights are integers. A very large window's sums are
// shifted right by this many bits, to fit an int.
DEVICE int patch_sum_shift(int side) { return side > 2048 ? 4 : 0; }

// OpenCV rounds halves to even, but up when it exactly halves an image. The means are then
// multiples of 1/4, so adding 1/8 changes only the ties.
DEVICE uchar patch_pixel(int sum, int side) {
  const float mean = refined_divide((float)sum, (float)(side * side >> patch_sum_shift(side)));
  return (uchar)(int)rintf(side == 2 * kSurfPatchSide ? mean + 0.125f : mean);
}

// A flat patch gives zeros.
DEVICE float unit_length_factor(float squares) { return 1.0f / (sqrtf(squares) + 1.1920929e-7f); }

END_SHARED_CODE
