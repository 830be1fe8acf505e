// The parameters of SIFT's kernels and the records that pass between them. The CPU uses them too.
#pragma once

#include "features/common/kernels/keypoint.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kSiftMaxLayers, 8);
// An octave has this many more Gaussian planes than layers that are searched.
INT_CONSTANT(kSiftExtraPlanes, 3);
// Octaves are numbered from -1, which is the doubled image. No image has more than this many.
INT_CONSTANT(kSiftMaxOctaves, 16);
// No extremum lies nearer to the edge than this, in pixels of its octave.
INT_CONSTANT(kSiftBorder, 5);
// An extremum that moves more rows than this while it is placed is dropped, so that a strip of the
// image finds what the whole would.
INT_CONSTANT(kSiftMaxWalk, 10);
INT_CONSTANT(kSiftMaxBlurRadius, 95);
INT_CONSTANT(kSiftLength, 128);  // A descriptor has 4 x 4 cells of 8 bins.

typedef struct ALIGNED_16 {
  float at[4];
} FloatQuad;

// A Gaussian's 2 * radius + 1 weights, and then zeros.
typedef struct {
  FloatQuad weights[(kSiftMaxBlurRadius + 1) / 2];
  int radius;
  int padding[3];
} SiftBlur;
ASSERT_SIZE(SiftBlur, 784);

// Blur n makes plane n from the one before. The first makes plane 0 of the doubled image, and this
// one that of the image as it is.
INT_CONSTANT(kSiftUndoubledBlur, kSiftMaxLayers + kSiftExtraPlanes);

typedef struct {
  int layers;
  float min_extremum;  // In grey levels. A difference of Gaussians must exceed it to be placed.
  float min_response;
  float edge_ratio;
  float sigma;
  int precise_upscale;
  int root;
} SiftParams;
ASSERT_SIZE(SiftParams, 28);

// What a level's first plane is made from: the image's bytes, a seed that an earlier pass left, or
// the octave below, which writes it directly.
enum { kSiftFromImage, kSiftFromSeed, kSiftFromBelow };

// A level is one octave of one image, or a strip of its rows. Offsets into the pyramid count
// floats, and are multiples of 16, as its pitches are.
typedef struct ALIGNED_16 {
  int planes, plane_size, pitch;  // Plane n starts at planes + n * plane_size.
  int width, rows;
  int top;                 // The octave's row that is the strip's first.
  int first_row, end_row;  // The strip's rows that it answers for. The rest is its halo.
  int image, octave;
  // Every second pixel of plane `layers` starts the next octave, here. It is negative if none does.
  int next, next_pitch, next_rows;
  int source;
  int seed;  // Where the whole octave's first plane lies, with kSiftFromSeed.
  int image_width, image_height;
  int pixels, mask_pixels;  // Offsets in the input, in bytes. The mask's may be negative.
  int padding;
} SiftLevel;
ASSERT_SIZE(SiftLevel, 80);

// A keypoint with no angle yet, and the sample that it was placed from.
typedef struct ALIGNED_16 {
  KernelKeypoint keypoint;
  int image;
  int column, row, layer;
  float scale;  // Its sigma, in pixels of its octave.
} SiftExtremum;
ASSERT_SIZE(SiftExtremum, 48);

// A piece of work on a GPU, by its first pixel.
typedef struct ALIGNED_16 {
  int level, plane, x, y;
} SiftTile;
ASSERT_SIZE(SiftTile, 16);

// Where a GPU's table has a level.
DEVICE int sift_level_index(int image, int octave) { return image * kSiftMaxOctaves + octave + 1; }

DEVICE int sift_blur_index(int octave, int plane) {
  return plane > 0 || octave < 0 ? plane : kSiftUndoubledBlur;
}

// The plane that `plane` is blurred from. The last one holds the image until it is needed itself.
DEVICE int sift_plane_before(int plane, int layers) {
  return plane > 0 ? plane - 1 : layers + kSiftExtraPlanes - 1;
}

// These unpack Keypoint::octave.
DEVICE int sift_octave_of(int packed) { return ((packed & 255) ^ 128) - 128; }
DEVICE int sift_layer_of(int packed) { return packed >> 8 & 255; }

DEVICE float power_of_two(int exponent) { return bits_to_float((uint)(127 + exponent) << 23); }

END_SHARED_CODE
