// What one pixel's colour adds to a pass's sums. cpu_passes.cpp does the same for a vector.
//
// The residual is the reference's shade where the pixel lands, less its own. Its derivative by the
// pixel's point comes from the frame's own gradient, and takes the place of a plane's normal.
#pragma once

#include "tracking/kernels/pairs.h"
#include "tracking/kernels/shades.h"

BEGIN_SHARED_CODE

// A shade's noise, and how many pixels colour and depth are out of step, by blur or calibration.
CONSTANT float kShadeNoise = 0.005f;
CONSTANT float kShadeSlip = 1.5f;
// In metres. Beyond it the weight falls with the depth's square, since errors in depth, which grow
// so, move the place where a pixel lands.
CONSTANT float kTrustedDepth = 1.0f;
// A shade this strong has half a vote.
CONSTANT float kClearShade = 0.04f;
// Two shades with this correlation vote neither way. Right poses give about twice it, wrong ones 0.
CONSTANT float kLeastLikeness = 0.3f;
// In the audit, a pixel grips if its gradient is clear of the noise and explains its residual by
// a shift of one pixel.
CONSTANT float kLeastGrippingSlope = 0.01f;

DEVICE bool uses_shades(const GLOBAL TrackParams* request, int stage) {
  return stage == kStageCompare ||
         (request->has_reference && request->photometric_weight != 0.0f && stage != kStageReview);
}

DEVICE bool has_shade(Pinhole camera, float u, float v) {
  return u >= (float)kShadeMargin && u < (float)(camera.width - 1 - kShadeMargin) &&
         v >= (float)kShadeMargin && v < (float)(camera.height - 1 - kShadeMargin);
}

DEVICE float shade_between(const GLOBAL short* shades, int width, float u, float v) {
  const GLOBAL short* at = shades + ((int)v * width + (int)u);
  const float across = u - floorf(u);
  const float upper = (float)at[0] + across * (float)(at[1] - at[0]);
  const float lower = (float)at[width] + across * (float)(at[width + 1] - at[width]);
  return (upper + (v - floorf(v)) * (lower - upper)) / kShadeUnits;
}

DEVICE float likeness_vote(float own, float other) {
  const float strength = square(own) + square(other);
  return (2.0f * own * other - kLeastLikeness * strength) / (strength + square(kClearShade));
}

// `shades` and `reference` are the level's own.
DEVICE void add_shade(const GLOBAL TrackParams* request, Search search, Pinhole camera, int pixel,
                      Point ray, float depth, const GLOBAL short* shades,
                      const GLOBAL short* reference, float* sums) {
  const int row_number = pixel / camera.width;
  if (!has_shade(camera, (float)(pixel % camera.width), (float)row_number)) return;
  const Point measured = scaled(ray, depth);
  const float time = row_time(camera, ray.y) * request->readout_share + request->color_delay;
  const Point live =
      plus(measured, scaled(displacement(twist_of(search.model_from_camera), measured), time));
  const Point still = moved(request->reference_from_model, moved(search.model_from_camera, live));
  const Point at = minus(still, scaled(displacement(request->reference_readout, still),
                                       row_time(camera, still.y / still.z)));
  const float u = camera.fx * at.x / at.z + camera.cx;
  const float v = camera.fy * at.y / at.z + camera.cy;
  if (at.z <= 0.0f || !has_shade(camera, u, v)) return;

  const float own = (float)shades[pixel] / kShadeUnits;
  const float other = shade_between(reference, camera.width, u, v);
  if (search.stage == kStageCompare) {
    sums[kSumLikeness] += likeness_vote(own, other);
    return;
  }

  const float along_u = (float)(shades[pixel + 1] - shades[pixel - 1]) * (0.5f / kShadeUnits);
  const float along_v =
      (float)(shades[pixel + camera.width] - shades[pixel - camera.width]) * (0.5f / kShadeUnits);
  const float slope = square(along_u) + square(along_v);
  const float across = camera.fx * along_u / live.z;
  const float down = camera.fy * along_v / live.z;
  const Point gradient = point(across, down, -across * ray.x - down * ray.y);
  const float residual = other - own;
  float row[6];
  plane_jacobian(live, gradient, row);
  if (search.stage == kStageAudit) {
    if (slope > square(kLeastGrippingSlope) && square(residual) < slope) {
      add_outer_product(row, 1.0f / dot_product(gradient, gradient), sums + kSumHessian);
    }
    return;
  }
  // Cauchy's weight, which also leaves out what the reference could not see.
  const float weight = request->photometric_weight * fminf(square(kTrustedDepth / live.z), 1.0f) /
                       (square(kShadeNoise) + square(kShadeSlip) * slope + square(residual));
  add_multiple(row, weight * residual, sums + kSumGradient);
  add_outer_product(row, weight, sums + kSumHessian);
}

END_SHARED_CODE
