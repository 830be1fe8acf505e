// SURF's Fast-Hessian detector, from box filters to a keypoint, for all back ends. Every
// multiplication that feeds a sum is an explicit fmaf, so that compilers cannot fuse differently.
#pragma once

#include "features/surf/kernels/layout.h"

BEGIN_SHARED_CODE

// The response is Dxx Dyy - (0.9 Dxy)^2 (Bay et al. 2008), and this is 0.9^2.
CONSTANT float kSurfDiagonalWeight = 0.81f;

typedef struct {
  float xx, yy, xy;
} SurfHessian;

// Three lobes weighted 1, -2 and 1, each `lobe` long, between the lines at `near` and `far`.
DEVICE int lobes_sum(const GLOBAL uint* integral, uint near, uint far, uint lobe) {
  const uint ends =
      (integral[far + 3 * lobe] - integral[near + 3 * lobe]) - (integral[far] - integral[near]);
  const uint middle = (integral[far + 2 * lobe] - integral[near + 2 * lobe]) -
                      (integral[far + lobe] - integral[near + lobe]);
  return (int)(ends - 3 * middle);
}

// One row's part in Dxy: the left box less the right.
DEVICE uint diagonal_edge(const GLOBAL uint* integral, uint row, SurfFilter filter) {
  return (integral[row + filter.inner] - integral[row + filter.outer]) -
         (integral[row + (filter.size - filter.outer)] -
          integral[row + (filter.size - filter.inner)]);
}

// Positions are unsigned indices, since a GPU takes twice as long over pointer arithmetic.
DEVICE SurfHessian hessian_at(const GLOBAL uint* integral, uint corner, int pitch,
                              SurfFilter filter) {
  const int near = filter.inset;
  const int far = filter.size - near;
  const uint diagonal =
      diagonal_edge(integral, corner + filter.inner * pitch, filter) -
      diagonal_edge(integral, corner + filter.outer * pitch, filter) -
      diagonal_edge(integral, corner + (filter.size - filter.outer) * pitch, filter) +
      diagonal_edge(integral, corner + (filter.size - filter.inner) * pitch, filter);
  const int across =
      lobes_sum(integral, corner + near * pitch, corner + far * pitch, filter.lobe_length);
  const int down = lobes_sum(integral, corner + near, corner + far, filter.lobe_length * pitch);
  SurfHessian hessian;
  hessian.xx = (float)across * filter.inverse_lobe_area;
  hessian.yy = (float)down * filter.inverse_lobe_area;
  hessian.xy = (float)(int)diagonal * filter.inverse_box_area;
  return hessian;
}

DEVICE float blob_response(SurfHessian hessian) {
  return fmaf(-kSurfDiagonalWeight * hessian.xy, hessian.xy, hessian.xx * hessian.yy);
}

// The index of the top left corner of cell (x, y)'s filter in an integral image. A cell is 2^octave
// pixels wide.
DEVICE int filter_corner(SurfFilter filter, int octave, int pitch, int x, int y) {
  return ((y - filter.radius) * pitch + x - filter.radius) << octave;
}

DEVICE int square_sum(const GLOBAL uint* corner, int pitch, int side) {
  return (int)(corner[side * pitch + side] - corner[side * pitch] - corner[side] + corner[0]);
}

DEVICE float difference_of_products(float a, float b, float c, float d) {
  return fmaf(a, b, -(c * d));
}

DEVICE float mixed_difference(const float* centre, int first, int second) {
  return (centre[first + second] - centre[second - first] - centre[first - second] +
          centre[-first - second]) *
         0.25f;
}

// Fits a quadratic to 3x3x3 responses, and gives the offset of its peak in x, y and size. As in
// OpenCV, it fails if the offset exceeds a cell along any axis, and also if it is exactly zero.
DEVICE bool interpolate_peak(const float* cube, float* offsets) {
  const float* centre = cube + 13;
  const float gx = (centre[-1] - centre[1]) * 0.5f;
  const float gy = (centre[-3] - centre[3]) * 0.5f;
  const float gs = (centre[-9] - centre[9]) * 0.5f;
  const float xx = fmaf(-2.0f, *centre, centre[-1]) + centre[1];
  const float yy = fmaf(-2.0f, *centre, centre[-3]) + centre[3];
  const float ss = fmaf(-2.0f, *centre, centre[-9]) + centre[9];
  const float xy = mixed_difference(centre, 1, 3);
  const float xs = mixed_difference(centre, 1, 9);
  const float ys = mixed_difference(centre, 3, 9);

  const float cofactor_xx = difference_of_products(yy, ss, ys, ys);
  const float cofactor_yy = difference_of_products(xx, ss, xs, xs);
  const float cofactor_ss = difference_of_products(xx, yy, xy, xy);
  const float cofactor_xy = difference_of_products(xs, ys, xy, ss);
  const float cofactor_xs = difference_of_products(xy, ys, xs, yy);
  const float cofactor_ys = difference_of_products(xy, xs, xx, ys);
  const float determinant = fmaf(xx, cofactor_xx, fmaf(xy, cofactor_xy, xs * cofactor_xs));
  if (determinant == 0.0f) return false;
  offsets[0] = fmaf(gx, cofactor_xx, fmaf(gy, cofactor_xy, gs * cofactor_xs));
  offsets[1] = fmaf(gx, cofactor_xy, fmaf(gy, cofactor_yy, gs * cofactor_ys));
  offsets[2] = fmaf(gx, cofactor_xs, fmaf(gy, cofactor_ys, gs * cofactor_ss));
  bool moves = false;
  bool stays_near = true;
  UNROLL for (int axis = 0; axis < 3; ++axis) {
    offsets[axis] = refined_divide(offsets[axis], determinant);
    moves = moves || offsets[axis] != 0.0f;
    stays_near = stays_near && fabsf(offsets[axis]) <= 1.0f;
  }
  return moves && stays_near;
}

// Turns the maximum at cell (x, y) into a keypoint with no angle, unless the fit fails or the mask
// forbids it. The mask must allow the keypoint's own pixel, and half of the filter.
DEVICE bool refine_blob(const GLOBAL uint* integral, SurfImage image, SurfFilter filter, int octave,
                        int x, int y, const float* cube, KernelKeypoint* keypoint) {
  float offsets[3];
  if (!interpolate_peak(cube, offsets)) return false;
  const int step = 1 << octave;
  keypoint->x = fmaf(offsets[0], (float)step, (float)(2 * x * step + step - 1) * 0.5f);
  keypoint->y = fmaf(offsets[1], (float)step, (float)(2 * y * step + step - 1) * 0.5f);
  const int corner = filter_corner(filter, octave, image.pitch, x, y);
  if (image.mask_integral >= 0) {
    const GLOBAL uint* mask = integral + image.mask_integral;
    const int own = (int)rintf(keypoint->y) * image.pitch + (int)rintf(keypoint->x);
    if (square_sum(mask + own, image.pitch, 1) == 0 ||
        2 * square_sum(mask + corner, image.pitch, filter.size) < filter.size * filter.size) {
      return false;
    }
  }
  const SurfHessian hessian = hessian_at(integral, image.integral + corner, image.pitch, filter);
  keypoint->size = rintf(fmaf(offsets[2], (float)(6 * step), (float)filter.size));
  keypoint->angle = 0.0f;
  keypoint->response = cube[13];
  keypoint->octave = octave;
  // A response above 0 means that Dxx and Dyy both have the trace's sign.
  keypoint->sign = hessian.xx > 0.0f ? 1 : -1;
  return true;
}

END_SHARED_CODE
