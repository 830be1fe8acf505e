// Sorts keypoints, strongest first: a bucket sort by response, and then a rank count within each
// bin.
#pragma once

#include "features/common/kernels/keypoint.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

// Each image has 128 bins for each power of two below 2^18, which no response reaches.
INT_CONSTANT(kRankBins, 4096);
INT_CONSTANT(kRankBinsPerItem, kRankBins / kGroupSize);

DEVICE int bin_of_keypoint(BatchKeypoint one) {
  const int below_top = (int)(float_to_bits(262144.0f) - float_to_bits(one.keypoint.response));
  return one.image * kRankBins + min_int(below_top >> 16, kRankBins - 1);
}

DEVICE void add_keypoint(BatchKeypoint one, int capacity, GLOBAL KeypointCounts* counts,
                         GLOBAL int* bins, GLOBAL BatchKeypoint* found) {
  const int position = atomic_add_int(&counts->found, 1);
  if (position < capacity) found[position] = one;
  atomic_add_int(&counts->found_in[one.image], 1);
  atomic_add_int(&bins[bin_of_keypoint(one)], 1);
}

DEVICE int count_to_rank(const GLOBAL RankingParams* params, const GLOBAL KeypointCounts* counts) {
  return counts->found <= params->capacity ? counts->found : 0;
}

// The whole launch clears the bins and the counts. It has at least kMaxRankedImages work-items.
DEVICE void clear_ranking(const GLOBAL RankingParams* params, GLOBAL KeypointCounts* counts,
                          GLOBAL int* bins) {
  for (int bin = global_id(); bin < params->images * kRankBins; bin += global_size()) bins[bin] = 0;
  if (global_id() < kMaxRankedImages) counts->found_in[global_id()] = 0;
  if (global_id() == 0) counts->found = 0;
}

// Turns each bin's count into its start by an exclusive scan. A group owns an image.
KERNEL scan_bins(const GLOBAL RankingParams* params, const GLOBAL KeypointCounts* counts,
                 GLOBAL int* bins, GLOBAL int* first_rows, GLOBAL int* keypoint_count) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int max_features = count_to_rank(params, counts) > 0 ? params->max_features : 0;
  for (int image = group_id(); image < params->images; image += group_count()) {
    int start = 0;
    int first_row = 0;
    for (int earlier = 0; earlier < image; ++earlier) {
      start += counts->found_in[earlier];
      first_row += min_int(counts->found_in[earlier], max_features);
    }
    GLOBAL int* own = bins + image * kRankBins + item_id() * kRankBinsPerItem;
    int sum = 0;
    UNROLL for (int i = 0; i < kRankBinsPerItem; ++i) sum += own[i];
    int total;
    start += group_exclusive_scan(sum, scratch, &total);
    UNROLL for (int i = 0; i < kRankBinsPerItem; ++i) {
      const int size = own[i];
      own[i] = start;
      start += size;
    }
    if (item_id() == image % kGroupSize) {
      first_rows[image] = first_row;
      if (image == params->images - 1) *keypoint_count = first_row + min_int(total, max_features);
    }
  }
}

// Scatters the keypoints into their bins, which turns each bin's start into its end. A work-item
// owns a keypoint.
KERNEL scatter_keypoints(const GLOBAL RankingParams* params, const GLOBAL KeypointCounts* counts,
                         const GLOBAL BatchKeypoint* found, GLOBAL int* bins,
                         GLOBAL BatchKeypoint* binned) {
  await_earlier_launches();
  for (int index = global_id(); index < count_to_rank(params, counts); index += global_size()) {
    const BatchKeypoint one = found[index];
    binned[atomic_add_int(&bins[bin_of_keypoint(one)], 1)] = one;
  }
}

DEVICE int start_of_bin(const GLOBAL int* bin_ends, int bin) {
  return bin > 0 ? bin_ends[bin - 1] : 0;
}

// Writes each kept keypoint to the row of its rank. A work-item owns a keypoint.
KERNEL rank_keypoints(const GLOBAL RankingParams* params, const GLOBAL KeypointCounts* counts,
                      const GLOBAL int* bin_ends, const GLOBAL BatchKeypoint* binned,
                      const GLOBAL int* first_rows, GLOBAL KernelKeypoint* keypoints,
                      GLOBAL signed char* signs, GLOBAL KeypointRef* refs) {
  await_earlier_launches();
  for (int index = global_id(); index < count_to_rank(params, counts); index += global_size()) {
    const BatchKeypoint one = binned[index];
    const int bin = bin_of_keypoint(one);
    const int start = start_of_bin(bin_ends, bin);
    int rank = start - start_of_bin(bin_ends, one.image * kRankBins);
    if (rank >= params->max_features) continue;
    const int end = bin_ends[bin];
    int equals = 0;
    for (int other = start; other < end; ++other) {
      rank += binned[other].keypoint.response > one.keypoint.response ? 1 : 0;
      equals += binned[other].keypoint.response == one.keypoint.response ? 1 : 0;
    }
    for (int other = start; equals > 1 && other < end; ++other) {
      if (binned[other].keypoint.response != one.keypoint.response) continue;
      const KernelKeypoint tied = binned[other].keypoint;
      if (other < index ? !keypoint_precedes(one.keypoint, tied)
                        : keypoint_precedes(tied, one.keypoint)) {
        ++rank;
      }
    }
    if (rank >= params->max_features) continue;
    KeypointRef ref;
    ref.image = one.image;
    ref.row = first_rows[one.image] + rank;
    refs[ref.row] = ref;
    keypoints[ref.row] = one.keypoint;
    signs[ref.row] = (signed char)one.keypoint.sign;
  }
}

END_SHARED_CODE
