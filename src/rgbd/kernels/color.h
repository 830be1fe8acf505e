// Registers a colour frame to a downsampled copy of the depth camera, so that no later stage needs
// to know where the colour was seen from.
#pragma once

#include "rgbd/kernels/lens.h"

BEGIN_SHARED_CODE

// Red in the low byte, then green and blue. The high byte is a weight, which is 0 for no colour.
typedef uint PackedColor;

DEVICE Point unpack_color(PackedColor packed) {
  return point((float)(packed & 255U), (float)(packed >> 8 & 255U), (float)(packed >> 16 & 255U));
}
DEVICE float color_weight(PackedColor packed) { return (float)(packed >> 24); }
DEVICE PackedColor pack_color(Point color, float weight) {
  return (uint)rintf(color.x) | (uint)rintf(color.y) << 8 | (uint)rintf(color.z) << 16 |
         (uint)weight << 24;
}

typedef struct {
  LensParams lens;  // The colour camera, with the format of the depth frame.
  Pinhole camera;   // The camera of the result.
  Rigid color_from_depth;
  int frame_width;  // The depth frame's width, in pixels.
  int ratio;        // The result is the depth camera downsampled by this factor.
  int taps;         // A result's pixel is the mean of taps x taps bilinear samples.
  float tap_step;   // The spacing of those samples, in the colour frame's pixels.
  int is_bgr;
} ColorParams;
ASSERT_SIZE(ColorParams, 184);

// The depth, in metres, at which a pixel with no reading is registered. That places its colour well
// enough for a neighbour's gradient.
CONSTANT float kAssumedDepth = 2.0f;

DEVICE Point bilinear_color(const GLOBAL uchar* pixels, Pinhole camera, float u, float v) {
  const int left = min_int((int)u, camera.width - 2);
  const int top = min_int((int)v, camera.height - 2);
  Point sum = point(0.0f, 0.0f, 0.0f);
  UNROLL for (int corner = 0; corner < 4; ++corner) {
    const int x = left + corner % 2;
    const int y = top + corner / 2;
    const GLOBAL uchar* pixel = pixels + 3 * (y * camera.width + x);
    const float weight = (1.0f - fabsf(u - (float)x)) * (1.0f - fabsf(v - (float)y));
    sum = plus(sum, scaled(point((float)pixel[0], (float)pixel[1], (float)pixel[2]), weight));
  }
  return sum;
}

// A work-item owns one pixel at a time. Writes its colour, and the depth reading at its centre.
// Outside the colour's view a pixel takes the colour of the border, with no weight.
KERNEL register_color(const GLOBAL ColorParams* params, const GLOBAL uchar* pixels,
                      const GLOBAL uchar* frame, GLOBAL PackedColor* packed_colors,
                      GLOBAL float* depths) {
  await_earlier_launches();
  const Pinhole camera = params->camera;
  const LensParams lens = params->lens;
  const int ratio = params->ratio;
  const int taps = params->taps;
  const float radius = 0.5f * (float)(taps - 1) * params->tap_step;
  for (int pixel = global_id(); pixel < camera.width * camera.height; pixel += global_size()) {
    const int x = pixel % camera.width * ratio + ratio / 2;
    const int y = pixel / camera.width * ratio + ratio / 2;
    const float depth = read_depth(frame, lens.depth, y * params->frame_width + x);
    const Point at = moved(params->color_from_depth, scaled(ray_of_pixel(camera, pixel),
                                                            depth > 0.0f ? depth : kAssumedDepth));
    const Projection projection = project_with_distortion(lens, scaled(at, 1.0f / at.z));
    Point sum = point(0.0f, 0.0f, 0.0f);
    for (int tap = 0; tap < taps * taps; ++tap) {
      const int row = tap / taps;
      const float u = projection.u - radius + (float)(tap % taps) * params->tap_step;
      const float v = projection.v - radius + (float)row * params->tap_step;
      sum = plus(sum, bilinear_color(pixels, lens.camera, clamp_to_image(u, lens.camera.width),
                                     clamp_to_image(v, lens.camera.height)));
    }
    const Point color = params->is_bgr ? point(sum.z, sum.y, sum.x) : sum;
    packed_colors[pixel] = pack_color(scaled(color, 1.0f / (float)(taps * taps)),
                                      projection.seen && at.z > 0.0f ? 1.0f : 0.0f);
    depths[pixel] = depth;
  }
}

END_SHARED_CODE
