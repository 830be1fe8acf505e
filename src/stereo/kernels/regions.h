// Removes the regions of like disparities that have too little evidence.
#pragma once

#include "stereo/kernels/block_maths.h"

BEGIN_SHARED_CODE

// Regions are found by union-find (Playne and Hawick 2018) over runs of joined blocks. A run ends
// at the latest with its segment, which is this many elements of the plane.
INT_CONSTANT(kRunSegment, 16);

// A work-item owns a segment at a time. Each block points to its run's first, which has the run's
// score.
KERNEL find_runs(const GLOBAL StereoParams* params, const GLOBAL BlockDepth* blocks,
                 GLOBAL int* parents, GLOBAL int* run_scores, GLOBAL int* region_scores) {
  await_earlier_launches();
  const int area = params->pitch * (params->rows + 2 * kBlockBorder);
  for (int first = global_id() * kRunSegment; first < area; first += global_size() * kRunSegment) {
    BlockDepth own[kRunSegment];
    UNROLL for (int step = 0; step < kRunSegment; ++step) own[step] = blocks[first + step];
    int start = first;
    int score = 0;
    UNROLL for (int step = 0; step < kRunSegment; ++step) {
      parents[first + step] = start;
      run_scores[first + step] = 0;
      region_scores[first + step] = 0;
      score += own[step].fine != kNoDisparity ? score_of(own[step]) : 0;
      if (step + 1 < kRunSegment && are_joined(own[step], own[(step + 1) % kRunSegment])) continue;
      run_scores[start] = score;
      start = first + step + 1;
      score = 0;
    }
  }
}

// A parent only ever falls to another element of its region, so a read that is out of date is still
// right. Each step halves the path.
DEVICE int find_root(GLOBAL int* parents, int element) {
  for (;;) {
    const int parent = parents[element];
    const int grandparent = parents[parent];
    if (grandparent == parent) return parent;
    atomic_min_int(&parents[element], grandparent);
    element = grandparent;
  }
}

DEVICE void join_regions(GLOBAL int* parents, int first, int second) {
  while (first != second) {
    first = find_root(parents, first);
    second = find_root(parents, second);
    const int high = max_int(first, second);
    const int low = min_int(first, second);
    const int former = high == low ? high : atomic_min_int(&parents[high], low);
    // If another work-item gave `high` a parent first, that one is still to be joined.
    first = former == high ? low : former;
    second = low;
  }
}

// A work-item owns a block at a time. A link upwards is left out if the block before has made it.
KERNEL join_runs(const GLOBAL StereoParams* params, const GLOBAL BlockDepth* blocks,
                 GLOBAL int* parents) {
  await_earlier_launches();
  const int pitch = params->pitch;
  const int end = pitch * (params->rows + kBlockBorder);
  for (int index = kBlockBorder * pitch + global_id(); index < end; index += global_size()) {
    const BlockDepth own = blocks[index];
    const BlockDepth before = blocks[index - 1];
    const BlockDepth above = blocks[index - pitch];
    const BlockDepth corner = blocks[index - pitch - 1];
    const bool follows = are_joined(own, before);
    if (follows && index % kRunSegment == 0) join_regions(parents, index, index - 1);
    if (are_joined(own, above) &&
        !(follows && are_joined(before, corner) && are_joined(above, corner)))
      join_regions(parents, index, index - pitch);
  }
}

// A work-item owns an element at a time. It also clears what the later kernels count in.
KERNEL score_regions(const GLOBAL StereoParams* params, const GLOBAL int* run_scores,
                     GLOBAL int* parents, GLOBAL int* region_scores, GLOBAL int* distinct_cells,
                     GLOBAL int* matched) {
  await_earlier_launches();
  const int area = params->pitch * (params->rows + 2 * kBlockBorder);
  for (int index = global_id(); index < area; index += global_size()) {
    const int score = run_scores[index];
    if (score != 0) atomic_add_int(&region_scores[find_root(parents, index)], score);
    distinct_cells[index] = 0;
  }
  if (global_id() == 0) *matched = 0;
}

// The same.
KERNEL remove_regions(const GLOBAL StereoParams* params, const GLOBAL int* region_scores,
                      GLOBAL int* parents, GLOBAL BlockDepth* blocks, GLOBAL int* distinct_cells) {
  await_earlier_launches();
  const int area = params->pitch * (params->rows + 2 * kBlockBorder);
  const BlockDepth hole = {kNoDisparity, 0, 0};
  for (int index = global_id(); index < area; index += global_size()) {
    if (region_scores[find_root(parents, index)] < kMinRegionScore) {
      blocks[index] = hole;
    } else if (blocks[index].is_distinct) {
      distinct_cells[cell_of_block(params->pitch, index)] = 1;
    }
  }
}

// The same.
KERNEL remove_remote_blocks(const GLOBAL StereoParams* params, const GLOBAL int* distinct_cells,
                            GLOBAL BlockDepth* blocks) {
  await_earlier_launches();
  const int area = params->pitch * (params->rows + 2 * kBlockBorder);
  for (int index = global_id(); index < area; index += global_size()) {
    const int cells = cells_to_evidence(distinct_cells, params->pitch, params->rows,
                                        cell_of_block(params->pitch, index));
    blocks[index] = weakened(blocks[index], cells, params->min_confidence);
  }
}

END_SHARED_CODE
