// Matches across large motion: coarse-to-fine PatchMatch on a grid (Hu et al. 2016), with a small
// SIFT-like descriptor for every pixel. Each function is one work-item's work, and the CPU loops
// over the same ones.
#pragma once

#include "flow/dense/kernels/layout.h"

BEGIN_SHARED_CODE

// One level of the search. Each array has the older frame's part, and then the newer's.
typedef struct {
  FlowLevel level;
  int step;  // It is the distance between the grid's nodes, in the level's pixels.
  int columns, rows;
} MatchGrid;
ASSERT_SIZE(MatchGrid, 28);

// The gradient's parts to the right, down, left and up.
typedef struct ALIGNED_16 {
  float parts[4];
} Orientations;

// The square roots of 4x4 pixels' Orientations, as bytes. Those pixels are two apart.
typedef struct ALIGNED_16 {
  uint words[16];
} FlowDescriptor;
ASSERT_SIZE(FlowDescriptor, 64);

typedef struct __attribute__((aligned(8))) {
  int u, v;
} NodeMotion;

// In grey levels a pixel: the gradient of rounding alone, which is not normalised into texture.
CONSTANT float kLeastMeanGradient = 0.02f;
// It is the byte of a part that is as large as the descriptor's mean.
CONSTANT float kByteOfMeanPart = 50.0f;

// In pixels: how far from the best motion each of five random ones may be.
DEVICE int random_radius(int trial) {
  return trial < 2 ? 64 - 44 * trial : (trial == 2 ? 6 : 5 - trial);
}

DEVICE float orientation_tap(int offset) {
  return offset == 0 ? 0.3f : (offset * offset == 1 ? 0.23f : 0.12f);
}

// Splits the gradient into its parts, and blurs them along the row.
DEVICE Orientations orientations_along_row(const GLOBAL float* image, FlowLevel level, float gain,
                                           int x, int y) {
  const GLOBAL float* row = image + y * level.width;
  const GLOBAL float* above = image + max_int(y - 1, 0) * level.width;
  const GLOBAL float* below = image + min_int(y + 1, level.height - 1) * level.width;
  Orientations sum = {{0.0f, 0.0f, 0.0f, 0.0f}};
  UNROLL for (int offset = -2; offset <= 2; ++offset) {
    const int at = clamp_index(x + offset, level.width);
    const float weight = 0.25f * gain * orientation_tap(offset);
    const float across = weight * (row[min_int(at + 1, level.width - 1)] - row[max_int(at - 1, 0)]);
    const float down = weight * (below[at] - above[at]);
    sum.parts[0] += fabsf(across) + across;
    sum.parts[1] += fabsf(down) + down;
    sum.parts[2] += fabsf(across) - across;
    sum.parts[3] += fabsf(down) - down;
  }
  return sum;
}

// Blurs them down the column, and takes their square roots.
DEVICE Orientations orientation_roots(const GLOBAL Orientations* blurred, FlowLevel level, int x,
                                      int y) {
  Orientations sum = {{0.0f, 0.0f, 0.0f, 0.0f}};
  UNROLL for (int offset = -2; offset <= 2; ++offset) {
    const Orientations other = blurred[clamp_index(y + offset, level.height) * level.width + x];
    UNROLL for (int part = 0; part < 4; ++part) sum.parts[part] +=
        orientation_tap(offset) * other.parts[part];
  }
  UNROLL for (int part = 0; part < 4; ++part) sum.parts[part] = sqrtf(sum.parts[part]);
  return sum;
}

// Fills the 64 parts of a pixel's descriptor, and returns their mean square.
DEVICE float gather_roots(const GLOBAL Orientations* roots, FlowLevel level, int x, int y,
                          float* parts) {
  Orientations sum = {{0.0f, 0.0f, 0.0f, 0.0f}};
  UNROLL for (int row = 0; row < 4; ++row) {
    const GLOBAL Orientations* line =
        roots + clamp_index(y + 2 * row - 3, level.height) * level.width;
    UNROLL for (int column = 0; column < 4; ++column) {
      const Orientations root = line[clamp_index(x + 2 * column - 3, level.width)];
      UNROLL for (int part = 0; part < 4; ++part) {
        parts[16 * row + 4 * column + part] = root.parts[part];
        sum.parts[part] += square(root.parts[part]);
      }
    }
  }
  return (sum.parts[0] + sum.parts[1] + sum.parts[2] + sum.parts[3]) / 64.0f;
}

