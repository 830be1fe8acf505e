// Affine and perspective warps by inverse mapping: each output pixel samples the source.
#pragma once

#include "imgproc/kernels/sampling.h"
#include "runtime/dialect/geometry.h"

BEGIN_SHARED_CODE

typedef struct {
  PackedImage source, target;
  SampleGrid grid;  // Where the target's pixels lie in the source.
} AffineWarpParams;
ASSERT_SIZE(AffineWarpParams, 48);

typedef struct {
  PackedImage source;
  int width, height;  // The size of the result.
  Point x, y, w;      // The rows of the homography from the result to the source.
} WarpParams;
ASSERT_SIZE(WarpParams, 56);

// The result is box-filtered, so it does not alias where the warp shrinks the image. `footprint`
// is footprint_of(params->grid).
DEVICE uchar affine_warp_pixel(const GLOBAL uchar* pixels, const AffineWarpParams* params,
                               SampleFootprint footprint, int x, int y) {
  const ImagePoint sample = grid_point(params->grid, (float)x, (float)y);
  return round_to_grey(sample_box_filtered(pixels, params->source, footprint, sample));
}

// Where a pixel of the result lies in the source, as (x, y, 1 / w).
DEVICE Point warped_point(const WarpParams* params, int x, int y) {
  const float u = (float)x;
  const float v = (float)y;
  const float inverse_w = 1.0f / (params->w.x * u + (params->w.y * v + params->w.z));
  return point((params->x.x * u + (params->x.y * v + params->x.z)) * inverse_w,
               (params->y.x * u + (params->y.y * v + params->y.z)) * inverse_w, inverse_w);
}

// The result is bilinear, and 0 more than half a pixel beyond the source's outermost centres.
DEVICE uchar perspective_warp_pixel(const GLOBAL uchar* pixels, const WarpParams* params, int x,
                                    int y) {
  const Point place = warped_point(params, x, y);
  const ImagePoint at = image_point(place.x, place.y);
  if (!is_inside(params->source, at, image_point(-0.5f, -0.5f))) return 0;
  return round_to_grey(sample_bilinear(pixels, params->source, at));
}

END_SHARED_CODE
