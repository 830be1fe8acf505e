// A keypoint's angle and descriptor, for all back ends. See corner_maths.h on sums of floats.
#pragma once

#include "features/common/kernels/angles.h"
#include "features/orb/kernels/corner_maths.h"
#include "imgproc/kernels/gaussian_blur.h"

BEGIN_SHARED_CODE

// The direction of the intensity centroid, in degrees.
DEVICE float centroid_angle(int moment_x, int moment_y) {
  const int across = max_int(moment_x, -moment_x);
  const int down = max_int(moment_y, -moment_y);
  // The ratio is taken in integers, because a GPU's division of floats is not exact.
  const long ratio = ((long)min_int(across, down) << 24) / max_int(max_int(across, down), 1);
  return fast_atan2_of_ratio((float)(int)ratio * (1.0f / (1 << 24)), down > across, moment_x < 0,
                             moment_y < 0);
}

// Adds the disc's column `dx` to the intensity moments. The disc may cross the level's border.
DEVICE void add_column_moments(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level,
                               const GLOBAL OrbPattern* pattern, int x, int y, int dx,
                               int* moments) {
  const GLOBAL uchar* column = pyramid + level->pixels + reflect_101(x + dx, level->width);
  const int half_height = pattern->disc[max_int(dx, -dx)];  // The disc is its own transpose.
  for (int dy = -half_height; dy <= half_height; ++dy) {
    const int value = column[reflect_101(y + dy, level->height) * level->pitch];
    moments[0] += dx * value;
    moments[1] += dy * value;
  }
}

DEVICE int rotated_x(FixedRotation rotation, int x, int y) {
  return (x * rotation.cosine - y * rotation.sine + (1 << (kRotationBits - 1))) >> kRotationBits;
}

DEVICE int rotated_y(FixedRotation rotation, int x, int y) {
  return (x * rotation.sine + y * rotation.cosine + (1 << (kRotationBits - 1))) >> kRotationBits;
}

// One blurred sample at any position. As in OpenCV, a point outside the level is reflected and not
// blurred.
DEVICE int blurred_pixel(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level, int x, int y) {
  const GLOBAL uchar* pixels = pyramid + level->pixels;
  if (!is_inside(level, x, y, 0)) {
    return pixels[reflect_101(y, level->height) * level->pitch + reflect_101(x, level->width)];
  }
  int rows[7];
  for (int j = 0; j < 7; ++j)
    rows[j] = reflect_101(y + j - kBlurRadius, level->height) * level->pitch;
  int columns[7];
  for (int i = 0; i < 7; ++i) {
    const GLOBAL uchar* column = pixels + reflect_101(x + i - kBlurRadius, level->width);
    int window[7];
    for (int j = 0; j < 7; ++j) window[j] = column[rows[j]];
    columns[i] = gaussian7_vertical(window);
  }
  return gaussian7_horizontal(columns);
}

// Two comparisons, or the index of the brightest of three or four, with OpenCV's rules for ties.
DEVICE int tuple_bits(int wta_k, int a, int b, int c, int d) {
  if (wta_k == 2) return (a < b ? 1 : 0) | (c < d ? 2 : 0);
  if (wta_k == 3) return c > max_int(a, b) ? 2 : a < b ? 1 : 0;
  return max_int(a, b) > max_int(c, d) ? (a < b ? 1 : 0) : (c < d ? 3 : 2);
}

// One byte of a descriptor, for a patch of any size and position. It is the slow path, since each
// sample is blurred separately.
DEVICE uchar byte_from_level(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level,
                             const GLOBAL OrbPattern* pattern, int wta_k, OrbPatchPose pose,
                             FixedRotation rotation, int byte) {
  int bits = 0;
  uint latest = 0;  // The last four samples.
  for (int point = 0; point < kOrbPoints / kOrbBytes; ++point) {
    const int x = pattern->x[point * kOrbBytes + byte];
    const int y = pattern->y[point * kOrbBytes + byte];
    latest = latest << 8 | (uint)blurred_pixel(pyramid, level, pose.x + rotated_x(rotation, x, y),
                                               pose.y + rotated_y(rotation, x, y));
    if (point % kOrbTuplePoints != kOrbTuplePoints - 1) continue;
    bits |= tuple_bits(wta_k, latest >> 24, latest >> 16 & 255, latest >> 8 & 255, latest & 255)
            << point / kOrbTuplePoints * 2;
  }
  return (uchar)bits;
}

END_SHARED_CODE
