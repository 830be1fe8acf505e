// What every back end does with a block once its disparity has been chosen.
#pragma once

#include "stereo/kernels/layout.h"

BEGIN_SHARED_CODE

// Disparities have this many steps to a pixel: as they are chosen, and once they are refined.
INT_CONSTANT(kCoarseUnits, 16);
INT_CONSTANT(kFineUnits, 64);
// It is so far from any disparity that no test for a like neighbour passes.
INT_CONSTANT(kNoDisparity, -4096);
INT_CONSTANT(kNoVote, 0x7fffffff);

// The left-right check allows this many pixels. A slanted surface needs more than one, as several
// of its blocks land on one block of the right image.
INT_CONSTANT(kMaxRightDifference, 2);
// Neighbours are on one surface if their disparities are this near, in 1/16 pixel: for the
// sub-pixel fit, and for regions and interpolation.
INT_CONSTANT(kFitTolerance, 32);
INT_CONSTANT(kSurfaceTolerance, 36);
// The aggregated costs' own estimate has this weight in the fit. It leans towards whole pixels.
INT_CONSTANT(kAggregatedWeight, 6);
// What a wrong match costs here is measured this many pixels to either side.
INT_CONSTANT(kWrongMatchOffset, 20);
// A block is distinct if, over its window, a wrong match costs 14 bits more. Choosing the best
// among pure noise gains 7 to 11.
INT_CONSTANT(kFitWindowBlocks, (2 * kBlockBorder + 1) * (2 * kBlockBorder + 1));
INT_CONSTANT(kDistinctContrast, 2 * 14 * kFitWindowBlocks);
// A region scores this for each distinct block, and -1 for every block. It stays if it reaches
// kMinRegionScore, which removes speckles and bare walls alike.
INT_CONSTANT(kDistinctScore, 16);
INT_CONSTANT(kMinRegionScore, 48);

DEVICE int abs_int(int value) { return value < 0 ? -value : value; }
DEVICE int clamp_int(int value, int least, int most) {
  return min_int(max_int(value, least), most);
}
// It is exact for any sign, as the bias keeps the dividend positive. The quotient is above -512.
DEVICE int divide_to_nearest(int dividend, int divisor) {
  return (2 * dividend + 1025 * divisor) / (2 * divisor) - 512;
}

// The disparity with the least total cost.
typedef struct {
  ushort disparity;
  uchar cost;
  uchar margin;  // The best disparity that is not next to it costs this much more.
  int coarse;    // It is the disparity in kCoarseUnits.
} BlockWinner;
ASSERT_SIZE(BlockWinner, 8);

// Census costs rise linearly from their minimum, so a V fits them better than a parabola.
DEVICE BlockWinner make_winner(const GLOBAL uchar* totals, int disparities, int disparity,
                               int second_cost) {
  const int cost = totals[disparity];
  int coarse = kCoarseUnits * disparity;
  if (disparity > 0 && disparity + 1 < disparities) {
    const int below = totals[disparity - 1];
    const int above = totals[disparity + 1];
    // Ties go to the least disparity, so `below` exceeds the cost.
    coarse += divide_to_nearest(kCoarseUnits * (below - above), 2 * (max_int(below, above) - cost));
  }
  const BlockWinner winner = {(ushort)disparity, (uchar)cost, (uchar)(second_cost - cost), coarse};
  return winner;
}

// Each block votes for the block of the right image that it lands on, and the least vote wins.
DEVICE int vote_of(BlockWinner winner) { return winner.cost << kDisparityBits | winner.disparity; }
DEVICE int right_column(BlockWinner winner, int column) {
  return 2 * column < winner.disparity ? -1 : (2 * column - winner.disparity) / 2;
}

// A census word has 16 bits for each of two pixels, one above the other.
DEVICE int block_distance(const GLOBAL uint* left, const GLOBAL uint* right, int columns,
                          int column, int disparity) {
  const int x = 2 * column;
  return count_bits(left[x] ^ right[clamp_int(x - disparity, 0, 2 * columns - 1)]) +
         count_bits(left[x + 1] ^ right[clamp_int(x + 1 - disparity, 0, 2 * columns - 1)]);
}

// A block's own evidence, from costs that no path has smoothed.
typedef struct {
  short coarse;    // It is kNoDisparity if the block failed a check.
  short weight;    // It is the steepness of the V around the disparity.
  short pull;      // It is the weight times the V's tip's distance from `coarse`.
  short contrast;  // It is twice what a wrong match costs more than this one.
} BlockFit;
ASSERT_SIZE(BlockFit, 8);

