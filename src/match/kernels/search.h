// Brute-force search for the two nearest binary descriptors in each slice. A group owns a
// SearchTask at a time, and a work-item one row of its tile, with a running distance to each of
// kSearchStep rows of the other set.
#pragma once

#include "match/kernels/split.h"
#include "match/kernels/tensor_cores.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kStepRowBits, 5);  // The bits of a key that index a row within a step.

enum { kSearchHamming, kSearchHamming2, kSearchOnTensorCores };

// Popcounts are the slowest instructions here, so carry-save adders first turn eight words into
// five.
DEVICE int differing_bits(DescriptorChunk a, DescriptorChunk b) {
  uint ones = a.bits[0] ^ b.bits[0];
  int twos = 0;
  UNROLL for (int word = 1; word < kChunkWords - 1; word += 2) {
    const uint first = a.bits[word] ^ b.bits[word];
    const uint second = a.bits[word + 1] ^ b.bits[word + 1];
    twos += count_bits((first & second) | (ones & (first | second)));
    ones ^= first ^ second;
  }
  return 2 * twos + count_bits(ones) +
         count_bits(a.bits[kChunkWords - 1] ^ b.bits[kChunkWords - 1]);
}

// The hamming2 distance counts the two-bit cells that differ. One word's cells go to the even bits
// and the next word's to the odd, so that one popcount serves both.
DEVICE int differing_cells(DescriptorChunk a, DescriptorChunk b) {
  int cells = 0;
  UNROLL for (int word = 0; word < kChunkWords; word += 2) {
    const uint even = a.bits[word] ^ b.bits[word];
    const uint odd = a.bits[word + 1] ^ b.bits[word + 1];
    cells += count_bits(((even | even >> 1) & 0x55555555U) | ((odd | odd << 1) & 0xaaaaaaaaU));
  }
  return cells;
}

// Puts one chunk of each of a step's rows in `step`, and returns that chunk of the work-item's row.
DEVICE DescriptorChunk fetch_step(SearchTask task, int first, int chunk,
                                  LOCAL DescriptorChunk* step) {
  const int word = item_id() % kChunkWords;
  uint fetched[kRoles];
  FOR_EACH_ROLE(role) {
    const int row = min_int(first + role_id(role) / kChunkWords, task.end - 1);
    fetched[role] = task.others[row * task.chunks + chunk].bits[word];
  }
  const DescriptorChunk own = task.own[min_int(item_id(), task.own_rows - 1) * task.chunks + chunk];
  group_barrier();
  FOR_EACH_ROLE(role) { step[role_id(role) / kChunkWords].bits[word] = fetched[role]; }
  group_barrier();
  return own;
}

DEVICE Nearest search_bits(SearchTask task, bool cells, LOCAL DescriptorChunk* step) {
  Nearest nearest = no_nearest();
  for (int first = task.begin; first < task.end; first += kSearchStep) {
    int keys[kSearchStep];
    UNROLL for (int row = 0; row < kSearchStep; ++row) keys[row] = row;
    for (int chunk = 0; chunk < task.chunks; ++chunk) {
      const DescriptorChunk own = fetch_step(task, first, chunk, step);
      UNROLL for (int row = 0; row < kSearchStep; ++row) {
        keys[row] += kSearchStep *
                     (cells ? differing_cells(own, step[row]) : differing_bits(own, step[row]));
      }
    }
    LeastKeys least = {kNoKey, kNoKey};
    if (first + kSearchStep <= task.end) {
      UNROLL for (int row = 0; row < kSearchStep; ++row) offer_key(&least, keys[row]);
    } else {
      UNROLL for (int row = 0; row < kSearchStep; ++row) {
        offer_key(&least, first + row < task.end ? keys[row] : kNoKey);
      }
    }
    offer_keyed_row(&nearest, least.least, kStepRowBits, first, 0);
    offer_keyed_row(&nearest, least.second, kStepRowBits, first, 0);
  }
  return nearest;
}

DEVICE Nearest run_task(int method, SearchTask task, LOCAL DescriptorChunk* scratch) {
#ifdef HAS_ONE_BIT_TENSOR_CORES
  if (method == kSearchOnTensorCores) return search_on_tensor_cores(task, (TensorTile*)scratch);
#endif
  return search_bits(task, method == kSearchHamming2, scratch);
}

