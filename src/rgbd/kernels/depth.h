// Depth frames as callers give them, and surfaces made from depth.
#pragma once

#include "runtime/dialect/geometry.h"

BEGIN_SHARED_CODE

typedef struct {
  float metres_per_unit;
  float nearest, farthest;  // The range of valid readings, in metres.
  int is_float;
} DepthFormat;
ASSERT_SIZE(DepthFormat, 16);

// In a 16-bit frame this value marks a hole, as 0 does.
INT_CONSTANT(kNoReading, 65535);

// Returns metres, or 0 for a hole or a reading out of range.
DEVICE float read_depth(const GLOBAL uchar* frame, DepthFormat format, int pixel) {
  float metres = 0.0f;
  if (format.is_float) {
    metres = ((const GLOBAL float*)frame)[pixel];
  } else {
    const ushort units = ((const GLOBAL ushort*)frame)[pixel];
    metres = units == kNoReading ? 0.0f : (float)units * format.metres_per_unit;
  }
  return metres >= format.nearest && metres <= format.farthest ? metres : 0.0f;
}

// A structured-light sensor's axial noise (Nguyen, Izadi and Lovell 2012):
// sigma(z) = kNoiseFloor + kNoiseGrowth * (z - kMinNoiseDepth)^2.
CONSTANT float kNoiseFloor = 0.0012f;   // In metres.
CONSTANT float kNoiseGrowth = 0.0019f;  // Per metre.
CONSTANT float kMinNoiseDepth = 0.4f;   // In metres.

DEVICE float depth_noise(float depth) {
  return kNoiseFloor + kNoiseGrowth * square(depth - kMinNoiseDepth);
}

// One pixel of a surface. All zero where there is none.
typedef struct ALIGNED_16 {
  Point normal;  // In the camera's frame, facing it.
  float depth;
} Surfel;
ASSERT_SIZE(Surfel, 16);

// A neighbour whose depth differs by more than this many pixel widths is on another surface.
// That is a slant of 83 degrees.
CONSTANT float kMaxDepthSlope = 8.0f;

// The change in depth for one pixel's step, from the neighbours that are on the same surface.
// One is enough: silhouettes are where a view's rotation shows best. Returns whether there was one.
DEVICE bool depth_slope(float before, float depth, float after, float inverse_focal, float* slope) {
  const float max_step = kMaxDepthSlope * depth * fabsf(inverse_focal);
  const bool has_before = before > 0.0f && fabsf(depth - before) < max_step;
  const bool has_after = after > 0.0f && fabsf(after - depth) < max_step;
  *slope = ((has_after ? after : depth) - (has_before ? before : depth)) *
           (has_before && has_after ? 0.5f : 1.0f);
  return has_before || has_after;
}

// The surfel of one pixel of a depth image.
DEVICE Surfel surfel_at(const GLOBAL float* depths, Pinhole camera, int pixel) {
  const int x = pixel % camera.width;
  const int y = pixel / camera.width;
  const float depth = depths[pixel];
  const float left = x > 0 ? depths[pixel - 1] : 0.0f;
  const float right = x + 1 < camera.width ? depths[pixel + 1] : 0.0f;
  const float up = y > 0 ? depths[pixel - camera.width] : 0.0f;
  const float down = y + 1 < camera.height ? depths[pixel + camera.width] : 0.0f;
  Surfel surfel = {{0.0f, 0.0f, 0.0f}, 0.0f};
  float along_u = 0.0f;
  float along_v = 0.0f;
  if (depth_slope(left, depth, right, camera.inverse_fx, &along_u) &&
      depth_slope(up, depth, down, camera.inverse_fy, &along_v)) {
    // The normal of the surface z(u, v). Unlike a cross product, it faces the camera whatever
    // the focal lengths' signs.
    const Point normal =
        point(camera.fx * along_u, camera.fy * along_v,
              -depth - ((float)x - camera.cx) * along_u - ((float)y - camera.cy) * along_v);
    surfel.normal = scaled(normal, rsqrtf(dot_product(normal, normal)));
    surfel.depth = depth;
  }
  return surfel;
}

END_SHARED_CODE
