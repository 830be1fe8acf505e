// From the blocks' total costs to their disparities, checked and refined.
#pragma once

#include "stereo/kernels/costs.h"

BEGIN_SHARED_CODE

// A work-item owns a block at a time. The best rival is among the two least costs of each
// disparity modulo 4, as the winner and its neighbours are one each of three such classes.
KERNEL choose_disparities(const GLOBAL StereoParams* params, const GLOBAL uint* totals,
                          GLOBAL BlockWinner* winners, GLOBAL int* votes) {
  await_earlier_launches();
  const int chunks = params->disparities / 16;
  for (int block = global_id(); block < params->columns * params->rows; block += global_size()) {
    const GLOBAL CostChunk* own = (const GLOBAL CostChunk*)totals + block * chunks;
    int least[4] = {kNoVote, kNoVote, kNoVote, kNoVote};
    int second[4] = {kNoVote, kNoVote, kNoVote, kNoVote};
    for (int first = 0; first < chunks; first += 4) {
      UNROLL for (int index = 0; index < 4; ++index) {
        const CostChunk chunk = own[first + index];
        UNROLL for (int step = 0; step < 16; ++step) {
          const int cost = (int)(chunk.words[step / 4] >> 8 * (step % 4) & 255U);
          const int key = cost << kDisparityBits | (16 * (first + index) + step);
          second[step % 4] = min_int(second[step % 4], max_int(least[step % 4], key));
          least[step % 4] = min_int(least[step % 4], key);
        }
      }
    }
    const int best =
        min_int(min_int(least[0], least[1]), min_int(least[2], least[3])) % kMaxDisparities;
    int rival = kNoVote;
    UNROLL for (int index = 0; index < 4; ++index) {
      const bool is_beside = abs_int(least[index] % kMaxDisparities - best) <= 1;
      rival = min_int(rival, is_beside ? second[index] : least[index]);
    }
    const BlockWinner winner =
        make_winner((const GLOBAL uchar*)own, params->disparities, best, rival >> kDisparityBits);
    winners[block] = winner;
    const int column = block % params->columns;
    const int target = right_column(winner, column);
    if (target >= 0) atomic_min_int(&votes[block - column + target], vote_of(winner));
  }
}

DEVICE bool is_block(const GLOBAL StereoParams* params, int column, int row) {
  return column >= 0 && column < params->columns && row >= 0 && row < params->rows;
}

// A work-item owns an element of the plane at a time, which may be in its border.
KERNEL fit_blocks(const GLOBAL StereoParams* params, const GLOBAL uint* census,
                  const GLOBAL BlockWinner* winners, const GLOBAL int* votes,
                  GLOBAL BlockFit* fits) {
  await_earlier_launches();
  const int columns = params->columns;
  const int area = params->pitch * (params->rows + 2 * kBlockBorder);
  for (int index = global_id(); index < area; index += global_size()) {
    const int column = index % params->pitch - kBlockBorder;
    const int row = index / params->pitch - kBlockBorder;
    BlockFit fit = {kNoDisparity, 0, 0, 0};
    if (is_block(params, column, row)) {
      const GLOBAL uint* left = census + 2 * row * columns;
      fit = fit_block(left, left + 2 * columns * params->rows, votes + row * columns, columns,
                      params->max_disparity, column, winners[row * columns + column]);
    }
    fits[index] = fit;
  }
}

// The same.
KERNEL refine_blocks(const GLOBAL StereoParams* params, const GLOBAL BlockWinner* winners,
                     const GLOBAL BlockFit* fits, GLOBAL BlockDepth* blocks) {
  await_earlier_launches();
  const int pitch = params->pitch;
  const int area = pitch * (params->rows + 2 * kBlockBorder);
  for (int index = global_id(); index < area; index += global_size()) {
    const int coarse = fits[index].coarse;
    FitSums sums = {0, 0, 0};
    int margin = 0;
    if (coarse != kNoDisparity) {
      const int row = index / pitch - kBlockBorder;
      margin = winners[row * params->columns + index % pitch - kBlockBorder].margin;
      UNROLL for (int down = -kBlockBorder; down <= kBlockBorder; ++down) {
        UNROLL for (int across = -kBlockBorder; across <= kBlockBorder; ++across) {
          const BlockFit other = fits[index + down * pitch + across];
          if (abs_int(other.coarse - coarse) > kFitTolerance) continue;
          sums.weight += other.weight;
          sums.pull += other.pull + other.weight * (other.coarse - coarse);
          sums.contrast += other.contrast;
        }
      }
    }
    blocks[index] = refine_block(coarse, margin, sums);
  }
}

END_SHARED_CODE
