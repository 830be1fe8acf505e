// The windows whose gradients give a keypoint's orientations and its descriptor (Lowe 2004,
// sections 5 and 6). Gradients' angles run anticlockwise on the screen, and keypoints' clockwise.
#pragma once

#include "features/common/kernels/angles.h"
#include "features/sift/kernels/layout.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kSiftAngleBins, 36);
CONSTANT float kSiftAngleSigma = 1.5f;  // Of the orientation's window, in the keypoint's sigmas.
// A peak of the histogram gives a keypoint if it reaches this share of the highest.
CONSTANT float kSiftPeakRatio = 0.8f;
CONSTANT float kSiftCellWidth = 3.0f;  // In the keypoint's sigmas.
// A sample counts in the nearest two cells each way, so the window is five cells wide.
CONSTANT float kSiftHalfWindow = 2.5f;
// A descriptor's values are clipped at this share of its length, which is then made kSiftNorm.
CONSTANT float kSiftClip = 0.2f;
CONSTANT float kSiftNorm = 512.0f;

// The pixels, inclusive, within `radius` of a centre that have a gradient.
typedef struct {
  int left, top, right, bottom;
} PixelBox;

DEVICE PixelBox gradient_box(const GLOBAL SiftLevel* level, int column, int row, int radius) {
  const PixelBox box = {max_int(column - radius, 1), max_int(row - radius, 1),
                        min_int(column + radius, level->width - 2),
                        min_int(row + radius, level->rows - 2)};
  return box;
}

DEVICE int orientation_radius(float scale) { return (int)rintf(3.0f * kSiftAngleSigma * scale); }

DEVICE float smoothed_bin(const LOCAL float* votes, int bin) {
  const float outer =
      votes[(bin + kSiftAngleBins - 2) % kSiftAngleBins] + votes[(bin + 2) % kSiftAngleBins];
  const float inner =
      votes[(bin + kSiftAngleBins - 1) % kSiftAngleBins] + votes[(bin + 1) % kSiftAngleBins];
  return outer + 4.0f * inner + 6.0f * votes[bin];
}

// Returns the keypoint's angle for a peak of the smoothed histogram, placed by a parabola, or -1 if
// this bin gives no keypoint.
DEVICE float peak_angle(const LOCAL float* smoothed, int bin, float highest) {
  const float before = smoothed[(bin + kSiftAngleBins - 1) % kSiftAngleBins];
  const float after = smoothed[(bin + 1) % kSiftAngleBins];
  const float peak = smoothed[bin];
  if (peak <= fmaxf(before, after) || peak < kSiftPeakRatio * highest) return -1.0f;
  const float place = (float)bin + 0.5f * (before - after) / ((before - peak) + (after - peak));
  const float angle = (place <= 0.0f ? 0.0f : 360.0f) - place * (360.0f / kSiftAngleBins);
  return angle < 360.0f ? angle : 0.0f;
}

// A pixel that is (dx, dy) from the centre lies at (dx cosine - dy sine, dx sine + dy cosine) in
// the descriptor, in cells from its middle.
typedef struct {
  int column, row;
  float cosine, sine;
  float direction;  // The gradient that falls in each cell's first bin, in degrees.
  float cell_width;
  PixelBox box;
  float inverse_cosine, inverse_sine;
} SiftWindow;

DEVICE int descriptor_radius(float scale) {
  return (int)rintf(kSiftCellWidth * scale * kSiftHalfWindow * 1.41421356f);
}

// Keeps a reciprocal finite.
DEVICE float not_zero(float value) { return fabsf(value) > 1e-9f ? value : 1e-9f; }

DEVICE SiftWindow make_sift_window(const GLOBAL SiftLevel* level, KernelKeypoint keypoint) {
  const float to_octave = power_of_two(-level->octave);
  SiftWindow window;
  window.column = (int)rintf(keypoint.x * to_octave);
  window.row = (int)rintf(keypoint.y * to_octave) - level->top;
  window.direction = 360.0f * ceilf(keypoint.angle * (1.0f / 360.0f)) - keypoint.angle;
  window.cell_width = kSiftCellWidth * 0.5f * keypoint.size * to_octave;
  const FixedRotation rotation = fixed_rotation(window.direction);
  const float per_unit = power_of_two(-kRotationBits) / window.cell_width;
  window.cosine = (float)rotation.cosine * per_unit;
  window.sine = (float)rotation.sine * per_unit;
  window.inverse_cosine = 1.0f / not_zero(window.cosine);
  window.inverse_sine = 1.0f / not_zero(window.sine);
  const float reach =
      kSiftHalfWindow * square(window.cell_width) * (fabsf(window.cosine) + fabsf(window.sine));
  window.box = gradient_box(level, window.column, window.row, (int)reach);
  return window;
}

// The columns, inclusive, of one row of the turned square. Weights fade to zero at its sides, so
// rounding there does no harm.
typedef struct {
  int first, last;
} ColumnSpan;

DEVICE ColumnSpan window_span(const SiftWindow* window, int row) {
  const float dy = (float)(row - window->row);
  const float middle_u = dy * window->sine * window->inverse_cosine;
  const float middle_v = -dy * window->cosine * window->inverse_sine;
  const float half_u = kSiftHalfWindow * fabsf(window->inverse_cosine);
  const float half_v = kSiftHalfWindow * fabsf(window->inverse_sine);
  // The bounds keep the numbers within an int, and positive, so that conversion rounds down.
  const float limit = 8192.0f;
  const float from = fminf(fmaxf(fmaxf(middle_u - half_u, middle_v - half_v), -limit), limit);
  const float to = fmaxf(fminf(fminf(middle_u + half_u, middle_v + half_v), limit), -limit);
  const ColumnSpan span = {
      max_int(window->column + (int)limit - (int)(limit - from), window->box.left),
      min_int(window->column + (int)(to + limit) - (int)limit, window->box.right)};
  return span;
}

// A clipped value as the descriptor holds it. `total` is the sum of all clipped values for
// RootSIFT, and of their squares otherwise.
DEVICE float quantised(float value, float total, int root) {
  const float share = (root != 0 ? sqrtf(value) : value) * rsqrtf(fmaxf(total, 1e-14f));
  return fminf(rintf(kSiftNorm * share), 255.0f);
}

END_SHARED_CODE
