// What the back ends of stereo matching share with the host: the sizes and the constants.
//
// Costs are summed over blocks of 2x2 pixels, at every whole disparity. That quarters the work of
// semi-global matching, and is as accurate as matching each pixel with a larger census window.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// The number of disparities that are searched is a multiple of this, on every back end.
INT_CONSTANT(kDisparityStep, 64);
INT_CONSTANT(kDisparityBits, 9);
INT_CONSTANT(kMaxDisparities, 1 << kDisparityBits);
// The blocks' planes have a border of holes that is this wide, so that no window needs a test.
INT_CONSTANT(kBlockBorder, 2);

typedef struct {
  int width, height;  // They count pixels.
  int columns, rows;  // They count blocks.
  int pitch;          // It is the length of a row of the blocks' planes, with its border.
  int disparities;    // It is the number that are searched.
  int max_disparity;
  int min_confidence;
  // If the first is not 0, the output is the depth focal_baseline / (disparity + disparity_offset).
  float focal_baseline, disparity_offset;
} StereoParams;
ASSERT_SIZE(StereoParams, 40);

DEVICE int block_index(int pitch, int column, int row) {
  return (row + kBlockBorder) * pitch + column + kBlockBorder;
}

// A block's cost is the Hamming distance over its 64 census bits, of which 32 differ by chance.
// Cutting it off keeps an occluded block from outweighing its neighbours.
INT_CONSTANT(kMaxBlockCost, 28);
// This is the cost of a disparity that leaves the right image.
INT_CONSTANT(kOutOfViewCost, 22);

// These are semi-global matching's P1, for a step of one disparity, and the most that P2 is.
INT_CONSTANT(kRowStepPenalty, 8);
INT_CONSTANT(kRowJumpPenalty, 64);
INT_CONSTANT(kColumnStepPenalty, 9);
INT_CONSTANT(kColumnJumpPenalty, 80);
// A block's total is at most kMaxBlockCost + kRowJumpPenalty + 2 kColumnJumpPenalty, a byte.

// Depth jumps where the image does, so P2 halves at an edge of this many grey levels.
INT_CONSTANT(kHalvingEdge, 24);
INT_CONSTANT(kMinJumpPenalty, 12);

DEVICE int jump_penalty(int most, int edge) {
  return max_int(most * kHalvingEdge / (kHalvingEdge + edge), kMinJumpPenalty);
}

// A census compares a pixel with these offsets from it, and with their opposites.
INT_CONSTANT(kCensusPairs, 8);
INT_CONSTANT(kCensusReach, 4);
#define CENSUS_OFFSETS                                                 \
  {                                                                    \
    {2, 0}, {0, 2}, {2, 2}, {2, -2}, {4, 0}, {0, 4}, {1, 1}, { 1, -1 } \
  }

END_SHARED_CODE