DEVICE FlowDescriptor describe_pixel(const GLOBAL Orientations* roots, FlowLevel level, int x,
                                     int y) {
  float parts[64];
  const float scale =
      kByteOfMeanPart / sqrtf(gather_roots(roots, level, x, y, parts) + kLeastMeanGradient);
  FlowDescriptor descriptor;
  for (int part = 0; part < 64; ++part) {
    const float value = scale * parts[part];
    ((uchar*)descriptor.words)[part] = (uchar)(value < 255.0f ? value : 255.0f);
  }
  return descriptor;
}

DEVICE int descriptor_distance(const FlowDescriptor* own, const GLOBAL FlowDescriptor* at) {
  int sum = 0;
#ifdef __CUDA_ARCH__
  const FlowDescriptor other = *at;
  UNROLL for (int word = 0; word < 16; ++word) sum +=
      (int)__vsadu4(own->words[word], other.words[word]);
#elif defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
  UNROLL for (int word = 0; word < 16; ++word) {
    const uchar4 gaps = abs_diff(as_uchar4(own->words[word]), as_uchar4(at->words[word]));
    sum += gaps.x + gaps.y + gaps.z + gaps.w;
  }
#else
  for (int byte = 0; byte < 64; ++byte)
    sum += abs(((const uchar*)own)[byte] - ((const uchar*)at)[byte]);
#endif
  return sum;
}

// The pixel of a node's column or row.
DEVICE int node_pixel(int node, int step, int pixels) {
  return min_int(node * step + step / 2, pixels - 1);
}

// One round of PatchMatch, which all nodes do at once.
typedef struct {
  MatchGrid grid;
  MatchGrid before;  // It is the last round's grid, whose size is 0 if there was none.
  int reach;         // It is how many nodes away the neighbours are.
  int round;         // It seeds the random motions.
} MatchPassParams;
ASSERT_SIZE(MatchPassParams, 64);

DEVICE uint scrambled(uint value) {
  value *= 0x9E3779B1U;
  value = (value ^ value >> 15) * 0x85EBCA6BU;
  return value ^ value >> 13;
}

DEVICE NodeMotion motion_of_key(unsigned long key, int x, int y) {
  const NodeMotion motion = {(int)(key & 0xFFFFU) - x, (int)(key >> 16 & 0xFFFFU) - y};
  return motion;
}

// The best of a node's own motion, its four neighbours' and some at random. `motions` are the last
// round's, for the same direction.
DEVICE NodeMotion improve_match(MatchPassParams pass, const GLOBAL FlowDescriptor* from,
                                const GLOBAL FlowDescriptor* to, const GLOBAL NodeMotion* motions,
                                int column, int row) {
  const FlowLevel level = pass.grid.level;
  const int x = node_pixel(column, pass.grid.step, level.width);
  const int y = node_pixel(row, pass.grid.step, level.height);
  const FlowDescriptor own = from[y * level.width + x];
  const MatchGrid before = pass.before;
  const int scale = before.columns == 0 ? 0 : 1 << (before.level.shift - level.shift);
  const int old_column = scale == 2 ? x / (2 * before.step) : column;
  const int old_row = scale == 2 ? y / (2 * before.step) : row;
  // The least key has the best motion below its distance, which takes no branch to choose.
  unsigned long least = (unsigned long)1 << 62;
  NodeMotion centre = {0, 0};
  UNROLL for (int index = 0; index < 10; ++index) {
    // No random motion waits for another's result.
    if (index == 5) centre = motion_of_key(least, x, y);
    NodeMotion motion = centre;
    if (index >= 5) {
      const int radius = random_radius(index - 5);
      const uint random =
          scrambled(scrambled((uint)(y * level.width + x) * 64U + (uint)pass.round) + (uint)index);
      motion.u += (int)((random & 0xFFFFU) * (uint)(2 * radius + 1) >> 16) - radius;
      motion.v += (int)((random >> 16) * (uint)(2 * radius + 1) >> 16) - radius;
    } else if (scale != 0) {
      const NodeMotion other =
          motions[clamp_index(old_row + pass.reach * ((index == 4) - (index == 3)), before.rows) *
                      before.columns +
                  clamp_index(old_column + pass.reach * ((index == 2) - (index == 1)),
                              before.columns)];
      motion.u = scale * other.u;
      motion.v = scale * other.v;
    }
    const int to_x = clamp_index(x + motion.u, level.width);
    const int to_y = clamp_index(y + motion.v, level.height);
    const int rank = descriptor_distance(&own, to + to_y * level.width + to_x) * 16 + index;
    const unsigned long key = (unsigned long)rank << 32 | (unsigned long)(to_y << 16 | to_x);
    least = key < least ? key : least;
  }
  return motion_of_key(least, x, y);
}

END_SHARED_CODE