// The censuses and the votes are those of the block's row.
DEVICE BlockFit fit_block(const GLOBAL uint* left, const GLOBAL uint* right,
                          const GLOBAL int* votes, int columns, int max_disparity, int column,
                          BlockWinner winner) {
  BlockFit fit = {kNoDisparity, 0, 0, 0};
  const int disparity = winner.disparity;
  const int target = right_column(winner, column);
  if (target < 0 || winner.margin == 0 || disparity >= max_disparity ||
      abs_int(votes[target] % kMaxDisparities - disparity) > kMaxRightDifference)
    return fit;
  const int below = block_distance(left, right, columns, column, disparity - 1);
  const int at = block_distance(left, right, columns, column, disparity);
  const int above = block_distance(left, right, columns, column, disparity + 1);
  const int wrong = block_distance(left, right, columns, column, disparity - kWrongMatchOffset) +
                    block_distance(left, right, columns, column, disparity + kWrongMatchOffset);
  const int steepness = max_int(below + above - 2 * at, 0) + abs_int(below - above);
  fit.coarse = (short)winner.coarse;
  fit.weight = (short)(steepness + kAggregatedWeight);
  fit.pull = (short)(steepness * (kCoarseUnits * disparity - winner.coarse) +
                     kCoarseUnits * (below - above));
  fit.contrast = (short)(wrong - 2 * at);
  return fit;
}

// The sums over the blocks in a window that are on its centre's surface.
typedef struct {
  int weight, pull, contrast;
} FitSums;

// What is known of a block at the end.
typedef struct {
  short fine;  // It is the disparity in kFineUnits, or kNoDisparity.
  uchar confidence;
  uchar is_distinct;
} BlockDepth;
ASSERT_SIZE(BlockDepth, 4);

DEVICE BlockDepth refine_block(int coarse, int margin, FitSums sums) {
  BlockDepth block = {kNoDisparity, 0, 0};
  // Where the image is flat, every disparity costs the same, and the paths alone have chosen.
  if (coarse == kNoDisparity || sums.contrast == 0) return block;
  const int ratio = kFineUnits / kCoarseUnits;
  block.fine = (short)clamp_int(ratio * coarse + divide_to_nearest(ratio * sums.pull, sums.weight),
                                0, kFineUnits * kMaxDisparities - 1);
  // Both factors stop counting where the share of wrong pixels stops falling.
  const int contrast = clamp_int(sums.contrast / (2 * kFitWindowBlocks), 0, 16) + 4;
  block.confidence = (uchar)(1 + min_int(margin, 48) * contrast * 254 / (48 * 20));
  block.is_distinct = sums.contrast >= kDistinctContrast ? 1 : 0;
  return block;
}

DEVICE bool are_joined(BlockDepth a, BlockDepth b) {
  return a.fine != kNoDisparity &&
         abs_int(a.fine - b.fine) <= kSurfaceTolerance * (kFineUnits / kCoarseUnits);
}

DEVICE int score_of(BlockDepth block) { return kDistinctScore * block.is_distinct - 1; }

// The paths carry a disparity from an object's edge far out over a bare wall behind it. So the
// plane is cut into square cells of this many blocks, and a disparity is trusted less with each
// cell that it is from a distinct block, and not at all beyond kMaxCellsToEvidence.
INT_CONSTANT(kCellBlocks, 8);
INT_CONSTANT(kMaxCellsToEvidence, 4);

DEVICE int cell_of_block(int pitch, int index) {
  return index / pitch / kCellBlocks * (pitch / kCellBlocks) + index % pitch / kCellBlocks;
}

// `distinct` is not 0 for a cell that has a distinct block.
DEVICE int cells_to_evidence(const GLOBAL int* distinct, int pitch, int block_rows, int cell) {
  if (distinct[cell] != 0) return 0;
  const int columns = pitch / kCellBlocks;
  const int rows = divide_up(block_rows + 2 * kBlockBorder, kCellBlocks);
  int least = kMaxCellsToEvidence + 1;
  for (int down = -kMaxCellsToEvidence; down <= kMaxCellsToEvidence; ++down) {
    const GLOBAL int* row = distinct + clamp_int(cell / columns + down, 0, rows - 1) * columns;
    UNROLL for (int across = -kMaxCellsToEvidence; across <= kMaxCellsToEvidence; ++across) {
      if (row[clamp_int(cell % columns + across, 0, columns - 1)] != 0)
        least = min_int(least, max_int(abs_int(down), abs_int(across)));
    }
  }
  return least;
}

DEVICE BlockDepth weakened(BlockDepth block, int cells, int min_confidence) {
  const BlockDepth hole = {kNoDisparity, 0, 0};
  block.confidence = (uchar)divide_up(block.confidence, max_int(cells * cells, 1));
  return cells > kMaxCellsToEvidence || block.confidence < min_confidence ? hole : block;
}

END_SHARED_CODE
