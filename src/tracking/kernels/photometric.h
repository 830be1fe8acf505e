// The photometric term: what one pixel's colour adds to a pass's sums. photometric-inl.hpp does the
// same for a vector of pixels.
//
// The residual is the reference's local contrast where the pixel projects, less its own. Its
// derivative by the pixel's point comes from the frame's own gradient, and takes the place of a
// plane's normal.
#pragma once

#include "tracking/kernels/local_contrast.h"
#include "tracking/kernels/point_to_plane.h"

BEGIN_SHARED_CODE

// The standard deviation of a local contrast.
CONSTANT float kContrastNoise = 0.005f;
// How far blur and calibration errors put colour out of register with depth.
CONSTANT float kMisregistrationPixels = 1.5f;
// In metres. Beyond it the weight falls with the depth's square, since errors in depth, which grow
// so, move a pixel's projection.
CONSTANT float kTrustedDepth = 1.0f;
// Two local contrasts with this root sum of squares have half a vote.
CONSTANT float kHalfVoteContrast = 0.04f;
// Two local contrasts with this correlation vote neither way. Right poses give about twice as much,
// and wrong ones 0.
CONSTANT float kNeutralCorrelation = 0.3f;
// In contrast per pixel. The degeneracy check counts a pixel if its gradient exceeds this, which is
// clear of the noise, and a shift of under one pixel explains its residual.
CONSTANT float kMinConstrainingGradient = 0.01f;

DEVICE bool uses_color(const GLOBAL TrackParams* params, int stage) {
  return stage == kStageColorCheck ||
         (params->has_reference && params->photometric_weight != 0.0f && stage != kStageFitCheck);
}

DEVICE bool has_contrast(Pinhole camera, float u, float v) {
  return u >= (float)kContrastMargin && u < (float)(camera.width - 1 - kContrastMargin) &&
         v >= (float)kContrastMargin && v < (float)(camera.height - 1 - kContrastMargin);
}

DEVICE float bilinear_contrast(const GLOBAL short* contrasts, int width, float u, float v) {
  const GLOBAL short* at = contrasts + ((int)v * width + (int)u);
  const float across = u - floorf(u);
  const float upper = (float)at[0] + across * (float)(at[1] - at[0]);
  const float lower = (float)at[width] + across * (float)(at[width + 1] - at[width]);
  return (upper + (v - floorf(v)) * (lower - upper)) / kContrastUnits;
}

// The correlation 2 a b / (a a + b b), as in SSIM, less kNeutralCorrelation. It fades to 0 where
// both images are flat.
DEVICE float similarity_vote(float live_contrast, float reference_contrast) {
  const float energy = square(live_contrast) + square(reference_contrast);
  return (2.0f * live_contrast * reference_contrast - kNeutralCorrelation * energy) /
         (energy + square(kHalfVoteContrast));
}

// `contrasts` and `reference` are the level's own.
DEVICE void add_photometric_term(const GLOBAL TrackParams* params, Search search, Pinhole camera,
                                 int pixel, Point ray, float depth, const GLOBAL short* contrasts,
                                 const GLOBAL short* reference, float* sums) {
  const int row_number = pixel / camera.width;
  if (!has_contrast(camera, (float)(pixel % camera.width), (float)row_number)) return;
  const Point measured = scaled(ray, depth);
  const float time = row_time(camera, ray.y) * params->readout_share + params->color_delay;
  const Point live =
      plus(measured, scaled(displacement(twist_of(search.model_from_camera), measured), time));
  const Point unskewed = moved(params->reference_from_model, moved(search.model_from_camera, live));
  const Point at = minus(unskewed, scaled(displacement(params->reference_readout, unskewed),
                                          row_time(camera, unskewed.y / unskewed.z)));
  const float u = camera.fx * at.x / at.z + camera.cx;
  const float v = camera.fy * at.y / at.z + camera.cy;
  if (at.z <= 0.0f || !has_contrast(camera, u, v)) return;

  const float live_contrast = (float)contrasts[pixel] / kContrastUnits;
  const float reference_contrast = bilinear_contrast(reference, camera.width, u, v);
  if (search.stage == kStageColorCheck) {
    sums[kSumSimilarity] += similarity_vote(live_contrast, reference_contrast);
    return;
  }

  const float along_u =
      (float)(contrasts[pixel + 1] - contrasts[pixel - 1]) * (0.5f / kContrastUnits);
  const float along_v = (float)(contrasts[pixel + camera.width] - contrasts[pixel - camera.width]) *
                        (0.5f / kContrastUnits);
  const float gradient_squared = square(along_u) + square(along_v);
  const float across = camera.fx * along_u / live.z;
  const float down = camera.fy * along_v / live.z;
  const Point gradient = point(across, down, -across * ray.x - down * ray.y);
  const float residual = reference_contrast - live_contrast;
  float row[6];
  plane_jacobian(live, gradient, row);
  if (search.stage == kStageDegeneracyCheck) {
    if (gradient_squared > square(kMinConstrainingGradient) &&
        square(residual) < gradient_squared) {
      add_outer_product(row, 1.0f / dot_product(gradient, gradient), sums + kSumHessian);
    }
    return;
  }
  // The Cauchy weight also suppresses what is occluded in the reference.
  const float weight = params->photometric_weight * fminf(square(kTrustedDepth / live.z), 1.0f) /
                       (square(kContrastNoise) + square(kMisregistrationPixels) * gradient_squared +
                        square(residual));
  add_multiple(row, weight * residual, sums + kSumGradient);
  add_outer_product(row, weight, sums + kSumHessian);
}

END_SHARED_CODE
