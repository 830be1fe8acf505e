// Reading an image between its pixels, for patches, tilted views and the warp.
#pragma once

#include "robust/kernels/model.h"

BEGIN_SHARED_CODE

// An image whose rows lie end to end in a buffer that it shares with others.
typedef struct {
  int first_byte, width, height;
} PackedImage;

typedef struct {
  float x, y;
} Location;

// Node (u, v) is at origin + u * across + v * down.
typedef struct {
  Location origin, across, down;
} NodeGrid;

typedef struct {
  PackedImage source, view;
  NodeGrid pixels;  // Where the view's pixels lie in the source.
} TiltedViewParams;
ASSERT_SIZE(TiltedViewParams, 48);

typedef struct {
  PackedImage source;
  int width, height;
  PlaneMap map;  // To the source.
} WarpParams;
ASSERT_SIZE(WarpParams, 56);

CONSTANT float kMaxTaps = 8.0f;

DEVICE Location place_at(float x, float y) {
  const Location made = {x, y};
  return made;
}

DEVICE Location node_of(NodeGrid lattice, float u, float v) {
  return place_at(lattice.origin.x + u * lattice.across.x + v * lattice.down.x,
                  lattice.origin.y + u * lattice.across.y + v * lattice.down.y);
}

// Whether it is at least `margin` inside the outermost pixels' centres.
DEVICE bool is_inside(PackedImage image, Location at, Location margin) {
  return at.x >= margin.x && at.x <= (float)(image.width - 1) - margin.x && at.y >= margin.y &&
         at.y <= (float)(image.height - 1) - margin.y;
}

// Bilinear. The border's pixels go on for ever.
DEVICE float grey_at(const GLOBAL uchar* pixels, PackedImage image, Location at) {
  const float x = fminf(fmaxf(at.x, 0.0f), (float)(image.width - 1));
  const float y = fminf(fmaxf(at.y, 0.0f), (float)(image.height - 1));
  const int left = (int)x;
  const int top = (int)y;
  const int right = min_int(left + 1, image.width - 1);
  const GLOBAL uchar* upper = pixels + (image.first_byte + top * image.width);
  const GLOBAL uchar* lower = top + 1 < image.height ? upper + image.width : upper;
  const float along = x - (float)left;
  const float above = (float)upper[left] + along * (float)(upper[right] - upper[left]);
  const float below = (float)lower[left] + along * (float)(lower[right] - lower[left]);
  return above + (y - (float)top) * (below - above);
}

DEVICE int taps_along(Location step) {
  return (int)fminf(0.75f * sqrtf(square(step.x) + square(step.y)) + 1.0f, kMaxTaps);
}

// The mean over a node's cell, so that a coarse lattice does not alias.
typedef struct {
  NodeGrid taps;  // From the node.
  int across, down;
  float weight;
} NodeCell;

DEVICE NodeCell footprint_of(NodeGrid lattice) {
  const int across = taps_along(lattice.across);
  const int down = taps_along(lattice.down);
  const float u = 1.0f / (float)across;
  const float v = 1.0f / (float)down;
  lattice.origin = place_at(0.0f, 0.0f);
  const NodeCell footprint = {{node_of(lattice, 0.5f * u - 0.5f, 0.5f * v - 0.5f),
                               node_of(lattice, u, 0.0f), node_of(lattice, 0.0f, v)},
                              across,
                              down,
                              u * v};
  return footprint;
}

DEVICE float mean_grey(const GLOBAL uchar* pixels, PackedImage image, NodeCell footprint,
                       Location node) {
  footprint.taps.origin.x += node.x;
  footprint.taps.origin.y += node.y;
  float sum = 0.0f;
  for (int v = 0; v < footprint.down; ++v) {
    for (int u = 0; u < footprint.across; ++u) {
      sum += grey_at(pixels, image, node_of(footprint.taps, (float)u, (float)v));
    }
  }
  return sum * footprint.weight;
}

// rintf is a call on some hosts.
DEVICE uchar nearest_grey(float grey) { return (uchar)(((int)(2.0f * grey) + 1) / 2); }

DEVICE uchar view_pixel(const GLOBAL uchar* pixels, const TiltedViewParams* order,
                        NodeCell footprint, int x, int y) {
  const Location node = node_of(order->pixels, (float)x, (float)y);
  return nearest_grey(mean_grey(pixels, order->source, footprint, node));
}

// As (x, y, 1 / w).
DEVICE Point mapped(PlaneMap map, Location from) {
  const PointPair pair = {from.x, from.y, 0.0f, 0.0f};
  return landing(map, pair);
}

DEVICE uchar warped_pixel(const GLOBAL uchar* pixels, const WarpParams* order, int x, int y) {
  const Point landed = mapped(order->map, place_at((float)x, (float)y));
  const Location at = place_at(landed.x, landed.y);
  if (!is_inside(order->source, at, place_at(-0.5f, -0.5f))) return 0;
  return nearest_grey(grey_at(pixels, order->source, at));
}

END_SHARED_CODE
