// A keypoint's angle and descriptor, for all back ends. See corner_maths.h on sums of floats.
#pragma once

#include "orb/kernels/corner_maths.h"

BEGIN_SHARED_CODE

// OpenCV's polynomial for atan2, in degrees. Descriptors depend on its error of up to 0.01.
DEVICE float centroid_angle(int moment_x, int moment_y) {
  const int across = max_int(moment_x, -moment_x);
  const int down = max_int(moment_y, -moment_y);
  // A GPU's division of floats is not exact.
  const long ratio = ((long)min_int(across, down) << 24) / max_int(max_int(across, down), 1);
  const float c = (float)(int)ratio * (1.0f / (1 << 24));
  const float c2 = c * c;
  const float slope =
      fmaf(fmaf(fmaf(-2.53972459f, c2, 8.91400051f), c2, -18.6674461f), c2, 57.2836266f);
  int base = down > across ? 90 : 0;
  if (moment_x < 0) base = 180 - base;
  if (moment_y < 0) base = 360 - base;
  const bool backwards = ((down > across) != (moment_x < 0)) != (moment_y < 0);
  return fmaf(backwards ? -slope : slope, c, (float)base);
}

// What the disc's column `dx` adds to the moments, wherever the disc lies.
DEVICE void add_column_moments(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level,
                               const GLOBAL OrbPattern* pattern, int x, int y, int dx,
                               int* moments) {
  const GLOBAL uchar* column = pyramid + level->pixels + mirrored(x + dx, level->width);
  const int half_height = pattern->disc[max_int(dx, -dx)];  // The disc is its own transpose.
  for (int dy = -half_height; dy <= half_height; ++dy) {
    const int value = column[mirrored(y + dy, level->height) * level->pitch];
    moments[0] += dx * value;
    moments[1] += dy * value;
  }
}

INT_CONSTANT(kTurnBits, 22);

// A cosine and a sine with kTurnBits bits of fraction.
typedef struct {
  int cosine, sine;
} OrbTurn;

// Taylor's series about the nearest quarter turn, for angles from -360 to 360.
DEVICE OrbTurn turn_by(float degrees) {
  const float quarters = rintf(degrees * (1.0f / 90));
  const float r = fmaf(quarters, -90.0f, degrees) * 0.0174532925f;
  const float r2 = r * r;
  const float odd =
      fmaf(fmaf(fmaf(1.0f / 362880, r2, -1.0f / 5040), r2, 1.0f / 120), r2, -1.0f / 6);
  const float even = fmaf(fmaf(fmaf(1.0f / 40320, r2, -1.0f / 720), r2, 1.0f / 24), r2, -0.5f);
  const int sine = (int)rintf(fmaf(odd * r2, r, r) * (1 << kTurnBits));
  const int cosine = (int)rintf(fmaf(even, r2, 1.0f) * (1 << kTurnBits));
  const int sign = ((int)quarters & 2) != 0 ? -1 : 1;
  OrbTurn turn;
  turn.cosine = sign * (((int)quarters & 1) != 0 ? -sine : cosine);
  turn.sine = sign * (((int)quarters & 1) != 0 ? cosine : sine);
  return turn;
}

DEVICE int turned_x(OrbTurn turn, int x, int y) {
  return (x * turn.cosine - y * turn.sine + (1 << (kTurnBits - 1))) >> kTurnBits;
}

DEVICE int turned_y(OrbTurn turn, int x, int y) {
  return (x * turn.sine + y * turn.cosine + (1 << (kTurnBits - 1))) >> kTurnBits;
}

// The 7x7 Gaussian of sigma 2, first down the columns and then along the rows. Values are in
// 256ths of a grey level and each product keeps its high 16 bits, which is what CPUs do fastest.
// The weights, in 65536ths, are those of the centre and of the mean of each pair about it.
INT_CONSTANT(kBlurRadius, 3);
INT_CONSTANT(kBlurWeight0, 14163);
INT_CONSTANT(kBlurWeight1, 24997);
INT_CONSTANT(kBlurWeight2, 17180);
INT_CONSTANT(kBlurWeight3, 9196);
INT_CONSTANT(kBlurRounding, 131);  // A half, and what eight products lose on average.

DEVICE int blur_pixels(const int* seven) {
  return (seven[3] * kBlurWeight0 >> 8) + ((seven[2] + seven[4]) * kBlurWeight1 >> 9) +
         ((seven[1] + seven[5]) * kBlurWeight2 >> 9) + ((seven[0] + seven[6]) * kBlurWeight3 >> 9);
}

// Takes what blur_pixels gives, and returns a grey level.
DEVICE int blur_columns(const int* seven) {
  return ((seven[3] * kBlurWeight0 >> 16) + ((seven[2] + seven[4] + 1) / 2U * kBlurWeight1 >> 16) +
          ((seven[1] + seven[5] + 1) / 2U * kBlurWeight2 >> 16) +
          ((seven[0] + seven[6] + 1) / 2U * kBlurWeight3 >> 16) + kBlurRounding) >>
         8;
}

// One sample, anywhere. As in OpenCV, what lies outside the level is mirrored and not blurred.
DEVICE int blurred_pixel(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level, int x, int y) {
  const GLOBAL uchar* pixels = pyramid + level->pixels;
  if (!is_inside(level, x, y, 0)) {
    return pixels[mirrored(y, level->height) * level->pitch + mirrored(x, level->width)];
  }
  int rows[7];
  for (int j = 0; j < 7; ++j) rows[j] = mirrored(y + j - kBlurRadius, level->height) * level->pitch;
  int columns[7];
  for (int i = 0; i < 7; ++i) {
    const GLOBAL uchar* column = pixels + mirrored(x + i - kBlurRadius, level->width);
    int seven[7];
    for (int j = 0; j < 7; ++j) seven[j] = column[rows[j]];
    columns[i] = blur_pixels(seven);
  }
  return blur_columns(columns);
}

// Two comparisons, or the index of the brightest of three or four, with OpenCV's rules for ties.
DEVICE int tuple_bits(int wta_k, int a, int b, int c, int d) {
  if (wta_k == 2) return (a < b ? 1 : 0) | (c < d ? 2 : 0);
  if (wta_k == 3) return c > max_int(a, b) ? 2 : a < b ? 1 : 0;
  return max_int(a, b) > max_int(c, d) ? (a < b ? 1 : 0) : (c < d ? 3 : 2);
}

// One byte of a descriptor, for any patch anywhere: slow, since each sample is blurred alone.
DEVICE uchar byte_from_level(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level,
                             const GLOBAL OrbPattern* pattern, int wta_k, OrbSite site,
                             OrbTurn turn, int byte) {
  int bits = 0;
  uint latest = 0;  // The last four samples.
  for (int point = 0; point < kOrbPoints / kOrbBytes; ++point) {
    const int x = pattern->x[point * kOrbBytes + byte];
    const int y = pattern->y[point * kOrbBytes + byte];
    latest = latest << 8 | (uint)blurred_pixel(pyramid, level, site.x + turned_x(turn, x, y),
                                               site.y + turned_y(turn, x, y));
    if (point % kOrbTuplePoints != kOrbTuplePoints - 1) continue;
    bits |= tuple_bits(wta_k, latest >> 24, latest >> 16 & 255, latest >> 8 & 255, latest & 255)
            << point / kOrbTuplePoints * 2;
  }
  return (uchar)bits;
}

END_SHARED_CODE
