// Sorts the blobs, strongest first: a bucket sort by response, and then a rank count within each
// bin.
#pragma once

#include "features/surf/kernels/blob_maths.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

// Each image has 128 bins for each power of two below 2^18, which no response reaches.
INT_CONSTANT(kSurfBins, 4096);
INT_CONSTANT(kSurfBinsPerItem, kSurfBins / kGroupSize);

DEVICE int bin_of_blob(SurfBlob blob) {
  const int below_top = (int)(float_to_bits(262144.0f) - float_to_bits(blob.keypoint.response));
  return blob.image * kSurfBins + min_int(below_top >> 16, kSurfBins - 1);
}

DEVICE void add_blob(SurfBlob blob, int capacity, GLOBAL SurfCounters* counters, GLOBAL int* bins,
                     GLOBAL SurfBlob* blobs) {
  const int position = atomic_add_int(&counters->blobs, 1);
  if (position < capacity) blobs[position] = blob;
  atomic_add_int(&counters->blobs_of[blob.image], 1);
  atomic_add_int(&bins[bin_of_blob(blob)], 1);
}

DEVICE int blobs_to_rank(const GLOBAL SurfBatchParams* batch, const GLOBAL SurfCounters* counters) {
  return counters->blobs <= batch->capacity ? counters->blobs : 0;
}

// Clears the bins and the counters. A work-item owns one bin at a time.
KERNEL clear_blobs(const GLOBAL SurfBatchParams* batch, GLOBAL SurfCounters* counters,
                   GLOBAL int* bins) {
  await_earlier_launches();
  for (int bin = global_id(); bin < batch->images * kSurfBins; bin += global_size()) bins[bin] = 0;
  if (global_id() < kSurfMaxImages) counters->blobs_of[global_id()] = 0;
  if (global_id() == 0)
    counters->blobs = counters->long_bands = counters->short_bands = counters->bands_taken = 0;
}

// Turns each bin's count into its start by an exclusive scan. A group owns an image.
KERNEL scan_bins(SurfParams params, const GLOBAL SurfBatchParams* batch,
                 const GLOBAL SurfCounters* counters, GLOBAL int* bins, GLOBAL int* counts,
                 GLOBAL int* first_rows, GLOBAL int* keypoint_count) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int max_features = blobs_to_rank(batch, counters) > 0 ? params.max_features : 0;
  for (int image = group_id(); image < batch->images; image += group_count()) {
    int start = 0;
    int first_row = 0;
    for (int earlier = 0; earlier < image; ++earlier) {
      start += counters->blobs_of[earlier];
      first_row += min_int(counters->blobs_of[earlier], max_features);
    }
    GLOBAL int* own = bins + image * kSurfBins + item_id() * kSurfBinsPerItem;
    int sizes[kSurfBinsPerItem];
    int sum = 0;
    UNROLL for (int i = 0; i < kSurfBinsPerItem; ++i) sum += sizes[i] = own[i];
    int total;
    start += group_exclusive_scan(sum, scratch, &total);
    UNROLL for (int i = 0; i < kSurfBinsPerItem; ++i) {
      own[i] = start;
      start += sizes[i];
    }
    if (item_id() == image % kGroupSize) {
      counts[image] = min_int(total, max_features);
      first_rows[image] = first_row;
      if (image == batch->images - 1) *keypoint_count = first_row + min_int(total, max_features);
    }
  }
}

// Scatters the blobs into their bins, which turns each bin's start into its end. A work-item owns a
// blob.
KERNEL scatter_blobs(const GLOBAL SurfBatchParams* batch, const GLOBAL SurfCounters* counters,
                     const GLOBAL SurfBlob* blobs, GLOBAL int* bins, GLOBAL SurfBlob* binned) {
  await_earlier_launches();
  for (int index = global_id(); index < blobs_to_rank(batch, counters); index += global_size()) {
    const SurfBlob blob = blobs[index];
    binned[atomic_add_int(&bins[bin_of_blob(blob)], 1)] = blob;
  }
}

DEVICE int start_of_bin(const GLOBAL int* bin_ends, int bin) {
  return bin > 0 ? bin_ends[bin - 1] : 0;
}

// Writes each kept blob to the row of its rank. A work-item owns a blob.
KERNEL rank_blobs(SurfParams params, const GLOBAL SurfBatchParams* batch,
                  const GLOBAL SurfCounters* counters, const GLOBAL int* bin_ends,
                  const GLOBAL SurfBlob* binned, const GLOBAL int* first_rows,
                  GLOBAL KernelKeypoint* keypoints, GLOBAL signed char* signs,
                  GLOBAL SurfKeypointRef* refs) {
  await_earlier_launches();
  for (int index = global_id(); index < blobs_to_rank(batch, counters); index += global_size()) {
    const SurfBlob blob = binned[index];
    const int bin = bin_of_blob(blob);
    const int start = start_of_bin(bin_ends, bin);
    int rank = start - start_of_bin(bin_ends, blob.image * kSurfBins);
    if (rank >= params.max_features) continue;
    const int end = bin_ends[bin];
    int equals = 0;
    for (int other = start; other < end; ++other) {
      rank += binned[other].keypoint.response > blob.keypoint.response ? 1 : 0;
      equals += binned[other].keypoint.response == blob.keypoint.response ? 1 : 0;
    }
    for (int other = start; equals > 1 && other < end; ++other) {
      const KernelKeypoint tied = binned[other].keypoint;
      if (tied.response != blob.keypoint.response) continue;
      if (other < index ? !blob_precedes(blob.keypoint, tied)
                        : blob_precedes(tied, blob.keypoint)) {
        ++rank;
      }
    }
    if (rank >= params.max_features) continue;
    SurfKeypointRef ref;
    ref.image = blob.image;
    ref.row = first_rows[blob.image] + rank;
    refs[ref.row] = ref;
    keypoints[ref.row] = blob.keypoint;
    signs[ref.row] = (signed char)blob.keypoint.sign;
  }
}

END_SHARED_CODE
