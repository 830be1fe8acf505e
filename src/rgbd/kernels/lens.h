// Undistorts a depth frame, with OpenCV's lens models, so that no
// later stage needs to know of distortion.
#pragma once

#include "rgbd/kernels/depth.h"

BEGIN_SHARED_CODE

typedef struct {
  Pinhole camera;
  DepthFormat depth;
  float k1, k2, p1, p2, k3, k4, k5, k6;
  int is_fisheye;
} LensParams;
ASSERT_SIZE(LensParams, 84);

// The pixel coordinates of a ray. They mean nothing unless `seen`.
typedef struct {
  float u, v;
  int seen;
} Projection;

// atan(r) / r, from r^2. Halving the angle twice lets a short series reach a float's precision.
DEVICE float angle_per_radius(float r2) {
  const float first = 1.0f + sqrtf(1.0f + r2);
  const float both = first * (1.0f + sqrtf(1.0f + r2 / square(first)));
  const float t2 = r2 / square(both);
  float sum = 0.0f;
  UNROLL for (int power = 15; power > 0; power -= 2) sum = 1.0f / (float)power - t2 * sum;
  return 4.0f * sum / both;
}

// The factor by which the lens stretches a radius. Past where the stretched radius stops growing,
// the polynomial folds back into the image, so there it is 0.
DEVICE float radial_scale(LensParams lens, float r2) {
  if (lens.is_fisheye) {
    const float ratio = angle_per_radius(r2);
    const float t2 = r2 * square(ratio);
    const float growth =
        1.0f +
        t2 * (3.0f * lens.k1 + t2 * (5.0f * lens.k2 + t2 * (7.0f * lens.k3 + t2 * 9.0f * lens.k4)));
    const float series = 1.0f + t2 * (lens.k1 + t2 * (lens.k2 + t2 * (lens.k3 + t2 * lens.k4)));
    return growth > 0.0f ? ratio * series : 0.0f;
  }
  const float scale = 1.0f + r2 * (lens.k1 + r2 * (lens.k2 + r2 * lens.k3));
  const float divisor = 1.0f + r2 * (lens.k4 + r2 * (lens.k5 + r2 * lens.k6));
  const float growth = 1.0f + r2 * (3.0f * lens.k1 + r2 * (5.0f * lens.k2 + r2 * 7.0f * lens.k3));
  const float divisor_growth = r2 * (2.0f * lens.k4 + r2 * (4.0f * lens.k5 + r2 * 6.0f * lens.k6));
  return growth * divisor > scale * divisor_growth ? scale / divisor : 0.0f;
}

// `ray` has z = 1.
DEVICE Projection project_with_distortion(LensParams lens, Point ray) {
  const Pinhole camera = lens.camera;
  const float r2 = square(ray.x) + square(ray.y);
  const float scale = radial_scale(lens, r2);
  const float shared = scale + 2.0f * (lens.p1 * ray.y + lens.p2 * ray.x);
  const float u = camera.fx * (ray.x * shared + lens.p2 * r2) + camera.cx;
  const float v = camera.fy * (ray.y * shared + lens.p1 * r2) + camera.cy;
  const Projection projection = {u, v,
                                 scale > 0.0f && u > -0.5f && u < (float)camera.width - 0.5f &&
                                     v > -0.5f && v < (float)camera.height - 0.5f};
  return projection;
}

// Clamps a coordinate between the first and the last of `size` pixels. NaN becomes 0.
DEVICE float clamp_to_image(float coordinate, int size) {
  return fminf(fmaxf(coordinate, 0.0f), (float)(size - 1));
}

// Interpolates bilinearly between four readings of one surface. At an edge or a hole it takes the
// nearest, since a mean would lie on no surface.
DEVICE float interpolate_depth(const GLOBAL uchar* frame, LensParams lens, float u, float v) {
  const int width = lens.camera.width;
  const int left = (int)u;
  const int top = (int)v;
  const int right = min_int(left + 1, width - 1);
  const int bottom = min_int(top + 1, lens.camera.height - 1);
  const float a = read_depth(frame, lens.depth, top * width + left);
  const float b = read_depth(frame, lens.depth, top * width + right);
  const float c = read_depth(frame, lens.depth, bottom * width + left);
  const float d = read_depth(frame, lens.depth, bottom * width + right);
  const float least = fminf(fminf(a, b), fminf(c, d));
  const float spread = fmaxf(fmaxf(a, b), fmaxf(c, d)) - least;
  const bool smooth = spread < least * kMaxDepthSlope * fabsf(lens.camera.inverse_fx);
  const float across = smooth ? u - (float)left : rintf(u - (float)left);
  const float down = smooth ? v - (float)top : rintf(v - (float)top);
  return (a * (1.0f - across) + b * across) * (1.0f - down) +
         (c * (1.0f - across) + d * across) * down;
}

// A work-item owns one pixel at a time. Writes metres, as floats.
KERNEL undistort_frame(const GLOBAL LensParams* params, const GLOBAL uchar* frame,
                       GLOBAL uchar* metres) {
  await_earlier_launches();
  const LensParams lens = *params;
  const Pinhole camera = lens.camera;
  for (int pixel = global_id(); pixel < camera.width * camera.height; pixel += global_size()) {
    const Projection at = project_with_distortion(lens, ray_of_pixel(camera, pixel));
    ((GLOBAL float*)metres)[pixel] =
        at.seen ? interpolate_depth(frame, lens, clamp_to_image(at.u, camera.width),
                                    clamp_to_image(at.v, camera.height))
                : 0.0f;
  }
}

END_SHARED_CODE
