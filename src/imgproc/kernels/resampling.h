// The perspective warp of an image of any depth, with a choice of filter.
#pragma once

#include "imgproc/kernels/warp.h"

BEGIN_SHARED_CODE

// These have the values of the public Sampling.
enum { kBilinearSampling, kBicubicSampling, kAreaSampling };

INT_CONSTANT(kMaxChannels, 3);
// Along each side of a pixel of the result. Area sampling aliases where it shrinks by more.
CONSTANT float kMaxAreaTaps = 64.0f;

typedef struct {
  WarpParams warp;
  int sample_bytes;  // 1 and 2 are unsigned integers, and 4 is a float.
  int channels;
  int sampling;
} ResamplingParams;
ASSERT_SIZE(ResamplingParams, 68);

// Whether it is the bilinear warp of 8-bit grey, which has quicker code.
DEVICE bool is_plain_warp(const ResamplingParams* params) {
  return params->sample_bytes * params->channels == 1 && params->sampling == kBilinearSampling;
}

// Adds a pixel's samples, times a weight. The border is replicated. A weight of 0 adds nothing, so
// that a NaN spreads no further than it must.
DEVICE void add_pixel(const ResamplingParams* params, const GLOBAL uchar* source, int x, int y,
                      float weight, float* sums) {
  if (weight == 0.0f) return;
  const PackedImage image = params->warp.source;
  const int first = params->channels * (min_int(max_int(y, 0), image.height - 1) * image.width +
                                        min_int(max_int(x, 0), image.width - 1));
  UNROLL for (int channel = 0; channel < kMaxChannels; ++channel) {
    if (channel >= params->channels) break;
    const int index = first + channel;
    sums[channel] +=
        weight * (params->sample_bytes == 1   ? (float)source[index]
                  : params->sample_bytes == 2 ? (float)((const GLOBAL ushort*)source)[index]
                                              : ((const GLOBAL float*)source)[index]);
  }
}

// The weight of a pixel at this distance: a triangle, or the Catmull-Rom spline.
DEVICE float filter_weight(float distance, bool is_cubic) {
  if (!is_cubic) return 1.0f - distance;
  return distance < 1.0f ? 1.0f + square(distance) * (1.5f * distance - 2.5f)
                         : -0.5f * (distance - 1.0f) * square(distance - 2.0f);
}

DEVICE void add_interpolated(const ResamplingParams* params, const GLOBAL uchar* source,
                             ImagePoint at, float weight, float* sums) {
  const bool is_cubic = params->sampling == kBicubicSampling;
  const int margin = is_cubic ? 1 : 0;
  // An area's taps may lie far outside, and the conversion must round down.
  const float x = fminf(fmaxf(at.x, -1.0f), (float)params->warp.source.width);
  const float y = fminf(fmaxf(at.y, -1.0f), (float)params->warp.source.height);
  const int left = (int)x - (x < 0.0f ? 1 : 0);
  const int top = (int)y - (y < 0.0f ? 1 : 0);
  for (int row = top - margin; row <= top + 1 + margin; ++row) {
    const float down = weight * filter_weight(fabsf(y - (float)row), is_cubic);
    for (int column = left - margin; column <= left + 1 + margin; ++column) {
      add_pixel(params, source, column, row,
                down * filter_weight(fabsf(x - (float)column), is_cubic), sums);
    }
  }
}

// One tap for each of the source's pixels that a step spans. The slack absorbs rounding.
DEVICE int area_taps(ImagePoint step) {
  return (int)fminf(sqrtf(square(step.x) + square(step.y)) - 0.001f, kMaxAreaTaps - 1.0f) + 1;
}

// Writes one pixel of the result. It is 0 where perspective_warp_pixel's is.
DEVICE void resample_pixel(const ResamplingParams* params, const GLOBAL uchar* source, int x, int y,
                           GLOBAL uchar* target) {
  const WarpParams* warp = &params->warp;
  const Point place = warped_point(warp, x, y);
  const ImagePoint at = image_point(place.x, place.y);
  float sums[kMaxChannels] = {0.0f, 0.0f, 0.0f};
  if (is_inside(warp->source, at, image_point(-0.5f, -0.5f))) {
    const Point along_x = scaled(minus(warp->x, scaled(warp->w, at.x)), place.z);
    const Point along_y = scaled(minus(warp->y, scaled(warp->w, at.y)), place.z);
    const SampleGrid pixel = {at, {along_x.x, along_y.x}, {along_x.y, along_y.y}};
    const int across = params->sampling == kAreaSampling ? area_taps(pixel.across) : 1;
    const int down = params->sampling == kAreaSampling ? area_taps(pixel.down) : 1;
    for (int v = 0; v < down; ++v) {
      for (int u = 0; u < across; ++u) {
        add_interpolated(params, source,
                         grid_point(pixel, (float)(2 * u + 1 - across) / (float)(2 * across),
                                    (float)(2 * v + 1 - down) / (float)(2 * down)),
                         1.0f / (float)(across * down), sums);
      }
    }
  }
  UNROLL for (int channel = 0; channel < kMaxChannels; ++channel) {
    if (channel >= params->channels) break;
    const int index = (y * warp->width + x) * params->channels + channel;
    const float rounded = fmaxf(sums[channel], 0.0f) + 0.5f;
    if (params->sample_bytes == 1) target[index] = (uchar)fminf(rounded, 255.0f);
    if (params->sample_bytes == 2)
      ((GLOBAL ushort*)target)[index] = (ushort)fminf(rounded, 65535.0f);
    if (params->sample_bytes == 4) ((GLOBAL float*)target)[index] = sums[channel];
  }
}

// A work-item owns one pixel of the result at a time.
KERNEL resample_image(const GLOBAL ResamplingParams* params_buffer, const GLOBAL uchar* source,
                      GLOBAL uchar* target) {
  await_earlier_launches();
  const ResamplingParams params = *params_buffer;
  const WarpParams* warp = &params.warp;
  const bool is_plain = is_plain_warp(&params);
  for (int index = global_id(); index < warp->width * warp->height; index += global_size()) {
    const int x = index % warp->width;
    const int y = index / warp->width;
    if (is_plain) {
      target[index] = perspective_warp_pixel(source, warp, x, y);
    } else {
      resample_pixel(&params, source, x, y, target);
    }
  }
}

END_SHARED_CODE
