// Sorts the blobs, strongest first: into bins by response, and then by counting within a bin.
#pragma once

#include "features/surf/kernels/blob_maths.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

// Each image has 128 bins for each power of two below 2^18, which no response reaches.
INT_CONSTANT(kSurfBins, 4096);
INT_CONSTANT(kSurfBinsPerItem, kSurfBins / kMaxGroupSize);

DEVICE int bin_of_blob(SurfBlob blob) {
  const int below_top = (int)(float_to_bits(262144.0f) - float_to_bits(blob.keypoint.response));
  return blob.image * kSurfBins + min_int(below_top >> 16, kSurfBins - 1);
}

DEVICE void add_blob(SurfBlob blob, int capacity, GLOBAL SurfTally* tally, GLOBAL int* bins,
                     GLOBAL SurfBlob* blobs) {
  const int place = atomic_add_int(&tally->blobs, 1);
  if (place < capacity) blobs[place] = blob;
  atomic_add_int(&tally->blobs_of[blob.image], 1);
  atomic_add_int(&bins[bin_of_blob(blob)], 1);
}

DEVICE int blobs_to_rank(const GLOBAL SurfBatch* batch, const GLOBAL SurfTally* tally) {
  return tally->blobs <= batch->capacity ? tally->blobs : 0;
}

KERNEL clear_blobs(const GLOBAL SurfBatch* batch, GLOBAL SurfTally* tally, GLOBAL int* bins) {
  await_earlier_launches();
  for (int bin = global_id(); bin < batch->images * kSurfBins; bin += global_size()) bins[bin] = 0;
  if (global_id() < kSurfMaxImages) tally->blobs_of[global_id()] = 0;
  if (global_id() == 0)
    tally->blobs = tally->long_bands = tally->short_bands = tally->bands_taken = 0;
}

// Turns each bin's count into its start. A group owns an image.
KERNEL place_bins(SurfSettings settings, const GLOBAL SurfBatch* batch,
                  const GLOBAL SurfTally* tally, GLOBAL int* bins, GLOBAL int* counts,
                  GLOBAL int* first_rows, GLOBAL int* site_count) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int most = blobs_to_rank(batch, tally) > 0 ? settings.most : 0;
  for (int image = group_id(); image < batch->images; image += group_count()) {
    int start = 0;
    int first_row = 0;
    for (int earlier = 0; earlier < image; ++earlier) {
      start += tally->blobs_of[earlier];
      first_row += min_int(tally->blobs_of[earlier], most);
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
    if (item_id() == image) {
      counts[image] = min_int(total, most);
      first_rows[image] = first_row;
      if (image == batch->images - 1) *site_count = first_row + min_int(total, most);
    }
  }
}

// Leaves each bin's end where its start was. A work-item owns a blob.
KERNEL fill_bins(const GLOBAL SurfBatch* batch, const GLOBAL SurfTally* tally,
                 const GLOBAL SurfBlob* blobs, GLOBAL int* bins, GLOBAL SurfBlob* binned) {
  await_earlier_launches();
  for (int index = global_id(); index < blobs_to_rank(batch, tally); index += global_size()) {
    const SurfBlob blob = blobs[index];
    binned[atomic_add_int(&bins[bin_of_blob(blob)], 1)] = blob;
  }
}

DEVICE int start_of_bin(const GLOBAL int* bin_ends, int bin) {
  return bin > 0 ? bin_ends[bin - 1] : 0;
}

// A work-item owns a blob.
KERNEL rank_blobs(SurfSettings settings, const GLOBAL SurfBatch* batch,
                  const GLOBAL SurfTally* tally, const GLOBAL int* bin_ends,
                  const GLOBAL SurfBlob* binned, const GLOBAL int* first_rows,
                  GLOBAL KernelKeypoint* keypoints, GLOBAL signed char* signs,
                  GLOBAL SurfSite* sites) {
  await_earlier_launches();
  for (int index = global_id(); index < blobs_to_rank(batch, tally); index += global_size()) {
    const SurfBlob blob = binned[index];
    const int bin = bin_of_blob(blob);
    const int start = start_of_bin(bin_ends, bin);
    int rank = start - start_of_bin(bin_ends, blob.image * kSurfBins);
    if (rank >= settings.most) continue;
    const int end = bin_ends[bin];
    int equals = 0;
    for (int other = start; other < end; ++other) {
      rank += binned[other].keypoint.response > blob.keypoint.response ? 1 : 0;
      equals += binned[other].keypoint.response == blob.keypoint.response ? 1 : 0;
    }
    for (int other = start; equals > 1 && other < end; ++other) {
      const KernelKeypoint rival = binned[other].keypoint;
      if (rival.response != blob.keypoint.response) continue;
      if (other < index ? !blob_precedes(blob.keypoint, rival)
                        : blob_precedes(rival, blob.keypoint)) {
        ++rank;
      }
    }
    if (rank >= settings.most) continue;
    SurfSite site;
    site.image = blob.image;
    site.row = first_rows[blob.image] + rank;
    sites[site.row] = site;
    keypoints[site.row] = blob.keypoint;
    signs[site.row] = (signed char)blob.keypoint.sign;
  }
}

END_SHARED_CODE
