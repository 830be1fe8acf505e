// Resamples a colour frame to a shrunk copy of the depth's camera, so that no later stage needs to
// know where the colour was seen from.
#pragma once

#include "rgbd/kernels/lens.h"

BEGIN_SHARED_CODE

// Red in the low byte, then green and blue. The high byte is a weight, which is 0 for no colour.
typedef uint PackedColor;

DEVICE Point unpack_color(PackedColor paint) {
  return point((float)(paint & 255U), (float)(paint >> 8 & 255U), (float)(paint >> 16 & 255U));
}
DEVICE float color_weight(PackedColor paint) { return (float)(paint >> 24); }
DEVICE PackedColor pack_color(Point color, float weight) {
  return (uint)rintf(color.x) | (uint)rintf(color.y) << 8 | (uint)rintf(color.z) << 16 |
         (uint)weight << 24;
}

typedef struct {
  Lens lens;       // The colour's camera, but the depth frame's format.
  Pinhole camera;  // Of the result.
  Rigid color_from_depth;
  int frame_width;  // Of the depth.
  int ratio;        // The depth's pixels along one of the result's.
  int taps;         // Along each side of a result's pixel,
  float tap_step;   // this many of the colour's pixels apart.
  int is_bgr;
} ColorParams;
ASSERT_SIZE(ColorParams, 168);

// In metres. Where depth has a hole, it places the colour well enough for a neighbour's gradient.
CONSTANT float kAssumedDepth = 2.0f;

DEVICE Point color_between(const GLOBAL uchar* pixels, Pinhole camera, float u, float v) {
  const int left = min_int((int)u, camera.width - 2);
  const int top = min_int((int)v, camera.height - 2);
  Point sum = point(0.0f, 0.0f, 0.0f);
  UNROLL for (int corner = 0; corner < 4; ++corner) {
    const int x = left + corner % 2;
    const int y = top + corner / 2;
    const GLOBAL uchar* pixel = pixels + 3 * (y * camera.width + x);
    const float share = (1.0f - fabsf(u - (float)x)) * (1.0f - fabsf(v - (float)y));
    sum = plus(sum, scaled(point((float)pixel[0], (float)pixel[1], (float)pixel[2]), share));
  }
  return sum;
}

// Gives each pixel its colour and one of its readings. Outside the colour's view a pixel takes the
// colour of the border, with no weight. A work-item owns one pixel at a time.
KERNEL register_color(const GLOBAL ColorParams* request, const GLOBAL uchar* pixels,
                      const GLOBAL uchar* frame, GLOBAL PackedColor* packed_colors,
                      GLOBAL float* depths) {
  await_earlier_launches();
  const Pinhole camera = request->camera;
  const Lens lens = request->lens;
  const int ratio = request->ratio;
  const int taps = request->taps;
  const float reach = 0.5f * (float)(taps - 1) * request->tap_step;
  for (int pixel = global_id(); pixel < camera.width * camera.height; pixel += global_size()) {
    const int x = pixel % camera.width * ratio + ratio / 2;
    const int y = pixel / camera.width * ratio + ratio / 2;
    const float depth = read_depth(frame, lens.depth, y * request->frame_width + x);
    const Point at = moved(request->color_from_depth, scaled(ray_of_pixel(camera, pixel),
                                                             depth > 0.0f ? depth : kAssumedDepth));
    const Projection projection = through_lens(lens, scaled(at, 1.0f / at.z));
    Point sum = point(0.0f, 0.0f, 0.0f);
    for (int tap = 0; tap < taps * taps; ++tap) {
      const int row = tap / taps;
      const float u = projection.u - reach + (float)(tap % taps) * request->tap_step;
      const float v = projection.v - reach + (float)row * request->tap_step;
      sum = plus(sum, color_between(pixels, lens.camera, inside(u, lens.camera.width),
                                    inside(v, lens.camera.height)));
    }
    const Point color = request->is_bgr ? point(sum.z, sum.y, sum.x) : sum;
    packed_colors[pixel] = pack_color(scaled(color, 1.0f / (float)(taps * taps)),
                                      projection.seen && at.z > 0.0f ? 1.0f : 0.0f);
    depths[pixel] = depth;
  }
}

END_SHARED_CODE