DEVICE void search_sets(int method, const GLOBAL MatchParams* all_params, int pairs, int chunks,
                        const GLOBAL uint* queries, const GLOBAL int* query_counts,
                        const GLOBAL uint* train, const GLOBAL int* train_counts,
                        GLOBAL Nearest* partials, LOCAL DescriptorChunk* scratch) {
  const BatchShare share = batch_share(pairs);
  const GLOBAL MatchParams* params = all_params + share.pair;
  const GLOBAL DescriptorChunk* query_rows =
      (const GLOBAL DescriptorChunk*)queries + params->queries.first_row * chunks;
  const GLOBAL DescriptorChunk* train_rows =
      (const GLOBAL DescriptorChunk*)train + params->train.first_row * chunks;
  const SearchSplit forward = split_forward(params, query_counts, train_counts);
  const SearchSplit reverse = split_reverse(params, forward);
  const int forward_tasks = divide_up(forward.count, kMatchTile) * forward.slices;
  const int tasks = forward_tasks + divide_up(reverse.count, kMatchTile) * reverse.slices;

  for (int index = share.group; index < tasks; index += share.groups) {
    const bool is_forward = index < forward_tasks;
    const SearchSplit split = is_forward ? forward : reverse;
    const int within = is_forward ? index : index - forward_tasks;
    const int slice = within % split.slices;
    const int first_row = within / split.slices * kMatchTile;
    const int round_rows = divide_up(split.slice_rows, params->rounds);
    const int begin = slice * split.slice_rows + params->round * round_rows;
    const int slice_end = min_int((slice + 1) * split.slice_rows, split.other_count);
    const SearchTask task = {(is_forward ? query_rows : train_rows) + first_row * chunks,
                             is_forward ? train_rows : query_rows,
                             chunks,
                             split.count - first_row,
                             begin,
                             min_int(begin + round_rows, slice_end)};
    Nearest nearest = run_task(method, task, scratch);
    if (item_id() < task.own_rows) {
      GLOBAL Nearest* partial = partials + partial_index(split, slice, first_row + item_id());
      if (params->round > 0) offer_both(&nearest, *partial);
      *partial = nearest;
    }
  }
}

// Each method is a kernel of its own, so that none pays for another's registers.
#define SEARCH_KERNEL(name, method, row_chunks, scratch_chunks)                               \
  KERNEL name(const GLOBAL MatchParams* all_params, int pairs, int chunks,                    \
              const GLOBAL uint* queries, const GLOBAL int* query_counts,                     \
              const GLOBAL uint* train, const GLOBAL int* train_counts,                       \
              GLOBAL Nearest* partials) {                                                     \
    await_earlier_launches();                                                                 \
    LOCAL_STORAGE DescriptorChunk scratch[scratch_chunks];                                    \
    search_sets(method, all_params, pairs, (row_chunks) > 0 ? (row_chunks) : chunks, queries, \
                query_counts, train, train_counts, partials, scratch);                        \
  }

SEARCH_KERNEL(search_hamming, kSearchHamming, 0, kSearchStep)
SEARCH_KERNEL(search_hamming2, kSearchHamming2, 0, kSearchStep)
#ifdef HAS_ONE_BIT_TENSOR_CORES
SEARCH_KERNEL(search_hamming_256, kSearchOnTensorCores, 1,
              sizeof(TensorTile) / sizeof(DescriptorChunk))
#else
SEARCH_KERNEL(search_hamming_256, kSearchHamming, 1, kSearchStep)
#endif

// Widens packed rows to whole chunks. A work-item owns a word of the result.
KERNEL pad_descriptors(const GLOBAL int* count, const GLOBAL uint* words, int row_bytes,
                       GLOBAL uint* padded) {
  await_earlier_launches();
  const GLOBAL uchar* packed = (const GLOBAL uchar*)words;
  const int row_words = divide_up(row_bytes, (int)sizeof(DescriptorChunk)) * kChunkWords;
  for (int index = global_id(); index < *count * row_words; index += global_size()) {
    const int offset = index % row_words * 4;
    const int start = index / row_words * row_bytes + offset;
    uint word = 0;
    for (int byte = 0; byte < min_int(row_bytes - offset, 4); ++byte) {
      word |= (uint)packed[start + byte] << 8 * byte;
    }
    padded[index] = word;
  }
}

END_SHARED_CODE
